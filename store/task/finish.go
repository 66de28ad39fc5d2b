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
		return Conflict("cannot finish %s: %s", t.ID, t.blockedBy()).WithRemedy(t.Remedy(ByAskingWhy, "names them"))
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
			x.remark("%s forced this: %s.", e.Actor.Name, t.blockedBy())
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
	x.Action = "wait"
	x.decide(Todo)
	x.Task.Marks.Again, x.Task.Marks.KeptBy = true, keptBy
}

// finishRun records a run's receipt and, if the run still holds the task, its outcome.
func (x *transition) finishRun() {
	t, run := x.Task, x.e.Run
	x.Runs = append(x.Runs, run)
	holds := t.Marks.Status == InProgress && t.Marks.Run == run.ID
	// Another clone may have claimed and freed the same occurrence meanwhile. It is not owed twice,
	// and a run that was taken for dead there has used its attempt already.
	began := x.e.Began
	freed := began.Run == run.ID && t.Marks.Status == Todo && t.Marks.Again && t.Marks.Round == began.Round
	if freed && (run.Outcome == Succeeded || t.Marks.Attempts <= began.Attempts) {
		holds, x.Task.Marks.Again, x.Task.Claim.Blockers = true, false, t.BlockedBy
	}

	endless := holds && x.countLimit()
	owed := holds && x.e.Unserved && !x.mayHaveActed() && !endless
	switch {
	case owed && (x.e.Unanswered || x.e.Text == ""):
		// The receipt says all that there is to say.
	case run.Outcome == Succeeded && x.e.Text == "":
		x.comment(KindBoard, "The run succeeded and printed nothing.")
	case run.Outcome == Succeeded:
		x.comment(KindResult, x.e.Text)
	default:
		x.comment(KindFailure, trimJoin(fmt.Sprintf("Run %s: %s", run.Outcome, run.Detail), x.e.Text))
	}
	if run.Outcome == Succeeded {
		x.comment(KindBoard, run.Detail)
	}
	if x.e.Bypass != "" {
		x.bypassed(holds)
		return
	}
	if !holds {
		return
	}

	if owed {
		// The task is not at fault, so it keeps its run and its attempts.
		x.Action = "wait"
		x.advance(Todo)
		x.Task.Marks.Again = true
		return
	}
	if endless {
		x.Action = "fail"
		x.Task.Marks = x.Task.Marks.withoutAttempts()
		x.fail(fmt.Sprintf("it met a limit in %d runs in a row, the last time with: %s", mostLimited, run.Detail))
		return
	}
	if run.Outcome == Limited && x.mayHaveActed() {
		x.Action = "fail"
		x.fail(run.Detail + "; " + notRepeated)
		return
	}
	outcome := run.Outcome
	if verdict := x.e.Tested.Verdict; outcome == Failed && (verdict == WorkReturned || verdict == TargetFailing) {
		outcome = Succeeded // the agent is not at fault, whatever its receipt says
	}
	switch outcome {
	case Succeeded:
		if x.unfinished() {
			x.await()
			return
		}
		x.Action = ActionDone
		if t.InRepo() {
			x.handIn()
		} else {
			x.succeed()
		}
	case Failed, TimedOut:
		if x.retry() {
			return
		}
		x.Action = "fail"
		x.fail(x.exhausted(run.Detail))
	default:
		if run.Outcome == Interrupted && x.retry() {
			return
		}
		x.Action = "interrupt"
		x.advance(Todo)
		x.Task.Marks = x.Task.Marks.withoutAttempts()
		if t.When.Recurring() {
			x.Task.Trouble = Attention{Kind: NeedsRerun, Message: fmt.Sprintf("run %s was interrupted; the next occurrence runs as planned", run.ID)}
		}
	}
}

func (x *transition) deny() {
	if len(x.e.Denied) > 0 {
		message := fmt.Sprintf("%s was denied %s", x.e.Actor.Name, OneLine(strings.Join(x.e.Denied, ", "), 300))
		remedy := Remedy{Means: ByAddingAgent, Effect: "and reopen the task, or comment on it to dismiss this"}
		x.Task.Trouble = Attention{Kind: NeedsPermission, Message: message, Remedy: remedy}
	}
}

func (x *transition) fail(why string) {
	fails := x.Task.Marks.Fails + 1
	switch {
	case !x.Task.When.Recurring():
		x.advance(Blocked)
		x.Task.Reason = why
	case fails >= x.f.Failures:
		x.advance(Blocked)
		x.Task.Reason = fmt.Sprintf("paused after %d failed runs in a row; the last: %s", fails, why)
	default:
		x.advance(Todo)
		x.Task.Trouble = Attention{Kind: NeedsFix, Message: why}
	}
	x.Task.Marks.Fails = fails
}

func trimJoin(first, second string) string {
	if first == "" || second == "" {
		return cmp.Or(first, second)
	}
	return first + "\n\n" + second
}
