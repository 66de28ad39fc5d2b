package task

import "strings"

// Means is a way out of a refusal or a wait. The model knows no command, flag,
// tool or button: each front end says what a means is called there.
type Means string

// The means that are something to do. A remedy's Effect says what comes of it.
const (
	ByAskingWhy   Means = "why"
	ByListing     Means = "list"
	ByListingAll  Means = "list_all"
	ByInbox       Means = "inbox"
	ByDiff        Means = "diff"
	ByClaiming    Means = "claim"
	ByRunning     Means = "run"
	ByReopening   Means = "reopen"
	ByRestarting  Means = "reopen_or_run"
	ByDeciding    Means = "decide"
	ByFinishing   Means = "finish"
	ByOverriding  Means = "override"
	BySyncing     Means = "sync"
	ByUnblocking  Means = "unblock" // Value lists the blockers.
	ByResuming    Means = "resume"  // Value is the agent, or "" for the clone.
	ByAddingAgent Means = "add_agent"
	ByMakingBoard Means = "init" // Value is the folder, if one was named.
)

// The means that let a ready task start in a clone.
const (
	ByAssigning       Means = "assign"
	ByAnswering       Means = "answer"
	ByAnyone          Means = "anyone"
	ByRegistering     Means = "register" // Value is the agent, here and in the next four.
	ByInstalling      Means = "install"
	ByMoreRuns        Means = "more_runs"
	ByMoreDollars     Means = "more_usd"
	ByMoreTokens      Means = "more_tokens"
	ByDroppingBlocker Means = "drop_blocker"
	ByAddingTool      Means = "add_tool" // Value is the name, here and in the next.
	ByAddingRepo      Means = "add_repo"
)

// The means that are something more to give with the same request.
const (
	WithForce       Means = "force"
	WithMessage     Means = "message"
	WithLaterExpiry Means = "later_expiry"
	WithApproval    Means = "require_approval"
	WithSchedule    Means = "schedule"
	WithZone        Means = "zone" // Value is the board's zone.
	WithBoard       Means = "board"
)

// Remedy is what would end a refusal or a wait. The zero value is none.
type Remedy struct {
	Means Means  `json:"means"`
	Task  ID     `json:"task,omitzero"`
	Value string `json:"value,omitzero"`
	// Lead comes before the means, and says what ends the wait without it.
	Lead string `json:"lead,omitzero"`
	// Effect ends the sentence that the means begins, such as "starts it now".
	Effect string `json:"effect,omitzero"`
}

// Remedy gives the remedy that applies a means to the task.
func (t Task) Remedy(means Means, effect string) Remedy {
	return Remedy{Means: means, Task: t.ID, Effect: effect}
}

// Wording is how one front end names a remedy's means. It gives "" for one that it does not offer.
type Wording func(Remedy) string

// sentence words a remedy with its effect.
func (w Wording) sentence(r Remedy) string {
	if r.Means == "" {
		return ""
	}
	means := w(r)
	if means == "" {
		return ""
	}
	return strings.TrimSpace(r.Lead + " " + means + " " + r.Effect)
}

// Advise gives a cause, untouched, and after it the remedy.
func (w Wording) Advise(cause string, r Remedy) string {
	advice := w.sentence(r)
	if advice == "" {
		return cause
	}
	return cause + "; " + advice
}
