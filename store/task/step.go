package task

import (
	"fmt"
	"slices"
	"time"
)

// longestReason is how many characters of a text stand in a reason or an inbox entry.
const longestReason = 500

// Event is something that happens to a task.
type Event struct {
	Action Action
	Actor  Actor
	// Text is the result, reason, comment or tool output.
	Text string
	// Token is the new claim's token, or the one that its holder presents.
	Token string
	Lease time.Duration
	// Force overrides another's claim, on record. With ActionStart it starts the
	// task outside its schedule.
	Force bool
	// Verified says, with ActionDone, that the task's verify tool has accepted the result.
	Verified bool
	// Tested is, with ActionFinish and ActionDone, the check of the work of a task in a repository.
	Tested Tested
	// Bypass says, with ActionFinish and ActionRemark, how the target was moved from the task's work tree.
	Bypass string
	// Landed is, with ActionLanded, the commit on the target.
	Landed string
	// Afresh says that the event comes from a run which a person or a schedule
	// asked for. That run is no lap of a loop, so the count of restarts begins anew.
	Afresh bool
	// Version, if set, must be the task's: the person decides on what they saw.
	Version string
	// Elsewhere is, with ActionDone, the task's status in a clone that has overtaken the claim.
	Elsewhere Status
	// Acted says that the follow-up of the task, an approval, has begun.
	Acted bool
	// Run is the run that starts or ends.
	Run Run
	// Began are the marks that an ending run began with, if they are known.
	Began Marks
	// Unserved says that an ending run met a limit or an agent that cannot work, which now rests or is paused.
	// Unanswered says that there is proof that no model answered it.
	Unserved, Unanswered bool
	// CheckFailed says that the ending run failed only in that its result did not pass a check.
	CheckFailed bool
	// Denied lists the permissions that an ending run was refused.
	Denied []string
	// Comments are appended as they are, by whoever they name.
	Comments []Comment
	// Request is, with ActionReconcile, what Read made of a status typed by hand.
	Request Marks
	// To is, with ActionFollow, the plan's new status.
	To Status
	// Copies counts, with ActionBegin and ActionSkip, a recurring plan's copies that are open.
	Copies int
	// Grounds is, with ActionTick and ActionApprove, what an approval rests on.
	Grounds Grounds
	// Woken says, with ActionPolled, that the tool's output is to start the agent.
	Woken bool
}

// Change is what an event does.
type Change struct {
	Task Task
	// Action names the commit, and the entry of the feed.
	Action Action
	// Comments are to be appended. Most have no id yet.
	Comments []Comment
	// Runs are the receipt of the run that starts or ends, last, and the
	// records of occurrences that get none. Those have no id yet.
	Runs []Run
	// Effects are carried out in order, once the task is stored.
	Effects []Effect
	// Refused is the caller's error although the change is to be stored: a
	// replaced holder's result is kept.
	Refused error
}

// transition is a Change in the making.
type transition struct {
	Change
	e Event
	f Facts
}

// Step is the state machine. It returns what the event does to the task, or
// why it is refused.
func Step(t Task, e Event, f Facts) (Change, error) {
	rule, known := e.Action.Rule()
	switch {
	case !known:
		return Change{}, fmt.Errorf("unknown event %q", e.Action)
	case t.Archived && !rule.evenArchived:
		return Change{}, Conflict("%s is archived: its file was deleted; restore the file with git to bring it back", t.ID)
	case e.Version != "" && e.Version != t.Version():
		return Change{}, Conflict("%s changed since it was shown; read it again before you decide", t.ID)
	case t.Type == Plan && slices.Contains([]Action{ActionClaim, ActionStart, ActionRenew, ActionRelease, ActionDone}, e.Action):
		return Change{}, Conflict("%s is a plan: nobody holds it, and it finishes by itself when its steps are done", t.ID)
	}
	x := &transition{Change: Change{Task: t, Action: e.Action, Comments: slices.Clone(e.Comments)}, e: e, f: f}
	if e.Actor.Person && !rule.Clerical && t.Trouble.dismissable() {
		x.Task.Trouble = Attention{}
	}
	if rule.step != nil {
		if err := rule.step(x); err != nil {
			return Change{}, err
		}
	}
	if x.Task.Satisfies() && !t.Satisfies() && t.NeedsPerson(f.People) {
		x.Effects = append(x.Effects, ClearRestarts{})
	}
	if rule.Clerical {
		return x.Change, nil
	}
	x.noteYield(t)
	x.count(t)
	if x.Task.Marks.Status == InProgress && x.Task.Claim.Holder == e.Actor.Name && x.Task.Claim.Lease > 0 {
		x.Task.Claim.Expires = f.Now.Add(x.Task.Claim.Lease)
	}
	return x.Change, nil
}

