package task

import (
	"fmt"
	"slices"
)

func (x *transition) review() error {
	t, e := x.Task, x.e
	switch {
	case !e.Actor.Person:
		return Conflict("only a person can %s %s, and %s is an agent", e.Action, t.ID, e.Actor.Name)
	case t.Marks.Status != InReview && (e.Action != ActionReject || !t.hasFollowUp()):
		return Conflict("%s is not under review: it is %s", t.ID, t.Status())
	case t.Fault != "":
		return Conflict("cannot %s %s: %s", e.Action, t.ID, t.unavailable(x.f))
	case e.Action == ActionApprove && t.OpenBlockers > 0:
		return Conflict("cannot approve %s: %s", t.ID, t.blockersOpen())
	case e.Action == ActionReject && e.Text == "" && t.Type != Approval:
		return Invalid("rejecting %s sends it back to its agent, which needs to know what is wrong", t.ID).WithRemedy(Remedy{Means: WithMessage})
	case e.Acted && e.Action == ActionApprove:
		return t.followedUp()
	case t.hasFollowUp() && e.Acted:
		return x.mayMove(Canceled)
	}

	switch {
	case e.Action == ActionApprove && e.Grounds.changed():
		x.askAnew()
		x.Refused = Conflict("the results that %s rests on have changed since it was asked; read it again before you decide", t.ID)
	case e.Action == ActionApprove && t.Marks.HasWork():
		x.adopt(t.allowed(), "")
		x.comment(KindApproval, paragraphs("Approved.", e.Text))
	case e.Action == ActionApprove:
		x.decide(Done)
		x.comment(KindApproval, paragraphs("Approved.", e.Text))
		if t.InRepo() {
			x.remark("%s approved it with no change to land in %s.", e.Actor.Name, t.WorkIn)
		}
		x.approved(paragraphs("was approved by "+e.Actor.Name, e.Text))
	case t.Type == Approval:
		x.decide(Canceled)
		x.comment(KindRejection, paragraphs("Rejected.", e.Text))
		x.verdict(paragraphs("was rejected by "+e.Actor.Name, e.Text))
	default:
		x.decide(Todo)
		x.comment(KindRejection, e.Text)
	}
	if t.When.Recurring() && x.Task.Marks.Status.Closed() {
		x.Task.Marks.Status = Todo
	}
	return nil
}

// approved creates the one task that an approval stands for, and says so.
func (x *transition) approved(how string) {
	if t := x.Task; t.Type == Approval && t.Then != "" {
		spec := Defaults().With(t.Spec, "title", "body", "acceptance", "priority", "labels", "timeout", "verify", "work_in", "created", "market", "input")
		spec.OnlyWhenMarketOpen = t.OnlyWhenMarketOpen || t.ThenWhenMarketOpen
		spec.Expires = t.Deadline()
		spec.Assignee, spec.Parent, spec.BlockedBy = t.Then, t.ID, []ID{t.ID}
		x.Effects = append(x.Effects, CreateTask{FollowUp(t.ID), spec})
	}
	x.verdict(how)
}

// verdict tells those who asked for an approval how it ended, and takes back what a refused one had allowed.
func (x *transition) verdict(how string) {
	if t := x.Task; t.Type == Approval {
		x.Effects = append(x.Effects, TellAskers{fmt.Sprintf("Approval %s (%s) %s", t.ID, t.Title, how)})
	}
	if x.Task.Then != "" && x.Task.Marks.Status == Canceled {
		x.Effects = append(x.Effects, Revoke{})
	}
}

// FollowUp is the id of the task that approving id creates. It is derived,
// so that a second approval, in any clone, finds it there.
func FollowUp(id ID) ID { return ID("t-" + Digest(string(id), "then")[:8]) }

// IsFollowUp reports whether the task is the act that an approval allowed.
func (t Task) IsFollowUp() bool { return t.ID == FollowUp(t.Parent) }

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
	x.remarkOnce(fmt.Sprintf("Canceled: its approval, %s, was rejected or canceled.", x.Task.Parent), x.Task.Marks.String())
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
