package gitsync

import (
	"cmp"
	"maps"
	"slices"

	"taskboard/store/config"
	"taskboard/store/task"
)

// guard refuses an edit that only a person may make.
func guard(tx *Tx, was task.Task, v version, people []string) error {
	to := cmp.Or(v.request.Status, v.task.Marks.Status)
	if was.Seen.Status == "" {
		was = task.Task{ID: v.task.ID, Spec: v.task.Spec, Marks: task.Marks{Status: task.Todo}}
		if to != task.Done && (to != task.InReview || was.Verify == "" && was.WorkIn == "" || was.Type == task.Approval) {
			return nil
		}
	}
	// The reason is all that holds an imported or braked task in backlog.
	if to == task.Backlog && was.Marks.Status == to && was.Reason != "" && v.task.Reason != was.Reason {
		to = task.Todo
	}
	if err := task.GuardSpec(was, v.task.Spec, people); err != nil {
		return err
	}
	if err := tx.GuardBlockers(was, v.task.BlockedBy, people); err != nil || to == was.Marks.Status {
		return err
	}
	if to == task.Canceled && was.UnderWay() {
		return tx.GuardCanceling(was, people)
	}
	if err := task.GuardStatus(was, to, people); err != nil || to != task.Done && to != task.InReview {
		return err
	}
	if v.task.InRepo() {
		return task.Conflict("%s must pass the tests of %s, so an agent finishes it with `taskboard done %[1]s`", was.ID, v.task.WorkIn)
	}
	if v.task.Verify != "" && v.task.Type != task.Approval {
		return task.Conflict("%s is checked by verify %s, so an agent finishes it with `taskboard done %[1]s`", was.ID, v.task.Verify)
	}
	return tx.GuardBlockers(v.task, nil, people)
}

// restarts reports whether an edit gives a task another run.
func restarts(was task.Task, v version, f task.Facts) bool {
	t := v.task
	if v.request != (task.Marks{}) {
		t = task.Request(t, v.request, f).Task
	}
	return task.Restarted(was, t, f.People)
}

// guardPolicy reports a change to who may decide, or to the brakes.
func guardPolicy(was, now config.Policy) task.Problems {
	if slices.Equal(was.People, now.People) && maps.Equal(was.Emails, now.Emails) && was.Limits == now.Limits {
		return nil
	}
	return task.Problems{{Path: config.PolicyFile, Line: 1, Cause: "only a person can change `people` or `limits`", Fix: "undo this edit"}}
}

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
