package task

import (
	"cmp"
	"fmt"
	"slices"
)

// formerHolders is how many past holders a task remembers.
const formerHolders = 16

func (x *transition) claim() error {
	forced := x.e.Action == ActionStart && x.e.Force
	if forced {
		x.takeOver()
	}
	t, e, f := x.Task, x.e, x.f
	turn, w := x.turn(forced)
	switch {
	case w != nil:
		return w.refuses("claim", t.ID)
	case t.Type == ToolJob && (turn.Poll || e.Action == ActionClaim):
		return Conflict("%s is a tool job: its agent starts when its tool reports something", t.ID)
	case t.Type == Approval || t.ForPerson(f.People) && !e.Actor.Person:
		return Conflict("%s waits for a person", t.ID).WithRemedy(Remedy{Means: ByInbox})
	}

	if t.Woken && t.Unhandled && !turn.Planned.After(t.Marks.Used()) {
		// Output that is delivered again has had its occurrence.
		turn = Turn{}
		x.Task.Marks.Round++
	}
	if t.When.Recurring() && !t.Marks.Again && !t.SelfScheduled {
		x.Task.Restarts = 0 // this run is that of a person's schedule
	}
	x.spend(turn)
	x.bindPoller()
	x.advance(InProgress)
	m := &x.Task.Marks
	m.Holder, m.Clone, m.Run = e.Actor.Name, f.Clone, e.Run.ID
	x.Task.Claim = Claim{Holder: e.Actor.Name, Pool: e.Actor.Pool, Token: e.Token, Blockers: t.BlockedBy}
	x.Task.Woken, x.Task.Unhandled = false, t.HasOutput()
	others := slices.DeleteFunc(slices.Clone(t.Former), func(name string) bool { return name == e.Actor.Name })
	x.Task.Former = append(others[max(0, len(others)-formerHolders+1):], e.Actor.Name)
	if e.Action == ActionClaim {
		x.Task.Claim.Lease = cmp.Or(e.Lease, f.Lease)
		x.comment(KindComment, e.Text)
		return nil
	}

	x.comment(KindTool, e.Text)
	x.Runs = append(x.Runs, x.receipt(turn))
	return nil
}

// receipt is that of the run which has just claimed the task for a turn.
func (x *transition) receipt(turn Turn) Run {
	run, m := x.e.Run, x.Task.Marks
	run.Task, run.Agent, run.Clone, run.Outcome = x.Task.ID, m.Holder, m.Clone, Running
	run.Occurrence = fmt.Sprintf("round %d", m.Round)
	if !turn.Planned.IsZero() {
		run.Occurrence = stamp(turn.Planned)
	} else if m.Attempts > 0 || m.Returns > 0 {
		run.Occurrence = x.Task.HeldBy(x.f.Now).Occurrence
	}
	return run
}

// holds reports whether the actor holds the claim, or held it until it expired.
func (x *transition) holds() bool {
	t, e := x.Task, x.e
	if t.Marks.WaitsToLand() {
		return false
	}
	if t.Marks.Status == InProgress && t.Marks.Holder == "" {
		return e.Actor.Person || SameName(t.Assignee.Name(), e.Actor.Name) || e.Actor.Pool != "" && e.Actor.Pool == t.Assignee.Name()
	}
	holder := cmp.Or(t.Marks.Holder, t.Claim.Holder)
	return holder == e.Actor.Name && (e.Token == "" || t.Claim.Token == "" || e.Token == t.Claim.Token)
}

// override lets the holder pass, and with Force anyone, on record.
func (x *transition) override() error {
	t := x.Task
	switch {
	case !t.held() || x.holds():
	case x.e.Force:
		x.remark("%s forced this: %s.", x.e.Actor.Name, t.whoHolds())
	case t.Marks.Holder == x.e.Actor.Name:
		return Conflict("that is not the token of the present claim on %s: %s", t.ID, t.whoHolds())
	default:
		return Conflict("%s is not yours: %s", t.ID, t.whoHolds()).WithRemedy(Remedy{Means: WithForce})
	}
	return nil
}

// overrideAsAgent is override for what any person may do to a held task.
func (x *transition) overrideAsAgent() error {
	if x.e.Actor.Person {
		return nil
	}
	return x.override()
}

// runsOwnTask reports whether the actor is the agent whose process still works on the task.
func (x *transition) runsOwnTask(t Task) bool {
	return !x.e.Actor.Person && t.Running && t.LastHolder() == x.e.Actor.Name
}

func (x *transition) renew() error {
	t := x.Task
	switch {
	case t.Marks.Status == Todo && x.holds():
		x.Action, x.e.Action = ActionClaim, ActionClaim
		x.e.Token, x.e.Lease = t.Claim.Token, cmp.Or(x.e.Lease, t.Claim.Lease)
		return x.claim()
	case t.Marks.Status != InProgress:
		return Conflict("%s is not claimed: it is %s", t.ID, t.Status())
	case !x.holds():
		return Conflict("%s is not yours: %s", t.ID, t.whoHolds())
	case t.Claim.Lease > 0:
		x.Task.Claim.Lease = cmp.Or(x.e.Lease, t.Claim.Lease)
	}
	return nil
}

func (x *transition) release() error {
	t := x.Task
	if t.Marks.Status != InProgress {
		return Conflict("%s is not claimed: it is %s", t.ID, t.Status())
	}
	if t.Marks.WaitsToLand() {
		return Conflict("%s is not claimed: %s", t.ID, t.whoHolds()).WithRemedy(t.Remedy(ByReopening, "takes that back"))
	}
	if err := x.override(); err != nil {
		return err
	}
	if t.Marks.Run != "" && x.unfinished() {
		x.await()
		x.Action = ActionRelease
	} else {
		// A dispatched agent that releases its task must not be started again, or
		// it would be paid for in a loop.
		x.advance(Todo)
		x.Task.Marks.Again = t.Marks.Run == ""
	}
	x.comment(KindComment, x.e.Text)
	return nil
}

// held reports whether someone's claim, and not a plan's steps, keeps the task in_progress.
func (t Task) held() bool { return t.Marks.Status == InProgress && !t.UnderWay() }
