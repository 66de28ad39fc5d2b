package task

import (
	"fmt"
	"strings"
)

// finishRun records a run's receipt and, if the run still holds the task, its outcome.
func (x *transition) finishRun() {
	run := x.e.Run
	x.Runs = append(x.Runs, run)
	holds := x.Task.Marks.Status == InProgress && x.Task.Marks.Run == run.ID || x.retake()
	endless := holds && x.countLimit()
	owed := holds && x.e.Unserved && !x.mayHaveActed() && !endless
	x.commentOnRun(owed)

	verdict := x.e.Tested.Verdict
	switch {
	case !holds:
		x.noteBypass()
	case x.e.Bypass != "":
		x.blockForBypass()
	case owed:
		// The task is not at fault, so it keeps its run and its attempts.
		x.Action = actionWait
		x.advance(Todo)
		x.Task.Marks.Again = true
	case endless:
		x.Task.Marks = x.Task.Marks.withoutAttempts()
		x.fail(fmt.Sprintf("it met a limit in %d runs in a row, the last time with: %s", mostLimited, run.Detail))
	case run.Outcome == Limited && x.mayHaveActed():
		x.fail(run.Detail + "; " + notRepeated)
	case run.Outcome == Succeeded:
		x.runSucceeded()
	case run.Outcome == Failed && (verdict == WorkReturned || verdict == TargetFailing):
		x.runSucceeded() // the agent is not at fault, whatever its receipt says
	case run.Outcome == Failed, run.Outcome == TimedOut:
		if !x.retry() {
			x.fail(x.exhausted(run.Detail))
		}
	default:
		x.runCutShort()
	}
}

// retake gives the task back to the ending run if another clone has claimed and freed the same occurrence
// meanwhile, and reports whether it did. That occurrence is not owed twice, and a run that was taken for
// dead there has used its attempt already.
func (x *transition) retake() bool {
	m, began, run := x.Task.Marks, x.e.Began, x.e.Run
	freed := began.Run == run.ID && m.Status == Todo && m.Again && m.Round == began.Round
	if !freed || run.Outcome != Succeeded && m.Attempts > began.Attempts {
		return false
	}
	x.Task.Marks.Again, x.Task.Claim.Blockers = false, x.Task.BlockedBy
	return true
}

// commentOnRun leaves the run's result or failure. Owed says that the run met a limit, and will be made up.
func (x *transition) commentOnRun(owed bool) {
	run := x.e.Run
	switch {
	case owed && (x.e.Unanswered || x.e.Text == ""):
		// The receipt says all that there is to say.
	case run.Outcome == Succeeded && x.e.Text == "":
		x.comment(KindBoard, "The run succeeded and printed nothing.")
	case run.Outcome == Succeeded:
		x.comment(KindResult, x.e.Text)
	default:
		x.comment(KindFailure, paragraphs(fmt.Sprintf("Run %s: %s", run.Outcome, run.Detail), x.e.Text))
	}
	if run.Outcome == Succeeded {
		x.comment(KindBoard, run.Detail)
	}
}

func (x *transition) runSucceeded() {
	if x.unfinished() {
		x.await()
		return
	}
	x.Action = ActionDone
	if x.Task.InRepo() {
		x.handIn()
	} else {
		x.succeed()
	}
}

// runCutShort frees the task of a run that came to no result. Only an interrupted one gets another attempt.
func (x *transition) runCutShort() {
	run := x.e.Run
	if run.Outcome == Interrupted && x.retry() {
		return
	}
	x.Action = actionCutShort
	x.advance(Todo)
	x.Task.Marks = x.Task.Marks.withoutAttempts()
	if x.Task.When.Recurring() {
		x.Task.Trouble = Attention{Kind: NeedsRerun, Message: fmt.Sprintf("run %s was interrupted; the next occurrence runs as planned", run.ID)}
	}
}

func (x *transition) noteDenied() {
	if len(x.e.Denied) > 0 {
		message := fmt.Sprintf("%s was denied %s", x.e.Actor.Name, OneLine(strings.Join(x.e.Denied, ", "), 300))
		remedy := Remedy{Means: ByAddingAgent, Effect: "and reopen the task, or comment on it to dismiss this"}
		x.Task.Trouble = Attention{Kind: NeedsPermission, Message: message, Remedy: remedy}
	}
}

// fail ends an occurrence that gets no more runs. A recurring task goes on, until too many fail in a row.
func (x *transition) fail(why string) {
	x.Action = actionFail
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

// Finishes reports whether the end of a run would finish the task if its checks passed.
// It would not if the agent has delegated, say.
func Finishes(t Task, end Event, f Facts) bool {
	end.Tested = Tested{Verdict: WorkUnchanged}
	change, _ := Step(t, end, f)
	return change.Action == ActionDone
}

// noteBypass tells a person if the target was moved from the task's work tree.
func (x *transition) noteBypass() {
	if x.e.Bypass != "" {
		x.Task.Trouble = Attention{Kind: NeedsHindsight, Message: OneLine(x.e.Bypass, longestReason) + "; a comment here dismisses this"}
	}
}

// blockForBypass ends the run that moved the target so. No other follows it: none could mend that.
func (x *transition) blockForBypass() {
	x.Action = actionFail
	x.advance(Blocked)
	x.Task.Marks, x.Task.Reason = x.Task.Marks.withoutAttempts(), OneLine(x.e.Bypass, longestReason)
}
