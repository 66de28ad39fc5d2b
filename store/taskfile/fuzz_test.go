package taskfile

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

func seeds(t failer) []string {
	ran := Patch{Marks: task.Marks{Status: task.Blocked, Step: 1, Holder: "a"}, Reason: "a\nb", Comments: results(1, 2).Comments}
	return []string{
		example, savedAs()["UTF-16LE"](keys()), savedAs()["CRLF"](example), mustApply(t, keys(), ran) + "note\n\n```\n<<<<<<< a\n\n```\n",
		keys("labels:", "- a # b", "- 'c'", "Status: Done", "when: {kind: at, value: 2027-01-05, tz: UTC}", "x:", "  - y"),
		front("  title: 'a", "   b'", "  blocked_by: [a, # c", "    b]", "  acceptance:", "    - d"),
	}
}

func valid(data string) bool {
	_, problems := Parse("", []byte(data), Context{})
	return problems.Faults() == nil
}

func FuzzParse(f *testing.F) {
	for _, seed := range seeds(f) {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, data string) { checkParse(t, data) })
}

func checkParse(t failer, data string) {
	d, file, problems := load("a.md", []byte(data), Context{})
	for _, p := range problems {
		if p.Line < 1 || p.Cause == "" || p.Fix == "" || strings.ContainsAny(p.String(), "\n\x1b") {
			t.Fatalf("badly reported: %#v", p)
		}
	}
	if problems.Faults() != nil {
		return
	}
	equal(t, string(d.bytes()), data)
	equal(t, IDOf([]byte(data)), file.ID)
	// A code fence that a note leaves open takes in the notes after it.
	file.Comments = slices.DeleteFunc(file.Comments, func(c task.Comment) bool { return c.Kind == task.KindNote })
	file.lines, file.Foreign = nil, nil
	if len(file.Comments) == 0 {
		file.Comments = nil
	}
	equal(t, mustParse(t, Render(file)), file)
}

func FuzzApply(f *testing.F) {
	for i, seed := range seeds(f) {
		f.Add(seed, "a\n---\n# b", uint8(i*4))
	}
	f.Fuzz(func(t *testing.T, data, text string, pick uint8) { checkApply(t, data, text, pick) })
}

func checkApply(t failer, data, text string, pick uint8) {
	if !valid(data) {
		return
	}
	old, key := mustParse(t, data), specKeys[int(pick)%len(specKeys)]
	p := Patch{ID: "fuzzed", Spec: old.Spec, Marks: task.Marks{Status: task.Done, Holder: tidy(text)}, Reason: text, Comments: []task.Comment{comment(9, task.KindResult, text)}}
	p.Spec.When = schedule.When{Kind: schedule.Every, Value: "1d", TZ: "Asia/Tokyo"}
	if key == keyWhen || Set(&p.Spec, key, text, Context{}) == nil {
		p.Keys = []task.Key{key}
	}
	if s := old.Spec.With(p.Spec, p.Keys...); !valid(string(Render(File{ID: old.ID, Spec: s}))) {
		return
	}
	once := mustApply(t, data, p)
	equal(t, mustParse(t, once).Spec, old.Spec.With(p.Spec, p.Keys...))
	equal(t, mustApply(t, once, p), once)
}

func FuzzMerge(f *testing.F) {
	for _, seed := range seeds(f) {
		f.Add(seed, mustApply(f, seed, set("labels", "x", "priority", "1")), mustApply(f, seed, Patch{Marks: task.Marks{Status: task.Done}, Comments: results(3, 3).Comments}))
	}
	f.Fuzz(func(t *testing.T, base, ours, theirs string) { checkMerge(t, base, ours, theirs) })
}

func checkMerge(t failer, base, ours, theirs string) {
	merged, conflicts := Merge([]byte(base), []byte(ours), []byte(theirs), Context{}, neverClean)
	swapped, others := Merge([]byte(base), []byte(theirs), []byte(ours), Context{}, neverClean)
	equal(t, setOf(others), setOf(conflicts))
	if conflicts == nil && valid(ours) && valid(theirs) {
		// Each side keeps its own blanks in a note; the id stands for the words.
		read := func(data []byte) File {
			f := mustParse(t, data)
			for i, c := range f.Comments {
				if c.Kind == task.KindNote {
					f.Comments[i].Text = ""
				}
			}
			return f
		}
		equal(t, read(swapped), read(merged))
	}
}

// Random bytes seldom make a valid file; these pieces often do.
func TestFilesTypedByHand(t *testing.T) {
	above := rapid.SampledFrom([]string{
		"", " ", "# c", "  # d", "\t# e", "id:", "ID: a # b", "status: done", "Status:todo #x", "blocked_reason: 'a' #b", "blocked_reason: >\n  a\n  # b",
		"board: {status: todo, step: 1} # m", "board:\n  status: done # s\n  round: 1", "board:", "labels:", "labels: a # b", "labels:\n- a\n\n- b,c # d", "labels: |\n  a",
		"blocked_by: [\n  b, # c\n]", "blocked_by:\n\t- b", "acceptance: | #a\n    b\n    ---", "acceptance:\n- a # b", "acceptance: \"a\n  # b\"", "acceptance: #a",
		"when:", "when: ~ # a", "when:\n  kind:", "when:\n\tTZ: UTC # a\n\n\tvalue: 1h\n\tkind: Every", "when:\n  {kind: at, value: 2027-01-05,\n  tz: UTC}",
		"created: 2027-01-05", "expires:\n  - 2027-01-05 09:00", "assignee:\n  bob", "priority:\t2 ", "x: 1", "x: 2 # a", "x: |\n  a", "'y z':\n- a", "  more", "- item",
	})
	below := rapid.SampledFrom([]string{
		"", "", " ", "text", "other ", "> quote", "```", "~~~\n<<<<<<< a\n\n~~~", `\>>>>>>>`, "---", heading, bom, "a\rb",
		strings.TrimSpace(writeComment(comment(1, task.KindResult, "a"))), strings.TrimSpace(writeComment(comment(1, task.KindResult, "b"))),
		"**b** <!-- taskboard:comment id=c-2 -->",
	})
	rapid.Check(t, func(t *rapid.T) {
		pieces := [][]string{append(rapid.SliceOfN(above, 0, 4).Draw(t, "above"), "title: x"), rapid.SliceOfN(below, 0, 6).Draw(t, "below")}
		version := func() string {
			own := slices.Clone(pieces)
			for i, piece := range []*rapid.Generator[string]{above, below} {
				from := rapid.IntRange(0, max(0, len(own[i])-1)).Draw(t, "from")
				to := rapid.IntRange(from, max(from, len(own[i])-1)).Draw(t, "to")
				own[i] = slices.Concat(own[i][:from], rapid.SliceOfN(piece, 0, 2).Draw(t, "typed"), own[i][to:])
			}
			indent := rapid.SampledFrom([]string{"", "", "", " "}).Draw(t, "indent")
			text := front(indent+strings.ReplaceAll(strings.Join(own[0], "\n"), "\n", "\n"+indent)) + strings.Join(own[1], "\n")
			return withEOL(text, rapid.SampledFrom([]string{"\n", "\r\n"}).Draw(t, "eol"))
		}
		base, ours, theirs := version(), version(), version()
		checkParse(t, ours)
		checkApply(t, ours, rapid.OneOf(anyText(), rapid.Just("b")).Draw(t, "text"), uint8(rapid.IntRange(0, len(specKeys)).Draw(t, "key")))
		checkMerge(t, base, ours, theirs)
	})
}
