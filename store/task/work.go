package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"
)

// A task with `work_in` is done only once its work has landed in that repository.
//
//	in_progress, held   ActionFinish or ActionDone, with Event.Tested:
//	  WorkPassed          -> in_review if it requires approval, else it waits to land
//	  WorkUnchanged       -> ends like any other task, with no commit
//	  WorkReturned        -> todo again, with no attempt used; blocked after MostReturns
//	  TargetFailing       -> waits to land, with no attempt used; the landing tests it anew
//	  (tests that fail are a failed check: outcome Failed with Event.CheckFailed, and no verdict)
//	in_review           ActionApprove -> waits to land; ActionReject -> todo
//	waits to land       in_progress with Marks.Work, and no holder, run, lease or expiry:
//	  ActionLandWait      puts Text in the inbox as why it cannot land yet; no Text takes that out
//	  ActionLand          is sent after the tests and before the target moves. It must win at the
//	                      arbiter. The target stays where it is after an error, or Change.Refused.
//	  ActionLanded        -> done, or todo if it recurs. Event.Landed is the target's new commit,
//	                      or "" if the target turned out to hold the change already.
//	  ActionReturn        -> as WorkReturned, with Tested.Why and Tested.Output
//
// Those four are the board's own events, and name the work in Event.Tested.Commit, so that
// none of them meets other work than it was meant for.

// MostReturns is how often one occurrence's work goes back to its agent for what others landed.
const MostReturns = 3

// PassedWork is a commit that waits for review or to land. The zero value is none.
type PassedWork struct {
	Commit string `json:"commit"`
	// Clone alone has the commit, and lands it.
	Clone string `json:"clone"`
	// Agent and Run are the landed commit's author and trailer. Pulled work has a Run too, with no receipt.
	Agent string `json:"agent"`
	Run   RunID  `json:"run"`
	// Approved says that a person has allowed this commit.
	Approved bool `json:"approved,omitzero"`
}

// Sound reports whether the work is none, or whole and fit to be given to git.
func (w PassedWork) Sound() bool {
	return w == PassedWork{} || IsCommit(w.Commit) && w.Clone != "" && w.Agent != "" && w.Run.Valid()
}

// IsCommit reports whether a text is the full name of a commit. Marks arrive through git, and must name no option or ref.
func IsCommit(text string) bool {
	return (len(text) == 40 || len(text) == 64) && strings.Trim(text, "0123456789abcdef") == ""
}

// WorkVerdict is what the check of a task's work came to.
type WorkVerdict string

// The verdicts.
const (
	WorkPassed    WorkVerdict = "passed"
	WorkUnchanged WorkVerdict = "unchanged"
	// WorkReturned is a conflict with the target, or tests that fail only merged with it.
	WorkReturned WorkVerdict = "returned"
	// TargetFailing says that the tests fail without the work too.
	TargetFailing WorkVerdict = "target_failing"
)

// Tested is the check of a task's work. The zero value says that there was none.
type Tested struct {
	Verdict WorkVerdict
	// Commit is the tip of the task's branch.
	Commit string
	// Why says on one line why work is returned or waits, and Output is the conflict or what the tests printed.
	Why, Output string
}

// Untested refuses to finish pulled work that has not been checked. Whoever
// can check it sends the event again with Tested set.
type Untested struct{ Task Task }

func (u Untested) Error() string {
	return fmt.Sprintf("%s is done only when its work has passed the tests of %s and landed", u.Task.ID, u.Task.WorkIn)
}

func (Untested) Unwrap() error { return ErrConflict }

// InRepo reports whether the task's result is a change to a code repository. An approval only hands `work_in` to its follow-up.
func (s Spec) InRepo() bool { return s.WorkIn != "" && s.Type != Approval && s.Type != Plan }

// HasWork reports whether passed work waits, for review or to land.
func (m Marks) HasWork() bool { return m.Work.Commit != "" }

// WaitsToLand reports whether all that is left of the task is to land its work.
func (m Marks) WaitsToLand() bool { return m.Status == InProgress && m.HasWork() }