// ActionFor gives the event that setting a task's status to `to` stands for.
func (t Task) ActionFor(to Status) (Action, error) {
	switch to {
	case Backlog:
		return ActionShelve, nil
	case InProgress:
		return ActionClaim, nil
	case Blocked:
		return ActionBlock, nil
	case Canceled:
		return ActionCancel, nil
	case Todo:
		return ActionReopen, nil
	case Done:
		if t.Marks.Status == InReview {
			return ActionApprove, nil
		}
		return ActionDone, nil
	}
	if !t.RequireApproval {
		return "", Conflict("%s is reviewed only if it requires approval", t.ID).WithRemedy(Remedy{Means: WithApproval})
	}
	return ActionDone, nil
}

func (x *transition) comment(kind CommentKind, text string) {
	if text != "" {
		c := Comment{Author: x.e.Actor.Name, At: x.f.Now, Kind: kind, Text: text, Run: x.e.Run.ID}
		x.Comments = append(x.Comments, c)
	}
}

// boardComment leaves a comment in the board's name, at the present time.
func (x *transition) boardComment(c Comment) {
	c.Author, c.At = System().Name, x.f.Now
	x.Comments = append(x.Comments, c)
}

func (x *transition) remark(format string, args ...any) {
	x.boardComment(Comment{Kind: KindBoard, Text: fmt.Sprintf(format, args...)})
}

// remarkOnce is a remark whose id follows from the task and the key alone, so that all clones write the same one.
func (x *transition) remarkOnce(text string, key ...string) {
	id := "c-" + Digest(append([]string{string(x.Task.ID)}, key...)...)
	x.boardComment(Comment{ID: id, Kind: KindBoard, Text: text})
}

// noteOnce leaves a comment that every clone which arrives at these marks writes alike.
func (x *transition) noteOnce(prefix string, kind CommentKind, text string) {
	m := x.Task.Marks
	id := prefix + Digest(string(x.Task.ID), fmt.Sprint(m.Round, m.Step), text)
	x.boardComment(Comment{ID: id, Kind: kind, Text: text})
}

// advance is a change of status within the round.
func (x *transition) advance(status Status) {
	m := x.Task.Marks
	m.Status, m.Step = status, m.Step+1
	m.Holder, m.Clone, m.Run, m.Work = "", "", "", PassedWork{}
	x.Task = x.Task.WithMarks(m, "", x.f)
}

// decide is a change of status that starts a new round.
func (x *transition) decide(status Status) {
	x.adopt(x.Task.Marks.Decided(status, x.Task.Spec), "")
}

// adopt gives the task the marks of a decision that is made in this clone.
func (x *transition) adopt(m Marks, reason string) {
	released := x.Task.Marks.Status == Backlog && m.Status == Todo
	finished := x.Task.Marks.Status == Done || x.Task.Marks.Status == InReview
	if x.Task.Type == Plan && finished && m.Status == Todo {
		x.Effects = append(x.Effects, RedoSteps{x.e.Text})
	}
	x.Task = x.Task.WithMarks(m, reason, x.f)
	if released {
		x.Task = x.Task.startingAt(x.f.Now)
	}
}

// WithMarks returns the task with new marks, and the rest of its state made to fit them.
func (t Task) WithMarks(m Marks, reason string, f Facts) Task {
	was := t.Marks
	t.Marks, t.Reason = m, reason
	if m.rewinds() > was.rewinds() {
		t = t.rewound(f.Now)
	}
	if t.PolledElsewhere(f) {
		t.Woken, t.Unhandled = false, false // that clone's tool reports the same
	}
	if was.Status == Backlog && m.Status != Backlog {
		t.Since = f.Now
	}
	if was.Status != "" && !was.Status.Closed() && m.Status.Closed() {
		t.Closed = f.Now
	}
	if m.Round != was.Round && t.Trouble.Kind != NeedsPermission || m.Status == InProgress && !m.HasWork() || m.Work != was.Work && t.Trouble.Kind == NeedsLanding {
		t.Trouble = Attention{}
	}
	switch mine := m.Status == InProgress && m.Clone == f.Clone && m.Holder != ""; {
	case mine && t.Claim.Holder != m.Holder:
		// The database was rebuilt: the token is gone, the claim stands.
		t.Claim = Claim{Holder: m.Holder, Blockers: t.BlockedBy}
		if m.Run == "" {
			t.Claim.Lease, t.Claim.Expires = f.Lease, f.Now.Add(f.Lease)
		}
	case !mine && m.Compare(was) != 0:
		t.Claim = Claim{}
	}
	return t
}
