package taskfile

import (
	"cmp"
	"slices"
	"strings"

	"taskboard/store/task"
)

// definition merges the id and the keys of the Spec, but for the body, by what
// they mean. It lists the keys in conflict, which keep our value.
func (m *merger) definition() (want File, disputed []task.Key) {
	base, ours, theirs := m.base.Spec, m.ours.Spec, m.theirs.Spec
	want.Spec = ours
	var ok bool
	want.ID, ok = pick(m.base.ID, m.ours.ID, m.theirs.ID)
	if !ok {
		disputed = append(disputed, keyID)
	}
	for _, key := range ours.Diff(theirs) {
		value, ok := pick(Show(base, key), Show(ours, key), Show(theirs, key))
		switch {
		case key == keyBody:
		case m.strict:
			disputed = append(disputed, key)
		case ok && value == Show(ours, key):
		case ok:
			want.Spec = want.Spec.With(theirs, key)
		case isList(key):
			// Items of valid lists make a valid list.
			_ = assign(&want.Spec, key, strings.Join(mergeSets(itemsOf(base, key), itemsOf(ours, key), itemsOf(theirs, key)), ","), m.context)
		case key == keySteps:
			merged, clean := mergeSteps(base, ours, theirs, m.context, m.text)
			want.Spec.Steps = merged.Steps
			if !clean {
				disputed = append(disputed, key)
			}
		case key == keyExpires && m.added && ours.Expires.Sub(ours.Created) == theirs.Expires.Sub(theirs.Created):
			// Both made the task with one key, and gave it the same length of time.
			if theirs.Created.Before(ours.Created) {
				want.Spec.Expires = theirs.Expires
			}
		case key == keyExpires && m.added && want.ID == task.FollowUp(ours.Parent) && !ours.Expires.IsZero() && !theirs.Expires.IsZero():
			// Each clone has counted the approval's time from its own moment. The earlier end holds.
			if theirs.Expires.Before(ours.Expires) {
				want.Spec.Expires = theirs.Expires
			}
		case key == keyCreated && base.Created.IsZero():
			if theirs.Created.Before(ours.Created) {
				want.Spec.Created = theirs.Created
			}
		default:
			disputed = append(disputed, key)
		}
	}
	return want, disputed
}

// mergeSets keeps what neither side removed and what either added, in an order
// that does not depend on which side is ours. An item may be repeated.
func mergeSets(base, ours, theirs []string) []string {
	if slices.Compare(ours, theirs) > 0 {
		ours, theirs = theirs, ours
	}
	inBase, inOurs, inTheirs := setOf(base), setOf(ours), setOf(theirs)
	return slices.DeleteFunc(slices.Concat(ours, theirs), func(item string) bool {
		return inBase[item] && (!inOurs[item] || !inTheirs[item])
	})
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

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
