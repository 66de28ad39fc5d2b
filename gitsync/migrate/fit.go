package migrate

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Limits, in bytes, that together keep a draft's frontmatter within a task file's.
const (
	maxTitle      = 200
	maxWord       = 64
	maxLabels     = 50
	maxAcceptance = 12 << 10
	// maxContext bounds each text that an item repeats from its heading or its parent.
	maxContext = 8 << 10
	// maxFile leaves room for the board's own line and for comments to come.
	maxFile = taskfile.MaxSize - 128<<10
)

// clean gives text the form that a task file holds.
func clean(text string) string { return taskfile.Text([]byte(text)) }

func oneLine(text string) string { return task.Fold(clean(text)) }

// shorten cuts text to at most limit bytes, between two characters.
func shorten(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	return strings.ToValidUTF8(text[:limit-len("…")], "") + "…"
}

// tidy moves into the body whatever the frontmatter cannot hold.
func (p *planner) tidy(it *item) {
	s := &it.Spec
	s.Title = oneLine(s.Title)
	switch {
	case s.Title == "":
		s.Title = string(it.ID)
		p.note(it, "no title", "it has no title, so its id is used")
	case len(s.Title) > maxTitle:
		it.keep("title", s.Title)
		s.Title = shorten(s.Title, maxTitle)
		p.note(it, "long title", "its title is shortened, and whole in the body")
	}
	s.Acceptance = clean(s.Acceptance)
	if len(strconv.Quote(s.Acceptance)) > maxAcceptance {
		s.Body = paragraphs(s.Body, section("Acceptance Criteria", s.Acceptance))
		s.Acceptance = `See "Acceptance Criteria" in the body.`
		p.note(it, "long acceptance criteria", "its acceptance criteria are over %d KiB, and moved to the body", maxAcceptance>>10)
	}
	var labels []string
	for _, label := range s.Labels {
		label = oneLine(label)
		switch {
		case label == "" || slices.Contains(labels, label):
		case len(label) > maxWord || len(labels) == maxLabels:
			it.keep("label", label)
			p.tally("labels too long or too many, kept in the body", string(it.ID))
		default:
			labels = append(labels, label)
		}
	}
	s.Labels = labels
}

// fit cuts the longest texts, and at last drops the oldest comments, until the
// task's file is small enough. The source still holds all of it.
func (p *planner) fit(it *item) {
	const mark = "\n\n[Cut to fit. The rest is in the file this task was migrated from.]"
	body, comments := it.Spec.Body, it.Comments
	limit, dropped := maxFile, 0
	cut := func(text string) string {
		if len(text) <= limit {
			return text
		}
		return shorten(text, limit) + mark
	}
	for len(taskfile.Render(it.File())) > maxFile {
		if limit > 8<<10 {
			limit -= limit / 4
		} else if dropped < len(comments) {
			dropped += cmp.Or((len(comments)-dropped)/4, 1)
		} else {
			break
		}
		it.Spec.Body, it.Comments = cut(body), slices.Clone(comments[dropped:])
		for i := range it.Comments {
			it.Comments[i].Text = cut(it.Comments[i].Text)
		}
	}
	if limit < maxFile {
		p.note(it, "too large", "it is too large for a task file: texts are cut at %d KiB, and %d old comments left out", limit>>10, dropped)
	}
}
