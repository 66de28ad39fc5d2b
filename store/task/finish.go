package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

func (x *transition) done() error {
	t, e := x.Task, x.e
	refusal := x.override()
	switch status := t.Marks.Status; {
	case t.Type == Approval:
		return Conflict("%s is an approval, which a person answers", t.ID).WithRemedy(t.Remedy(ByDeciding, "does that"))
	case t.ForPerson(x.f.People) && !e.Actor.Person:
		return Conflict("%s waits for a person; an agent cannot answer for them", t.ID)
	case t.withheld() != nil && !e.Actor.Person:
		return t.withheld()
	case e.Elsewhere != "":
		refusal = Conflict("cannot finish %s: in another clone it is %s", t.ID, e.Elsewhere).WithRemedy(Remedy{Means: BySyncing, Effect: "brings that here"})
	case status == InReview || status.Closed(), t.Marks.WaitsToLand() && (!e.Force || !e.Actor.Person):
		refusal = t.unavailable(x.f).refuses("finish", t.ID)
	case status == InProgress || x.holds() || e.Force:
	case e.Token != "":
		refusal = Conflict("the claim on %s that this token belongs to has ended", t.ID)
	case t.OpenBlockers > 0:
		return Conflict("cannot finish %s: %s", t.ID, t.blockersOpen()).WithRemedy(t.Remedy(ByAskingWhy, "names them"))
	}

	if refusal != nil {
		replaced := e.Elsewhere != "" || e.Token != "" || slices.Contains(t.Former, e.Actor.Name)
		if !replaced || e.Text == "" {
			return refusal
		}
		x.Action, x.Refused = ActionComment, fmt.Errorf("%w; your result is kept as a comment", refusal)
		x.comment(KindComment, e.Text)
		return nil
	}

	if t.Type == HumanInput && !e.Force && strings.TrimSpace(e.Text) == "" {
		return Invalid("%s is a question, and the answer is blank", t.ID).WithRemedy(Remedy{Means: WithMessage})
	}

	x.e.Run.ID = t.Marks.Run
	x.comment(KindResult, e.Text)
	switch {
	case t.Marks.Run != "" && (t.Verify != "" || t.InRepo()) && (!e.Force || !e.Actor.Person):
		// The run's end checks this result, and only then finishes the task.
		x.Action = ActionComment
	case t.OpenBlockers > 0 && !e.Force:
		x.await()
	default:
		if err := x.verified(); err != nil {
			return err
		}
		if t.OpenBlockers > 0 {
			x.remark("%s forced this: %s.", e.Actor.Name, t.blockersOpen())
		}
		// A claim has spent its occurrence already.
		if turn, _ := Ready(t, x.f); !turn.Planned.IsZero() && !x.holds() {
			x.spend(turn)
		}
		if t.InRepo() {
			return x.finishPulled()
		}
		x.succeed()
	}
	return nil
}

// succeed is "finished": the work is done, as far as the worker can say.
func (x *transition) succeed() {
	if x.Task.RequireApproval {
		x.settle(InReview)
	} else {
		x.complete()
	}
}

// complete ends an occurrence that needs nothing more.
func (x *transition) complete() {
	if x.Task.When.Recurring() {
		x.settle(Todo)
	} else {
		x.settle(Done)
	}
}

// settle moves to a status with no failure left to count.
func (x *transition) settle(status Status) {
	x.advance(status)
	x.Task.Marks = x.Task.Marks.withoutAttempts()
	x.Task.Marks.Again, x.Task.Marks.Fails = false, 0
	x.Task.Unhandled = false
	x.Task.Trouble = Attention{}
}

// unfinished reports whether a run's task is owed another. A blocker added
// during the run may be done already, but the agent has not seen its result.
func (x *transition) unfinished() bool {
	t := x.Task
	gained := slices.ContainsFunc(t.BlockedBy, func(id ID) bool { return !slices.Contains(t.Claim.Blockers, id) })
	return t.OpenBlockers > 0 || gained || x.handedOver()
}

// handedOver reports whether a run's task is a one-off that is now someone else's.
func (x *transition) handedOver() bool {
	t, name := x.Task, x.Task.Assignee.Name()
	own := name == "" || name == cmp.Or(t.Marks.Holder, x.e.Actor.Name) || name == cmp.Or(t.Claim.Pool, x.e.Actor.Pool)
	return !t.When.Recurring() && (t.ForPerson(x.f.People) || !own)
}

// await ends a claim whose task now waits for other tasks, or for its new assignee.
func (x *transition) await() {
	keptBy := x.Task.Marks.KeptBy
	x.Action = actionWait
	x.decide(Todo)
	x.Task.Marks.Again, x.Task.Marks.KeptBy = true, keptBy
}

// Unverified refuses to finish a task whose `verify` tool has not accepted
// the result. Whoever can run the tool sends the event again with Verified set.
type Unverified struct{ Task Task }

func (u Unverified) Error() string {
	return fmt.Sprintf("%s is done only when verify %s has accepted its result", u.Task.ID, u.Task.Verify)
}

func (Unverified) Unwrap() error { return ErrConflict }

// verified lets a result pass that needs no check or has had it, and a person's --force, on record.
func (x *transition) verified() error {
	t, e := x.Task, x.e
	switch {
	case t.Verify == "" || e.Verified:
	case e.Force && e.Actor.Person:
		x.remark("%s forced this: verify %s did not check the result.", e.Actor.Name, t.Verify)
	default:
		return Unverified{t}
	}
	return nil
}
