package gitsync

import (
	"slices"

	"taskboard/store/task"
)

// shownResults finds edits of the results that an approval shows and hands to its follow-up. Only a person may make those.
type shownResults struct {
	tx *Tx
	// before has their texts as they were before a task's pages and file were read.
	before map[task.ID][]string
	edits  task.Problems
}

func (s *shownResults) read(id task.ID) (texts []string, err error) {
	comments, err := s.tx.Comments(id)
	for _, c := range comments {
		if c.ShowsGrounds() {
			texts = append(texts, c.Text)
		}
	}
	return texts, err
}

// remember must come before a task's comments change. On nil it does nothing.
func (s *shownResults) remember(id task.ID) (err error) {
	if s == nil {
		return nil
	}
	if _, known := s.before[id]; !known {
		s.before[id], err = s.read(id)
	}
	return err
}

// uniteComments takes in a file's comments and, in a check, notes if the shown results are no longer the same.
func (im *importer) uniteComments(t task.Task, filed []task.Comment) (lacking []task.Comment, err error) {
	s := im.shown
	if s == nil {
		return im.tx.UniteComments(t, filed)
	}
	if err := s.remember(t.ID); err != nil {
		return nil, err
	}
	lacking, err = im.tx.UniteComments(t, filed)
	if err != nil {
		return nil, err
	}
	after, err := s.read(t.ID)
	if !slices.Equal(s.before[t.ID], after) {
		cause := "an agent cannot change the results that an approval rests on, as " + string(t.ID) + " shows them"
		s.edits = append(s.edits, task.Problem{Path: t.Path, Line: 1, Cause: cause, Fix: "undo this edit, and ask for a new approval"})
	}
	return lacking, err
}
