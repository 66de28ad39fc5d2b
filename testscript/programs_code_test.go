package testscript

import (
	"strings"
	"testing"
)

// programTests writes to the cache folder as a compiler does, and prints words that are nowhere in a prompt.
const programTests = `mkdir -p "$HOME/.cache/shop" && touch "$HOME/.cache/shop/built" || exit 2
[ -e price.txt ] || exit 0
price=$(cat price.txt)
[ "$price" = 4 ] || { echo "tested: $price is wrong"; exit 1; }
echo "tested: $price is right"
`

// lands takes a task from create to a landed commit with the README's commands. Its first round fails the tests.
func (p realProgram) lands(t *testing.T) {
	w, m := p.board(t)
	// Codex's sandbox may write to /tmp, where the home and so the work trees of a test lie.
	if p.name == "codex" {
		w.must("taskboard", "agent", "add", "bot", "--preset", "codex", "--", "-c", "sandbox_workspace_write.exclude_slash_tmp=true")
	}
	shop := world{t, t.TempDir(), w.env}
	shop.must("git", "init", "-q")
	shop.write("test.sh", programTests)
	shop.commit("Open the shop")
	w.must("taskboard", "repo", "add", "shop", shop.dir, "--", "sh", "-c", "sh test.sh && (echo all, done)")
	const test = "sh -c 'sh test.sh && (echo all, done)'"

	// The script can name the work tree once the first request shows that it is there.
	known := make(chan struct{})
	m.play(turn{shell: "git log --oneline", after: known})
	w.must("taskboard", "create", "Set the price", "--id", "price", "--work-in", "shop", "--assignee", "@bot", "--max-attempts", "3")
	finish := scanning(w)
	if !eventually(func() bool { return len(m.requests()) > 0 || w.receipt("price").at("ended_at") != "" }) || len(m.requests()) == 0 {
		finish()
		t.Fatalf("the model was never asked: %s", w.receipt("price").raw)
	}
	remembers(m, "Test it there with")
	tree := shop.must("git", "for-each-ref", "--format=%(worktreepath)", "refs/heads/taskboard/price")
	m.play(
		turn{write: tree + "/price.txt", content: "3\n"},
		turn{shell: p.forbidden},
		turn{say: "The price is three."},
		turn{write: tree + "/price.txt", content: "4\n"},
		turn{shell: test},
		turn{board: "task_create", input: fields{"id": "sign", "title": "Paint the sign"}},
		turn{shell: "taskboard comment price -m checked"},
		turn{say: "The price is four."},
	)
	close(known)
	finish()

	asked := m.requests()
	if len(asked) != 8 {
		t.Fatalf("the model was asked %d times:\n%s", len(asked), w.must("taskboard", "transcript", "price"))
	}
	for at, wanted := range map[int][]string{0: {"Open the shop"}, 3: {"The price is three.", "tested: 3 is wrong"}, 5: {"tested: 4 is right"}} {
		for _, want := range wanted {
			if !strings.Contains(asked[at], want) {
				t.Errorf("request %d lacks %q:\n%s", at, want, w.must("taskboard", "transcript", "price"))
			}
		}
	}
	w.shown("show", "price").is("status", "done").has("comments.*.text", "checked").is("landed", shop.must("git", "rev-parse", "main"))
	w.shown("show", "sign").is("parent", "price")
	if got := shop.must("git", "show", "--format=%an: %s", "--name-only", "main"); got != "bot: Set the price\n\nprice.txt" {
		t.Errorf("what landed is %q", got)
	}
	if got := shop.read("price.txt"); got != "4\n" {
		t.Errorf("the checkout has the price %q", got)
	}
	if inbox := w.must("taskboard", "inbox"); strings.Contains(inbox, "test.sh") || strings.Contains(inbox, "git log") {
		t.Errorf("the tests or git were denied:\n%s", inbox)
	}
}
