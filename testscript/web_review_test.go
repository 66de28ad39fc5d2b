package testscript

import (
	"strings"
	"testing"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// serveShop serves a board with the repository shop, whose tests pass.
func serveShop(t testing.TB) webBoard {
	w := newWorld(t)
	w.must("git", "init", "-q", "-b", "main", "shop")
	shop := w.in("shop")
	shop.write("prices.txt", "tea 2\ncake 3\n")
	shop.commit("Start")
	w.must("taskboard", "init", "tasks")
	w.in("tasks").must("taskboard", "repo", "add", "shop", shop.dir, "--", "echo", "12 tests <ok>")
	return serveWeb(w.in("tasks"))
}

func TestWebReviewsAChange(t *testing.T) {
	t.Parallel()
	b := serveShop(t)
	b.script("edit", `printf '<i>pie</i> \342\200\256 4\n' >>prices.txt; echo Priced`, "--work-in", "shop", "--require-approval")
	run := b.awaitRun("edit", 1, task.Succeeded)
	b.page(200, "/tasks/edit", nil, `href="/tasks/edit/diff"`, `href="`+run+`"`)
	b.page(200, "/inbox", nil, `href="/tasks/edit/diff"`)
	b.page(200, run, nil, "<b>tests</b>", "Passed")
	first := b.page(200, "/tasks/edit/diff", nil, "The tests passed", "12 tests &lt;ok&gt;", "Priced", "Send back",
		`class="kept" data-n="2"> cake 3<`, `class="added" data-n="3">&#43;&lt;i&gt;pie&lt;/i&gt; ⟨U&#43;202E⟩ 4<`)
	b.page(404, "/tasks/edit/diff?file=other.txt", nil, "has no file")

	b.page(200, "/tasks/edit", webForm(webHidden(first), "action", "reject", "message", "One more"))
	b.awaitRun("edit", 2, task.Succeeded)
	b.page(409, "/tasks/edit", webForm(webHidden(first), "action", "approve"))
	if page := b.page(200, linkTo(first, "List of files"), nil, "another change"); strings.Contains(page, `value="approve"`) {
		t.Error("a reader of the first change can approve the second")
	}

	second := b.page(200, "/tasks/edit/diff", nil, `class="added" data-n="4"`)
	b.page(200, "/tasks/edit", webForm(webHidden(second), "action", "approve"))
	eventually(func() bool { return b.show("edit").Status == task.Done })
	if page := b.page(200, "/tasks/edit/diff", nil, "has landed", "The tests passed"); strings.Contains(page, `value="approve"`) {
		t.Error("a change that has landed can be approved")
	}
	// The run's verdict is not about what somebody lands later, untested.
	b.must("taskboard", "repo", "add", "shop", b.path("../shop"), "--no-test")
	b.must("taskboard", "update", "edit", "--status", "backlog", "--assignee", "@puller")
	b.must("taskboard", "update", "edit", "--status", "todo")
	b.must("touch", ask[api.Claimed](b.world, "claim", "edit", "--as", "puller").Workdir+"/soup.txt")
	b.must("taskboard", "done", "edit", "--as", "puller")
	b.must("taskboard", "approve", "edit")
	b.awaitPage("/tasks/edit/diff", "has landed")
	b.page(200, "/tasks/edit/diff", nil, "soup.txt", "The repository has no tests")

	b.must("taskboard", "create", "No code", "--id", "words")
	b.page(404, "/tasks/words/diff", nil, "no change to show")
}

func TestWebPagesThroughALargeChange(t *testing.T) {
	t.Parallel()
	b := serveShop(t)
	b.script("large", `seq 50000 >big.txt; head -c 3000000 /dev/zero | tr '\0' '~' >line.txt; seq 6000 | split -l 20 - part-`, "--work-in", "shop", "--require-approval")
	b.awaitRun("large", 1, task.Succeeded)
	onward := "Next"
	walk := func(address, counted string) (n int) {
		for address != "" {
			page := b.page(200, address, nil, `value="approve"`)
			if rows := strings.Count(page, "data-n="); rows > 1500 {
				t.Errorf("%s has %d rows", address, rows)
			}
			n, address = n+strings.Count(page, counted), linkTo(page, onward)
		}
		return n
	}
	if files := walk("/tasks/large/diff", `class="panel file"`); files != 302 {
		t.Errorf("the pages have %d files", files)
	}
	if files := walk("/tasks/large/diff?list=1", `<a class="path"`); files != 302 {
		t.Errorf("the list has %d files", files)
	}
	if length := walk("/tasks/large/diff?file=line.txt", "~"); length != 3000000 {
		t.Errorf("the pages have %d bytes of the long line", length)
	}
	onward = "Previous"
	if files := walk("/tasks/large/diff?from=999", `class="panel file"`); files != 302 {
		t.Errorf("from the end, the pages have %d files", files)
	}
	big := linkTo(b.page(200, "/tasks/large/diff", nil), "There is more: read the whole file’s change")
	b.page(200, big+"&page=34", nil, `data-n="50000">&#43;50000<`)
}

func TestWebSaysOfTestsOnlyWhatIsOnRecord(t *testing.T) {
	t.Parallel()
	b := serveShop(t)
	shop := b.path("../shop")
	b.must("taskboard", "repo", "add", "shop", shop, "--no-test")
	b.script("edit", `echo 'pie 4' >>prices.txt`, "--work-in", "shop", "--require-approval")
	b.awaitRun("edit", 1, task.Succeeded)
	b.page(200, "/tasks/edit/diff", nil, "The repository has no tests")
	b.must("taskboard", "repo", "add", "shop", shop, "--", "false")
	b.page(200, "/tasks/edit/diff", nil, "No result of the tests is on record", `value="approve"`)
}
