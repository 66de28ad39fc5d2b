package mcp

import (
	"errors"
	"slices"

	"taskboard/cmd/api"
	"taskboard/scan/advice"
	"taskboard/store/task"
)

// inTools words a remedy for a caller that has tools instead of a command
// line. A command that only a person can give is named, to be passed on.
func inTools(r task.Remedy) string {
	switch r.Means {
	case task.WithForce, task.ByInbox:
		return ""
	case task.ByAskingWhy:
		return "task_show"
	case task.ByListing:
		return "task_list"
	case task.ByListingAll:
		return "task_list with `all`"
	case task.ByClaiming:
		return "task_claim"
	case task.ByFinishing:
		return "task_done"
	case task.ByReopening, task.ByRestarting:
		return "task_comment with `reopen`"
	case task.ByRunning, task.BySyncing, task.ByDeciding, task.ByOverriding, task.ByResuming:
		return "a person's " + advice.Shell(r)
	case task.WithMessage:
		return "give it as `message`"
	case task.WithLaterExpiry:
		return "give it a later `expires` first"
	case task.WithApproval:
		return "set `require_approval`, then finish it"
	case task.WithSchedule:
		return "set when.kind and when.value"
	case task.WithZone:
		return "set when.tz, such as " + r.Value
	}
	return advice.Shell(r)
}

// conflict is a conflict with what to do next.
type conflict struct {
	error
	next string
}

func (c conflict) Unwrap() error { return c.error }

func explain(err error) api.Error {
	code, _ := api.CodeOf(err)
	remedy := task.RemedyOf(err)
	message := task.Wording(inTools).Advise(prefix(err.Error(), maxResult/10), remedy)
	refused, isConflict := errors.AsType[conflict](err)
	switch {
	case isConflict:
		message += ". " + refused.next
	case code == api.NotFound && remedy.Means == "":
		message += ". task_list shows what is on the board."
	case code == api.Failed:
		message += ". If it fails again, ask a person to run `taskboard doctor`."
	}
	return api.Error{Code: code, Message: message}
}

// next says what to do after a conflict, by the state that the task is in.
func (c call) next(tool string) string {
	const final = "Trying again will not help: say what you need with task_comment, or take other work with task_claim."
	t, err := c.board.Show(c.ctx, api.Ref{ID: c.text("id")})
	if err != nil || t.ForPerson {
		return final
	}
	me, _ := c.board.Me(c.ctx)
	claiming := tool == "task_claim"
	passing := []string{"blockers", "not_due", "market_closed", "missed", "running"}
	switch {
	case t.Wait == nil:
	case claiming && t.Claim != nil && t.Claim.Holder == me.Name:
		return "You hold it already: task_show with part=brief gives its brief again, and task_done ends it."
	case claiming && slices.Contains(passing, t.Wait.Code), tool == "task_done" && t.Wait.Code == "blockers":
		return "That will pass: try again later, and meanwhile take other work with task_claim."
	}
	return final
}
