package task

import (
	"fmt"
	"time"
)

// Action is a kind of event. It is also the first word of the event's commit.
type Action string

// The events that people and agents cause.
const (
	ActionClaim   Action = "claim"
	ActionRenew   Action = "renew"
	ActionRelease Action = "release"
	ActionDone    Action = "done"
	ActionReopen  Action = "reopen"
	ActionApprove Action = "approve"
	ActionReject  Action = "reject"
	ActionCancel  Action = "cancel"
	ActionBlock   Action = "block"
	ActionShelve  Action = "shelve"
	ActionComment Action = "comment"
	// ActionTouch only renews the lease of a holder who edits the task.
	ActionTouch Action = "touch"
	// ActionBrake only counts an edit by which an agent has restarted the task.
	ActionBrake Action = "brake"
)

// The events that the scanner, import and the clock cause.
const (
	// ActionStart is a claim for a run of an agent.
	ActionStart Action = "start"
	// ActionFinish is the end of that run.
	ActionFinish Action = "finish"
	// ActionAbandon frees a task whose marks name a run that is not working on it.
	ActionAbandon Action = "abandon"
	// ActionPoll spends a tool job's occurrence before its tool runs.
	ActionPoll Action = "poll"
	// ActionSkip puts on record the occurrences that will not run.
	ActionSkip Action = "pass"
	// ActionTick lets time act: leases and tasks expire, and approvals are asked for.
	ActionTick Action = "tick"
)

// Event is something that happens to a task.
type Event struct {
	Action Action
	Actor  Actor
	// Text is the result, reason, comment or tool output.
	Text string
	// Token is the new claim's token, or the one that its holder presents.
	Token string
	Lease time.Duration
	// Force overrides another's claim, on record. With Dispatch it starts the
	// task outside its schedule.
	Force bool
	// Verified says, with Finish, that the task's verify tool has accepted the result.
	Verified bool
	// Afresh says that the event comes from a run which a person or a schedule
	// asked for. That run is no lap of a loop, so the count of restarts begins anew.
	Afresh bool
	// Version, if set, must be the task's: the person decides on what they saw.
	Version string
	// Elsewhere is, with Finish, the task's status in a clone that has overtaken the claim.
	Elsewhere Status
	// Run is the run that starts or ends.
	Run Run
	// Began are the marks that an ending run began with, if they are known.
	Began Marks
	// Denied lists the permissions that an ending run was refused.
	Denied []string
}

// Change is what an event does.
type Change struct {
	Task Task
	// Action names the commit.
	Action Action
	// Comments are to be appended. Most have no id yet.
	Comments []Comment
	// Runs are the receipt of the run that starts or ends, last, and the
	// records of occurrences that get none. Those have no id yet.
	Runs []Run
	// Verdict is what the task that asked for this approval is to be told.
	Verdict string
	// Approved says that the follow-up task is to be created.
	Approved bool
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
	x := &transition{Change: Change{Task: t, Action: e.Action}, e: e, f: f}
	if t.Archived && e.Action != ActionFinish && e.Action != ActionAbandon {
		return Change{}, Conflict("%s is archived: its file was deleted; restore the file with git to bring it back", t.ID)
	}
	if e.Version != "" && e.Version != t.Version() {
		return Change{}, Conflict("%s changed since it was shown; read it again before you decide", t.ID)
	}
	if e.Actor.Person && (t.Trouble.Kind == NeedsPermission || t.Trouble.Kind == NeedsRenewal) {
		x.Task.Trouble = Attention{}
	}
	if err := x.run(); err != nil {
		return Change{}, err
	}
	x.noteYield(t)
	x.count(t)
	if x.Task.Marks.Status == InProgress && x.Task.Claim.Holder == e.Actor.Name && x.Task.Claim.Lease > 0 {
		x.Task.Claim.Expires = f.Now.Add(x.Task.Claim.Lease)
	}
	return x.Change, nil
}

func (x *transition) run() error {
	switch x.e.Action {
	case ActionClaim, ActionStart:
		return x.claim()
	case ActionRenew:
		return x.renew()
	case ActionRelease:
		return x.release()
	case ActionDone:
		return x.done()
	case ActionFinish:
		x.settleOutput()
		x.finishRun()
		x.deny()
	case ActionReopen:
		return x.reopen()
	case ActionApprove, ActionReject:
		return x.review()
	case ActionCancel:
		return x.move(Canceled, KindComment)
	case ActionBlock:
		return x.move(Blocked, KindBlocked)
	case ActionShelve:
		return x.move(Backlog, KindComment)
	case ActionComment:
		x.comment(KindComment, x.e.Text)
	case ActionAbandon:
		x.advance(Todo)
	case ActionTouch, ActionBrake:
	case ActionPoll:
		return x.poll()
	case ActionSkip:
		x.skip()
	case ActionTick:
		x.tick()
	default:
		return fmt.Errorf("unknown event %q", x.e.Action)
	}
	return nil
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

func (x *transition) remark(format string, args ...any) {
	c := Comment{Author: System().Name, At: x.f.Now, Kind: KindBoard, Text: fmt.Sprintf(format, args...)}
	x.Comments = append(x.Comments, c)
}

// advance is a change of status within the round.
func (x *transition) advance(status Status) {
	m := x.Task.Marks
	m.Status, m.Step = status, m.Step+1
	m.Holder, m.Clone, m.Run = "", "", ""
	x.Task = x.Task.WithMarks(m, "", x.f)
}

// decide is a change of status that starts a new round.
func (x *transition) decide(status Status) {
	x.adopt(x.Task.Marks.Decided(status, x.Task.Spec), "")
}

// adopt gives the task the marks of a decision that is made in this clone.
func (x *transition) adopt(m Marks, reason string) {
	released := x.Task.Marks.Status == Backlog && m.Status == Todo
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
	if was.Status == Backlog && m.Status != Backlog {
		t.Since = f.Now
	}
	if was.Status != "" && !was.Status.Closed() && m.Status.Closed() {
		t.Closed = f.Now
	}
	if m.Round != was.Round && t.Trouble.Kind != NeedsPermission || m.Status == InProgress {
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
