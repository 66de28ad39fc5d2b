package taskfile

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"taskboard/store/task"
)

// pagedFile is a task's file with the pages that it has shed.
type pagedFile struct {
	data  []byte
	pages []Page
}

func (f pagedFile) with(t *testing.T, comments ...task.Comment) pagedFile {
	t.Helper()
	last := ""
	if len(f.pages) > 0 {
		last = f.pages[len(f.pages)-1].Path
	}
	data, pages, err := Apply(f.data, Patch{Comments: comments}, Context{}, last)
	if err != nil {
		t.Fatal(err)
	}
	return pagedFile{data, slices.Concat(f.pages, pages)}
}

// comments are those of the pages, then those of the file, less notes.
func (f pagedFile) comments(t *testing.T) (all []task.Comment) {
	t.Helper()
	for _, p := range f.pages {
		if PageOf(p.Path) != "a" || len(p.Data) > MaxPage {
			t.Fatalf("%s, of %d bytes, is no page of the task", p.Path, len(p.Data))
		}
		all = append(all, ParsePage(p.Data)...)
	}
	file, problems := Parse("", f.data, Context{})
	if problems != nil || file.Overfull || file.Paged != (len(f.pages) > 0) {
		t.Fatalf("overfull %v, paged %v, problems %v", file.Overfull, file.Paged, problems)
	}
	return slices.DeleteFunc(append(all, file.Comments...), func(c task.Comment) bool { return c.Kind == task.KindNote })
}

func manyComments(name string, n int, text string) (comments []task.Comment) {
	for i := range n {
		comments = append(comments, task.Comment{ID: fmt.Sprint(name, i), Author: name, At: time.Unix(1e9, 0).UTC(), Kind: task.KindComment, Text: text})
	}
	return comments
}

func TestAFileNeverFillsUp(t *testing.T) {
	const plain = "---\nid: a\ntitle: A\n---\nBody\n\n" + heading + "\n> My note\n"
	wide := []byte{0xff, 0xfe}
	for _, c := range []byte(strings.ReplaceAll(plain, "\n", "\r\n")) {
		wide = append(wide, c, 0)
	}
	for name, c := range map[string]struct {
		file     string
		comments []task.Comment
		atOnce   int
	}{
		"short comments":    {plain, manyComments("c", 12000, "ok"), 1500},
		"long comments":     {plain, manyComments("c", 12, strings.Repeat("x", 100<<10)), 1},
		"all at once":       {plain, manyComments("c", 30, strings.Repeat("x", 100<<10)), 30},
		"worst quoting":     {plain, manyComments("c", 1, "x"+strings.Repeat(" \n", MaxSize/2-1)+"x"), 1},
		"UTF-16 and CRLF":   {string(wide), manyComments("c", 40, strings.Repeat("x\n", 4<<10)+"x"), 4},
		"a very large body": {strings.Replace(plain, "Body", strings.Repeat("b", 1000<<10), 1), manyComments("c", 8, strings.Repeat("x", 10<<10)), 2},
	} {
		t.Run(name, func(t *testing.T) {
			f := pagedFile{data: []byte(c.file)}
			for some := range slices.Chunk(c.comments, c.atOnce) {
				f = f.with(t, some...)
			}
			if got := f.comments(t); !slices.Equal(got, c.comments) {
				t.Errorf("%d comments read back, and they are not the %d that were written", len(got), len(c.comments))
			}
			if !slices.IsSortedFunc(f.pages, func(a, b Page) int { return strings.Compare(a.Path, b.Path) }) {
				t.Error("the pages do not sort in their order")
			}
			if file, _ := Parse("", f.data, Context{}); file.Comments[0].Text != "> My note" {
				t.Errorf("the note became %.40q", file.Comments[0].Text)
			}
		})
	}
}

func TestAMergeLeavesOldCommentsInTheirPages(t *testing.T) {
	text := strings.Repeat("x", 20<<10)
	base := pagedFile{data: []byte("---\nid: a\ntitle: A\n---\n")}.with(t, manyComments("base", 12, text)...)
	ours, theirs := base.with(t, manyComments("ours", 2, text)...), base.with(t, manyComments("theirs", 1, "short")...)
	for _, sides := range [][2][]byte{{ours.data, theirs.data}, {theirs.data, ours.data}} {
		merged, conflicts := Merge(base.data, sides[0], sides[1], Context{}, nil)
		if got := (pagedFile{merged, ours.pages}).comments(t); conflicts != nil || len(got) != 15 {
			t.Errorf("got %d comments and the conflicts %v, want each of 15 once", len(got), conflicts)
		}
	}
}
