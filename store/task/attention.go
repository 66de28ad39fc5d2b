package task

import "cmp"

// Need is the kind of an inbox entry.
type Need string

// The things that need a person.
const (
	NeedsApproval   Need = "approval"
	NeedsAnswer     Need = "question"
	NeedsReview     Need = "review"
	NeedsUnblocking Need = "blocked"
	NeedsBlocker    Need = "canceled_blocker"
	NeedsFix        Need = "failed"
	NeedsRerun      Need = "interrupted"
	NeedsSchedule   Need = "never_runs"
	NeedsBrake      Need = "brake"
	NeedsPermission Need = "denied"
	NeedsTool       Need = "tool_failed"
	NeedsFile       Need = "quarantined"
	NeedsRenewal    Need = "expired"
	NeedsHindsight  Need = "too_late"
	NeedsOwnKey     Need = "foreign_key"
	NeedsSync       Need = "sync"
	// NeedsLanding is work that cannot land yet, and NeedsTarget a target branch whose own tests fail.
	NeedsLanding Need = "landing"
	NeedsTarget  Need = "target_failing"
	// NeedsRoom is a recurring plan whose occurrences are skipped, since too many of its copies are open.
	NeedsRoom Need = "skipped"
	// NeedsAgent, NeedsToolAdded and NeedsRepoAdded are names that tasks wait for, and that this clone does not have.
	NeedsAgent     Need = "no_agent"
	NeedsToolAdded Need = "no_tool"
	NeedsRepoAdded Need = "no_repo"
	// NeedsRepo is a repository in which no task can be given a work tree.
	NeedsRepo Need = "repo_stopped"
	// NeedsPoller is a tool job whose tool is here, and which another clone polls.
	NeedsPoller Need = "polled_elsewhere"
	// NeedsResuming and NeedsQuota are about an agent, or about a clone's agents together.
	NeedsResuming Need = "paused"
	NeedsQuota    Need = "resting"
)

// Attention is one thing that needs a person. The zero value is nothing.
type Attention struct {
	Kind    Need   `json:"kind"`
	Message string `json:"message"`
	Remedy  Remedy `json:"remedy,omitzero"`
}

// Worded returns the entry with its remedy at the end of its message.
func (a Attention) Worded(wording Wording) Attention {
	return Attention{Kind: a.Kind, Message: wording.Advise(a.Message, a.Remedy)}
}

// dismissable reports whether any act of a person on the task, a comment too, ends the entry.
func (a Attention) dismissable() bool {
	return a.Kind == NeedsPermission || a.Kind == NeedsRenewal || a.Kind == NeedsHindsight
}

// Attention says what the task's own state asks of a person. Questions that
// have fallen due, canceled blockers and bad files depend on more than the
// task, and are found by the inbox query.
func (t Task) Attention() Attention {
	m := t.Marks
	switch {
	case t.Archived:
		return Attention{}
	case t.stopped():
		return Attention{Kind: NeedsBrake, Message: t.Reason}
	case m.Status == InReview && t.Type == Approval:
		return Attention{Kind: NeedsApproval, Message: paragraphs("approve or reject it"+t.skips(), t.Trouble.Message)}
	case m.WaitsToLand() && !t.InRepo():
		return Attention{Kind: NeedsLanding, Message: lostRepo}
	case m.Status == InReview && m.HasWork():
		return Attention{Kind: NeedsReview, Message: paragraphs("approve or reject its change to "+t.WorkIn+t.skips(), t.Trouble.Message), Remedy: cmp.Or(t.Trouble.Remedy, t.Remedy(ByDiff, "shows it"))}
	case m.Status == InReview:
		return Attention{Kind: NeedsReview, Message: paragraphs("approve or reject the result"+t.skips(), t.Trouble.Message), Remedy: t.Trouble.Remedy}
	case m.Status == Blocked && m.Fails > 0:
		return Attention{Kind: NeedsFix, Message: t.Reason}
	case m.Status == Blocked:
		return Attention{Kind: NeedsUnblocking, Message: cmp.Or(t.Reason, "no reason was given")}
	case m.Status == Todo && t.Unhandled && (t.Trouble.Kind == NeedsFix || t.Trouble.Kind == NeedsRerun):
		return Attention{Kind: t.Trouble.Kind, Message: t.Trouble.Message + "; its tool's output is kept", Remedy: t.Remedy(ByReopening, "delivers it")}
	case m.Status == Todo && len(t.Foreign) > 0:
		return Attention{Kind: NeedsOwnKey, Message: t.foreignKeys()}
	case m.Status != Todo || t.Trouble.Kind != "":
		return t.Trouble
	case m.Fails > 0:
		return Attention{Kind: NeedsFix, Message: "its last run failed"}
	}
	if _, ok := t.Due(); ok || t.Running {
		return Attention{}
	}
	if m.Spent.IsZero() && t.Former == nil {
		return Attention{Kind: NeedsSchedule, Message: t.spentBecause(), Remedy: t.Remedy(ByRunning, "starts it now")}
	}
	return Attention{Kind: NeedsRerun, Message: t.spentBecause(), Remedy: t.Remedy(ByReopening, "starts it again")}
}

// skips is what waiting for a decision costs a recurring task.
func (t Task) skips() string {
	if !t.When.Recurring() {
		return ""
	}
	return "; it recurs, and skips its occurrences until you do"
}
