package task

import (
	"cmp"
	"slices"
	"time"
)

// CommentKind says why a comment was written.
type CommentKind string

// The kinds of comment.
const (
	KindComment   CommentKind = "comment"
	KindResult    CommentKind = "result"
	KindFailure   CommentKind = "failure"
	KindTool      CommentKind = "tool"
	KindReopen    CommentKind = "reopen"
	KindApproval  CommentKind = "approval"
	KindRejection CommentKind = "rejection"
	KindBlocked   CommentKind = "blocked"
	// KindBoard is the board's own word, such as why an edit was restored.
	KindBoard CommentKind = "board"
	// KindNote is text that a person typed among the comments. It belongs to
	// the file: its id is a hash of its text, it has no author or time, and
	// the board never writes or restores one.
	KindNote CommentKind = "note"
)

// keptResults is how many results, failures and tool outputs, each, a
// recurring task keeps in its file.
const keptResults = 20

// Comment is one entry of a task's conversation. At is UTC in whole seconds.
// Text is valid UTF-8 with LF line ends and no blank lines around it.
type Comment struct {
	ID     string      `json:"id"`
	Author string      `json:"author"`
	At     time.Time   `json:"at"`
	Kind   CommentKind `json:"kind"`
	Text   string      `json:"text"`
	Run    RunID       `json:"run,omitzero"`
}

// Surplus gives the ids of the comments that a recurring task no longer
// keeps. It does not depend on their order, so all clones drop the same ones.
func Surplus(comments []Comment) map[string]bool {
	newest := slices.SortedFunc(slices.Values(comments), func(a, b Comment) int {
		return cmp.Or(b.At.Compare(a.At), cmp.Compare(b.ID, a.ID))
	})
	surplus := map[string]bool{}
	kept := map[CommentKind]int{}
	for _, c := range newest {
		if c.Kind == KindResult || c.Kind == KindFailure || c.Kind == KindTool {
			kept[c.Kind]++
			if kept[c.Kind] > keptResults {
				surplus[c.ID] = true
			}
		}
	}
	return surplus
}

// Answer is what the tasks that waited for t are told: its result or, without
// one, what was said on it. A person may also answer by typing into the file,
// even after the result of an agent that handed the task over.
func (t Task) Answer(comments []Comment, people []string) string {
	var said string
	for _, c := range comments {
		switch c.Kind {
		case KindResult:
			said = ""
		case KindNote, KindComment:
			said = paragraphs(said, c.Text)
		}
	}
	if t.ForPerson(people) {
		return paragraphs(cmp.Or(Result(comments), t.Body), said)
	}
	return cmp.Or(Result(comments), said)
}

// Result is what a task came to: the results and the approval of its latest
// round or, for a recurring task, of its latest run.
func Result(comments []Comment) string {
	var result string
	var run RunID
	for _, c := range comments {
		switch c.Kind {
		case KindReopen, KindRejection:
			result = ""
		case KindResult:
			if c.Run == "" || c.Run != run {
				result = ""
			}
			result, run = paragraphs(result, c.Text), c.Run
		case KindApproval:
			result = paragraphs(result, c.Text)
		}
	}
	return result
}
