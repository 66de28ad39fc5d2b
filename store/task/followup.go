package task

import (
	"fmt"
	"slices"
)

// Begun reports whether a task with no schedule, such as a follow-up, was ever claimed or dispatched.
func (m Marks) Begun() bool { return !m.Used().IsZero() }

// Gated reports whether the task is done only once a person has approved it.
func (s Spec) Gated() bool { return s.Type == Approval || s.RequireApproval }

// refuses reports whether moving to a status withholds an approval that another clone may be giving.
func (m Marks) refuses(status Status, s Spec) bool {
	if m.Status == InReview {
		return status != Done && status != InReview
	}
	return status == Canceled && !m.Status.Closed() && s.Gated()
}

// Rewording lists the keys in which other differs from s, of those that an approval holds for.
func (s Spec) Rewording(other Spec) []Key {
	return slices.DeleteFunc(s.Diff(other), func(k Key) bool { return k == "blocked_by" || k == "labels" || k == "priority" })
}

// hasFollowUp reports whether the task is an approval that has allowed an act.
func (t Task) hasFollowUp() bool { return t.Marks.Status == Done && t.Then != "" }

func (t Task) followedUp() Refusal {
	return Conflict("%s was approved and has its follow-up, %s; create a new approval instead", t.ID, FollowUp(t.ID))
}

// revoke cancels a follow-up whose approval was refused. It starts no round, so
// the result of a run that has ended in another clone stands.
func (x *transition) revoke() {
	x.Action = ActionCancel
	x.advance(Canceled)
	x.remark("Canceled: its approval, %s, was rejected or canceled.", x.Task.Parent)
	x.Comments[0].ID = "c-" + Digest(string(x.Task.ID), x.Task.Marks.String())
}

// reissue frees a canceled follow-up whose approval has been given anew.
func (x *transition) reissue() {
	x.Action = ActionReopen
	x.decide(Todo)
}

// noteLate tells this clone's people that an approval fell after the task which the event's text names had begun.
func (x *transition) noteLate() {
	t := x.Task
	message := "it was rejected or canceled too late: %s had begun; check what that did, then comment here to dismiss this"
	if t.Marks.Status == InReview {
		message = "It was changed too late: %s had begun with the text as approved. Reject this, and ask anew if more is to be done."
	}
	x.Task.Late, x.Task.Trouble = t.Marks.Round, Attention{Kind: NeedsHindsight, Message: fmt.Sprintf(message, x.e.Text)}
}
