package task

import (
	"slices"
	"strings"
)

// Imported is the reason of a task that was open on the board it came from, and rests in backlog here.
const Imported = "imported, and held until a person releases it"

// withheld refuses an agent a task that only a person can release. It is nil for any other.
func (t Task) withheld() error {
	switch {
	case t.stopped():
		return Conflict("%s was stopped by a brake, and only a person can release it", t.ID)
	case t.Marks.Status == Backlog && t.Reason == Imported:
		return Conflict("%s was imported, and only a person can release it", t.ID)
	}
	return nil
}

// GuardStatus refuses a change of status that only a person may make.
func GuardStatus(t Task, to Status, people []string) error {
	withdrawn := to == Canceled && t.Type == Approval
	switch {
	case t.Marks.Status == InReview && !withdrawn:
		return Conflict("%s is under review, and only a person can decide on it", t.ID)
	case t.hasFollowUp():
		return t.followedUp()
	case t.withheld() != nil:
		return t.withheld()
	case to == Todo && t.IsFollowUp() && !t.Marks.Spent.IsZero():
		return Conflict("%s has had the one run that was approved; ask for a new approval", t.ID)
	case t.ForPerson(people) && (to == Done || to == InProgress):
		return Conflict("%s waits for a person; an agent cannot answer for them", t.ID)
	case t.RequireApproval && to == Done:
		return Conflict("%s requires approval", t.ID).WithRemedy(t.Remedy(ByFinishing, "hands it in, and a person approves it"))
	}
	return nil
}

// GuardSpec refuses a change of definition that only a person may make.
func GuardSpec(t Task, to Spec, people []string) error {
	switch {
	case len(t.Diff(to)) == 0:
	case t.Marks.Status == InReview:
		return Conflict("%s is under review, and an agent cannot change it; comment on it, or cancel the request and make a new one", t.ID)
	case t.stopped() && to.When != t.When:
		return t.withheld()
	case to.MaxAttempts > t.MaxAttempts && !t.Marks.Spent.IsZero():
		return Conflict("%s has been started, and an agent cannot raise its max_attempts; ask a person", t.ID)
	case to.MaxAttempts == 0 && t.MaxAttempts > 0 && !t.Marks.Spent.IsZero():
		// The policy's number would hold then, and may be higher.
		return Conflict("%s has been started, and an agent cannot remove its max_attempts; ask a person", t.ID)
	case t.RequireApproval && !to.RequireApproval:
		return Conflict("an agent cannot drop require_approval from %s; ask a person", t.ID)
	case t.Verify != "" && (to.Verify != t.Verify || to.Acceptance != t.Acceptance):
		return Conflict("%s is checked by verify %s, and an agent cannot change that or its acceptance criteria; ask a person", t.ID, t.Verify)
	case t.WorkIn != "" && (to.WorkIn != t.WorkIn || to.Type != t.Type):
		return Conflict("%s must pass the tests of %s, and an agent cannot change its work_in or its type; ask a person", t.ID, t.WorkIn)
	case t.Marks.Work.Approved && len(t.Rewording(to)) > 0:
		return Conflict("%s waits to land as it was approved, and an agent cannot change it; comment on it", t.ID)
	case t.ForPerson(people) && !to.ForPerson(people), t.Type == Approval && to.Type != Approval:
		return Conflict("%s waits for a person, and an agent cannot take it from them", t.ID)
	case t.IsFollowUp() && len(t.Rewording(to)) > 0:
		return Conflict("%s holds a request as it was approved, and an agent cannot change it; ask for a new approval", t.ID)
	case slices.Contains(t.Diff(to), "steps"):
		return Conflict("an agent cannot change the steps of %s; hand in a new plan, or ask a person", t.ID)
	case to.Parent != t.Parent && strings.HasPrefix(string(t.ID), string(t.Parent)+"."):
		return Conflict("%s is part of %s, and an agent cannot take it out; ask a person", t.ID, t.Parent)
	}
	return nil
}