// handIn is "finished" for a task in a repository.
func (x *transition) handIn() {
	t, tested := x.Task, x.e.Tested
	switch tested.Verdict {
	case WorkUnchanged:
		x.addToResult("Nothing was changed in " + t.WorkIn + ", so there is no commit.")
		x.succeed()
	case WorkReturned:
		x.sendBack()
	case WorkPassed, TargetFailing:
		run := cmp.Or(x.e.Run.ID, RunID("r-"+Digest(string(t.ID), t.Marks.String(), tested.Commit)))
		x.Action = actionHandIn
		if t.RequireApproval && tested.Verdict == WorkPassed {
			x.advance(InReview)
		} else {
			x.advance(InProgress)
		}
		x.Task.Marks.Work = PassedWork{Commit: tested.Commit, Clone: x.f.Clone, Agent: cmp.Or(t.Marks.Holder, x.e.Actor.Name), Run: run}
		x.Task.Marks.Again, x.Task.Marks.NotBefore = false, time.Time{}
		x.Task.Unhandled = false
		if tested.Verdict == TargetFailing {
			text := paragraphs("The work waits, and is tested again by itself: "+OneLine(tested.Why, 600), tested.Output)
			x.boardComment(Comment{Kind: KindFailure, Text: text, Run: x.e.Run.ID})
		}
	default:
		x.fail("its run did not work in " + t.WorkIn + ", so nothing was tested or landed; was `work_in` set during the run?")
	}
}

// addToResult extends the result that the event has brought, which a second one would replace.
func (x *transition) addToResult(text string) {
	i := slices.IndexFunc(x.Comments, func(c Comment) bool { return c.Kind == KindResult })
	if i < 0 {
		x.comment(KindResult, text)
		return
	}
	x.Comments[i].Text = paragraphs(x.Comments[i].Text, text)
}

// sendBack owes the task a run for what others have landed. That is not its agent's failure.
func (x *transition) sendBack() {
	tested, returns := x.e.Tested, x.Task.Marks.Returns+1
	why := OneLine(tested.Why, 400)
	text := paragraphs("The work did not land: "+why, tested.Output)
	x.boardComment(Comment{Kind: KindFailure, Text: text, Run: cmp.Or(x.e.Run.ID, x.Task.Marks.Work.Run)})
	if returns > MostReturns {
		x.Task.Marks = x.Task.Marks.withoutAttempts()
		x.fail(fmt.Sprintf("its work went back to its agent %d times, and still cannot land: %s", MostReturns, why))
		return
	}
	x.Action = ActionReturn
	x.advance(Todo)
	x.Task.Marks.Again, x.Task.Marks.Returns, x.Task.Marks.KeptBy = true, returns, x.f.Clone
}

// CodeKept is the wait of a task that goes on with work which another clone has.
const CodeKept = "work_elsewhere"

// KeptElsewhere gives that wait, or nil.
func (t Task) KeptElsewhere(f Facts) *Wait {
	m := t.Marks
	if !t.InRepo() || !m.Again || m.KeptBy == "" || m.KeptBy == f.Clone {
		return nil
	}
	return t.waitUntil(CodeKept, "it goes on in clone "+m.KeptBy+", which alone has its work so far", ByReopening, "lets any clone do it anew")
}

// allowed gives the marks of reviewed work that a person has approved. They are of an approval's
// round, so that a rejection made meanwhile in another clone is later.
func (t Task) allowed() Marks {
	was := t.Marks
	m := was.Decided(Done, t.Spec)
	m.Status, m.Work, m.Returns, m.Attempts, m.Fails = InProgress, was.Work, was.Returns, was.Attempts, was.Fails
	m.Work.Approved = true
	return m
}

