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
	NeedsSync       Need = "sync"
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

// Attention says what the task's own state asks of a person. Questions that
// have fallen due, canceled blockers and bad files depend on more than the
// task, and are found by the inbox query.
func (t Task) Attention() Attention {
	m := t.Marks
	switch {
	case t.Archived:
		return Attention{}
	case t.braked():
		return Attention{Kind: NeedsBrake, Message: t.Reason}
	case m.Status == InReview && t.Type == Approval:
		return Attention{Kind: NeedsApproval, Message: "approve or reject it"}
	case m.Status == InReview:
		return Attention{Kind: NeedsReview, Message: trimJoin("approve or reject the result", t.Trouble.Message), Remedy: t.Trouble.Remedy}
	case m.Status == Blocked && m.Fails > 0:
		return Attention{Kind: NeedsFix, Message: t.Reason}
	case m.Status == Blocked:
		return Attention{Kind: NeedsUnblocking, Message: cmp.Or(t.Reason, "no reason was given")}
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
