package taskfile

import (
	"cmp"
	"slices"

	"taskboard/store/task"
)

// A stance is one side's part in the merge of state.
type stance struct {
	File
	// moved is set if the side changed its status or marks, and asks if its
	// status is a person's request.
	moved, asks bool
	effective   task.Marks
}

func (m *merger) stance(f File) stance {
	side := stance{File: f, effective: f.Marks, moved: m.added || f.Status != m.base.Status || f.Marks != m.base.Marks}
	if f.Marks != (task.Marks{}) {
		side.asks = side.moved && f.Status != f.Marks.Status
	} else {
		// A `todo` that lacks the base's marks is a copy from before the first
		// run. Taken for a request, it would run the task a second time.
		stale := f.Status == task.Todo && m.base.Marks != (task.Marks{})
		side.asks = !m.added && !stale && f.Status != m.base.Status
	}
	if side.asks {
		// Each side's own definition decides, as it did when its clone imported it.
		side.effective = f.Marks.Decided(f.Status, f.Spec)
	}
	return side
}

// reworded reports whether one side has approved a text that the other has changed meanwhile.
func (m *merger) reworded(approver, editor stance) bool {
	approved := approver.Spec.Gated() && approver.effective.Status == task.Done && approver.Status == task.Done
	anew := m.base.Status != task.Done || approver.effective.Round > m.base.Marks.Round+1
	if m.added || !approved || !anew || editor.moved && editor.Status == task.Done {
		return false
	}
	unseen := approver.Spec.Rewording(editor.Spec)
	return slices.ContainsFunc(m.base.Spec.Rewording(editor.Spec), func(k task.Key) bool { return slices.Contains(unseen, k) })
}

// state fills in the status, marks and reason of want.
func (m *merger) state(want *File) {
	winner, loser := m.stance(m.ours.File), m.stance(m.theirs.File)
	order := winner.effective.Compare(loser.effective)
	if winner.effective == (task.Marks{}) && loser.effective == (task.Marks{}) {
		order = task.Marks{Status: winner.Status}.Compare(task.Marks{Status: loser.Status})
	}
	if cmp.Or(order, cmp.Compare(winner.Marks.String(), loser.Marks.String()), cmp.Compare(winner.Reason, loser.Reason)) < 0 {
		winner, loser = loser, winner
	}

	want.Marks = winner.effective.Merge(loser.effective)
	want.Status = cmp.Or(want.Marks.Status, winner.Status)
	agree := winner.Status == loser.Status
	switch {
	case !winner.moved && !loser.moved:
		want.Marks, want.Status = winner.Marks, winner.Status
	case m.reworded(winner, loser):
		want.Marks, want.Status = want.Marks.Decided(task.InReview, winner.Spec), task.InReview
	case winner.asks && winner.Spec.InRepo() && (winner.Status == task.Done || winner.Status == task.InReview):
		// Only import answers such a request, and it holds for no other work than its side had.
		want.Marks = winner.Marks.Merge(loser.Marks)
		if want.Marks.Work != winner.Marks.Work {
			want.Status = want.Marks.Status
		}
	case winner.asks && loser.Marks.Round <= winner.Marks.Round && (!loser.asks || agree):
		// The request stands, so that import still holds it to the blockers.
		want.Marks = winner.Marks.Merge(loser.Marks)
	}

	want.Reason = winner.Reason
	// An edit of the reason alone is kept while the status it explains holds.
	if agree && winner.Reason == m.base.Reason && (order == 0 || !loser.moved) {
		want.Reason = loser.Reason
	}
}