// LandingWait says why this clone may not land the work of a task that waits to land. It is nil if it may.
func (t Task) LandingWait(f Facts) *Wait {
	code := string(InProgress)
	switch {
	case t.Archived || t.Fault != "" || !t.Marks.WaitsToLand():
		return cmp.Or(t.unavailable(f), wait(string(t.Marks.Status), "it has no work that waits to land", ""))
	case t.Marks.Work.Clone != f.Clone:
		why := "its work waits to land in clone " + t.Marks.Work.Clone + ", which alone has it"
		return t.waitUntil(code, why, ByReopening, "by a person has it done anew if that clone is gone")
	case !t.InRepo():
		return t.waitUntil(code, lostRepo, ByReopening, "has it done anew")
	case t.Unmerged != "":
		return t.unmergedWait()
	case t.OpenBlockers > 0:
		return t.waitUntil("blockers", "its work waits to land, and "+t.blockersOpen(), ByAskingWhy, "says more")
	}
	return nil
}

const lostRepo = "its work waits to land, but it no longer names a repository; set `work_in` again"

// awaitingLanding is why a task that waits to land is not ready.
func (t Task) awaitingLanding(f Facts) *Wait {
	if w := t.LandingWait(f); w != nil {
		return w
	}
	if t.Trouble.Kind == NeedsLanding {
		return wait(string(InProgress), t.whoHolds()+": "+t.Trouble.Message, "")
	}
	return wait(string(InProgress), t.whoHolds(), "a scanner lands it")
}

// sameWork refuses an event that was meant for other work than that which waits to land.
func (x *transition) sameWork() error {
	t := x.Task
	if !t.Marks.WaitsToLand() || t.Marks.Work.Commit != x.e.Tested.Commit {
		return Conflict("that work of %s no longer waits to land: the task is %s", t.ID, t.Status())
	}
	return nil
}

func (x *transition) land() error {
	t := x.Task
	if err := x.sameWork(); err != nil {
		return err
	}
	if w := t.LandingWait(x.f); w != nil {
		return w.refuses("land", t.ID)
	}
	if t.RequireApproval && !t.Marks.Work.Approved {
		x.Action = actionAsk
		x.advance(InReview)
		x.Task.Marks.Work = t.Marks.Work
		x.Refused = Conflict("%s lands only once a person has approved it", t.ID)
	}
	return nil
}

func (x *transition) noteLandWait() error {
	if err := x.sameWork(); err != nil {
		return err
	}
	if x.e.Text != "" {
		x.Task.Trouble = Attention{Kind: NeedsLanding, Message: OneLine(x.e.Text, longestReason)}
	} else if x.Task.Trouble.Kind == NeedsLanding {
		x.Task.Trouble = Attention{}
	}
	return nil
}

func (x *transition) returned() error {
	if err := x.sameWork(); err != nil {
		return err
	}
	x.sendBack()
	return nil
}

// landed records what has happened to the target, so it refuses nothing.
func (x *transition) landed() {
	t, commit := x.Task, x.e.Landed
	switch {
	case x.sameWork() == nil:
	case commit == "" || commit == t.Marks.Landed:
		return
	default:
		x.Task.Marks.Landed, x.Task.Marks.Step = commit, t.Marks.Step+1
		x.remark("Its work landed as %s just before the task became %s.", commit, t.Marks.Status)
		message := "it was changed too late: its work had landed as " + commit + "; revert that if it is unwanted, then comment here to dismiss this"
		x.Task.Trouble = Attention{Kind: NeedsHindsight, Message: message}
		return
	}
	if commit == "" {
		x.remark("The target in %s holds this change already, so there is no commit.", t.WorkIn)
	} else {
		x.remark("Landed in %s as %s.", t.WorkIn, commit)
	}
	x.complete()
	x.Task.Marks.Landed = cmp.Or(commit, t.Marks.Landed)
	if t.Trouble.Kind == NeedsPermission {
		x.Task.Trouble = t.Trouble
	}
}

// finishPulled is `done` on a task in a repository that no run holds.
func (x *transition) finishPulled() error {
	t, e := x.Task, x.e
	switch {
	case e.Force && e.Actor.Person:
		x.remark("%s forced this: the board did not test its work, or land it in %s.", e.Actor.Name, t.WorkIn)
		if t.Marks.Work.Approved {
			x.complete()
		} else {
			x.succeed()
		}
	case e.Tested.Verdict == "":
		return Untested{t}
	default:
		x.handIn()
	}
	return nil
}
