package task

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"taskboard/store/schedule"
)

// formerHolders is how many past holders a task remembers.
const formerHolders = 16

func (x *transition) claim() error {
	if x.e.Action == ActionStart && x.e.Force {
		x.takeOver()
	}
	t, e, f := x.Task, x.e, x.f
	turn, w := x.turn(e.Action == ActionStart && e.Force)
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
	run := e.Run
	run.Task, run.Agent, run.Clone, run.Outcome = t.ID, e.Actor.Name, f.Clone, Running
	run.Occurrence = fmt.Sprintf("round %d", m.Round)
	if !turn.Planned.IsZero() {
		run.Occurrence = stamp(turn.Planned)
	} else if m.Attempts > 0 || m.Returns > 0 {
		run.Occurrence = x.Task.HeldBy(f.Now).Occurrence
	}
	x.Runs = append(x.Runs, run)
	return nil
}

// turn is Ready or, with force, a turn outside the schedule, which starts a round.
func (x *transition) turn(force bool) (Turn, *Wait) {
	t := x.Task
	turn, w := Ready(t, x.f)
	if !force || t.Woken || w == nil && (turn.Planned.IsZero() || !t.When.Recurring()) {
		return turn, w
	}
	w = t.unavailable(x.f)
	if w != nil {
		return turn, w
	}
	x.Task.Marks.Round++
	if due, ok := t.Due(); ok && t.When.Kind == schedule.At {
		x.Task.Passed = later(t.Passed, due) // its one run is now, not then
	}
	return Turn{}, nil
}

// spend uses up the turn, and with it every earlier occurrence.
func (x *transition) spend(turn Turn) {
	x.miss(turn.Planned.Add(-time.Second))
	m := &x.Task.Marks
	switch {
	case !turn.Planned.IsZero():
		m.Spent, m.Rewinds = later(m.Used(), turn.Planned), m.rewinds()
	case x.Task.When.IsZero():
		m.Spent, m.Rewinds = later(m.Used(), x.f.Now), m.rewinds()
	}
	*m = m.Merge(*m)
	if !m.Again {
		m.Attempts, m.Returns, m.KeptBy = 0, 0, ""
	}
	m.Again, m.NotBefore = false, time.Time{}
}

// miss reports the unspent occurrences up to a time as one record.
func (x *transition) miss(until time.Time) {
	t := x.Task
	s := t.schedule()
	if s == nil || !until.After(t.floor()) {
		return
	}
	n := s.Count(t.floor(), until)
	if n == 0 {
		return
	}
	first, last := s.Next(t.floor()), s.Last(until)
	detail := fmt.Sprintf("%d occurrences were missed, from %s to %s", n, stamp(first), stamp(last))
	if n == 1 {
		detail = "1 occurrence was missed"
	}
	x.record(Missed, first, detail)
	x.Task.Passed = last
}

// record notes an occurrence that gets no run. A tool job's cursor covers its gaps, so it has no records.
func (x *transition) record(outcome Outcome, planned time.Time, detail string) {
	if t := x.Task; t.Type != ToolJob {
		x.Runs = append(x.Runs, Run{
			Task: t.ID, Agent: t.Assignee.Name(), Clone: x.f.Clone, Occurrence: stamp(planned),
			Outcome: outcome, Started: x.f.Now, Ended: x.f.Now, Detail: detail,
		})
	}
}

func (x *transition) skip() {
	turn, w := Ready(x.Task, x.f)
	if w == nil && x.e.Copies >= MostCopies {
		x.crowdedOut(turn)
		return
	}
	if turn.Planned.IsZero() {
		return
	}
	if w != nil && w.Code == "missed" {
		x.miss(turn.Planned)
		return
	}
	x.miss(turn.Planned.Add(-time.Second))
	if w != nil {
		x.record(Skipped, turn.Planned, w.Why)
		x.Task.Passed = turn.Planned
	}
}

func (x *transition) poll() error {
	if x.e.Force {
		x.takeOver()
	}
	turn, w := Ready(x.Task, x.f)
	if x.e.Force && (w != nil || !turn.Poll) && !x.Task.Woken {
		turn, w = Turn{Poll: true, Planned: later(x.f.Now, x.Task.Passed)}, x.Task.unavailable(x.f)
	}
	switch {
	case w != nil:
		return Conflict("cannot poll %s: %s", x.Task.ID, w)
	case !turn.Poll:
		return Conflict("cannot poll %s: its last output still waits for its agent", x.Task.ID)
	}
	x.Task.Passed = turn.Planned
	return nil
}

// holds reports whether the actor holds the claim, or held it until it expired.
func (x *transition) holds() bool {
	t, e := x.Task, x.e
	if t.Marks.WaitsToLand() {
		return false
	}
	if t.Marks.Status == InProgress && t.Marks.Holder == "" {
		return e.Actor.Person || strings.EqualFold(t.Assignee.Name(), e.Actor.Name) || e.Actor.Pool != "" && e.Actor.Pool == t.Assignee.Name()
	}
	holder := cmp.Or(t.Marks.Holder, t.Claim.Holder)
	return holder == e.Actor.Name && (e.Token == "" || t.Claim.Token == "" || e.Token == t.Claim.Token)
}

// override lets the holder pass, and with Force anyone, on record.
func (x *transition) override() error {
	t := x.Task
	switch {
	case t.Marks.Status != InProgress || t.UnderWay() || x.holds():
	case x.e.Force:
		x.remark("%s forced this: %s.", x.e.Actor.Name, t.heldBy())
	case t.Marks.Holder == x.e.Actor.Name:
		return Conflict("that is not the token of the present claim on %s: %s", t.ID, t.heldBy())
	default:
		return Conflict("%s is not yours: %s", t.ID, t.heldBy()).WithRemedy(Remedy{Means: WithForce})
	}
	return nil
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
		return Conflict("%s is not yours: %s", t.ID, t.heldBy())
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
		return Conflict("%s is not claimed: %s", t.ID, t.heldBy()).WithRemedy(t.Remedy(ByReopening, "takes that back"))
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

// Wake gives the time at which Tick next changes the task, or the zero time.
// Approvals that fall due are not counted: they are found among the ready tasks.
func (t Task) Wake() time.Time {
	switch {
	case t.Archived || t.Marks.Status.Closed() || t.Marks.HasWork():
		return time.Time{}
	case t.Marks.Status == InProgress && !t.UnderWay():
		return t.Claim.Expires
	}
	return t.Deadline()
}

func (x *transition) tick() {
	t, f := x.Task, x.f
	if wake := t.Wake(); t.Marks.Status == InProgress && !t.UnderWay() && !wake.IsZero() && !wake.After(f.Now) {
		x.Action = "expire"
		x.advance(Todo)
		x.Task.Marks.Again, x.Task.Claim = true, t.Claim
	}
	t = x.Task
	if (t.Marks.Status != InProgress || t.UnderWay()) && !t.Wake().IsZero() && t.expired(f) {
		x.Action = "expire"
		x.decide(Canceled)
		x.Task.Marks.Round = t.Marks.Round + 1 // it is no refusal: an approval given in time elsewhere stands
		x.remark("Canceled: it expired at %s.", stamp(t.Deadline()))
		x.verdict("expired unanswered")
		x.Task.Trouble = t.expiry()
	}
	turn, w := Ready(x.Task, f)
	if w == nil && t.AwaitsDeadline() {
		x.countDown()
	}
	switch {
	case t.Type != Approval:
	case w == nil:
		x.spend(turn)
		x.ask()
	case x.Task.Marks.Status == InReview && x.e.Grounds.changed():
		x.askAnew()
	}
}
