package task

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strings"
	"time"

	"taskboard/store/market"
)

// Task is a definition together with its state in one clone. The fields that
// have no JSON name are stored in columns of their own or derived.
type Task struct {
	ID    ID     `json:"-"`
	Path  string `json:"-"`
	Spec  `json:"spec"`
	Marks Marks `json:"marks"`
	// Reason is the file's blocked_reason.
	Reason string `json:"reason,omitzero"`
	// Archived means that no file at the tip has this id.
	Archived bool `json:"archived,omitzero"`
	// Fault is why the task is quarantined.
	Fault string `json:"fault,omitzero"`
	// Foreign are the keys of other tools in its file. While it has one, it is not ready.
	Foreign []ForeignKey `json:"foreign,omitzero"`
	// Unmerged names the remote branch that has changed the task, while sync cannot merge it. Until then it is not ready.
	Unmerged string `json:"unmerged,omitzero"`
	// Since is the time before which no occurrence is made up.
	Since time.Time `json:"since,omitzero"`
	// Passed is the last occurrence that was skipped, missed or polled. It is
	// not in the marks because it must cost no commit.
	Passed time.Time `json:"passed,omitzero"`
	// Closed is when this clone saw the task end; zero if it arrived that way.
	Closed time.Time `json:"closed,omitzero"`
	// Woken says that a poll's output waits for the agent.
	Woken bool `json:"woken,omitzero"`
	// Unhandled says that a run was given that output, and none has succeeded with it.
	Unhandled bool `json:"unhandled,omitzero"`
	// Yielded are the marks in which an agent last left the task while its run went on.
	Yielded Marks `json:"yielded,omitzero"`
	// Halt names the last run that was stopped or interrupted from this clone.
	Halt  Halt  `json:"halt,omitzero"`
	Claim Claim `json:"claim,omitzero"`
	// Former lists the latest holders, whose late results are still kept.
	Former []string `json:"former,omitzero"`
	// Restarts counts how often agents have given the task another run here since a person or its schedule did.
	Restarts int `json:"restarts,omitzero"`
	// Limited counts its runs in a row here that met a limit.
	Limited int `json:"limited,omitzero"`
	// SelfScheduled says that an agent at work set the recurring schedule, and no person has acted on the task since. Its runs count as restarts.
	SelfScheduled bool `json:"self_scheduled,omitzero"`
	// Briefed is the position of the last comment that a successful run was shown.
	Briefed int64 `json:"briefed,omitzero"`
	// Trouble is what a person should know about the last run.
	Trouble Attention `json:"trouble,omitzero"`
	Seen    Seen      `json:"seen,omitzero"`
	Typing  Typing    `json:"typing,omitzero"`
	// Kept is the last decision that was made here while the arbiter was out of reach.
	Kept KeptDecision `json:"kept,omitzero"`
	// Late is the round of an approval in which this clone's inbox was told that its follow-up had begun.
	Late int `json:"late,omitzero"`

	// OpenBlockers counts the blockers that are not done.
	OpenBlockers int `json:"-"`
	// Running says that a process of this clone is still working on the task.
	Running bool `json:"-"`
}

// Claim is the part of a claim that stays in the clone that made it. It
// outlives its lease, so that a late holder can still finish.
type Claim struct {
	Holder string `json:"holder,omitzero"`
	Token  string `json:"token,omitzero"`
	// Pool is the holder's, as it stood at the claim.
	Pool string `json:"pool,omitzero"`
	// Lease and Expires are zero for a dispatched run, which lasts as long as its process.
	Lease   time.Duration `json:"lease,omitzero"`
	Expires time.Time     `json:"expires,omitzero"`
	// Blockers is blocked_by as it stood at the claim.
	Blockers []ID `json:"blockers,omitzero"`
}

// KeptDecision says who gave a task these marks, for the arbiter to tell those who come later.
type KeptDecision struct {
	Marks  Marks  `json:"marks"`
	Actor  string `json:"actor"`
	Action Action `json:"action"`
}

// Actor is whoever causes an event.
type Actor struct {
	Name   string `json:"name"`
	Email  string `json:"email,omitzero"`
	Person bool   `json:"person,omitzero"`
	// Pool is the agent's pool in this clone, whose tasks are as much its own as those in its name.
	Pool string `json:"-"`
}

// Address is the actor's email address. One that has none gets its name, in a domain that can never exist.
func (a Actor) Address() string {
	return cmp.Or(a.Email, strings.Join(strings.Fields(a.Name), "-")+"@taskboard.invalid")
}

// System is the actor of what the board does by itself.
func System() Actor { return Actor{Name: "taskboard"} }

// Facts is what the rules need to know beyond the task.
type Facts struct {
	// Now is UTC in whole seconds.
	Now     time.Time
	Clone   string
	People  []string
	Markets market.Set
	Market  string
	// Format1 says that the board is still of format 1.
	Format1 bool
	// Failures is how many failed runs in a row pause a recurring task.
	Failures int
	// Restarts is how often agents may start a task again; zero stands for DefaultRestarts.
	Restarts int
	// Attempts is how many runs an occurrence may have where its task does not say; zero stands for one.
	Attempts int
	// Lease is the default length of a pulled claim.
	Lease time.Duration
}

// Status is the status that people see: a todo task behind an open blocker is blocked.
func (t Task) Status() Status {
	if t.Marks.Status == Todo && t.OpenBlockers > 0 {
		return Blocked
	}
	return t.Marks.Status
}

// LastHolder is who claimed or ran the task last in this clone, or "".
func (t Task) LastHolder() string {
	if len(t.Former) == 0 {
		return ""
	}
	return t.Former[len(t.Former)-1]
}

// Satisfies reports whether the task frees the tasks that it blocks.
func (t Task) Satisfies() bool { return t.Marks.Status == Done && !t.Archived }

// ForPerson reports whether only a person can do the task.
func (s Spec) ForPerson(people []string) bool {
	named := func(person string) bool { return SameName(person, s.Assignee.Name()) }
	return s.Type == Approval || s.Type == HumanInput || s.Assignee == Human || slices.ContainsFunc(people, named)
}

// NeedsPerson reports whether the task cannot become done without a person.
func (s Spec) NeedsPerson(people []string) bool { return s.ForPerson(people) || s.RequireApproval }

// Version identifies what a person is asked to approve or answer: the
// definition and, through the marks, the round and the result under review.
func (t Task) Version() string {
	spec, _ := json.Marshal(t.Spec)
	return Digest(string(spec), t.Marks.String())
}

// Digest gives 12 hex digits that depend on the parts alone.
func Digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:6])
}
