package web

import (
	"taskboard/scan/advice"
	"taskboard/store/task"
)

// inForms words a remedy for someone who has forms. What no form does is named by its command.
func inForms(r task.Remedy) string {
	switch r.Means {
	case task.ByAskingWhy:
		return "its page"
	case task.ByListing, task.ByListingAll:
		return "the board"
	case task.ByInbox:
		return "see the inbox"
	case task.ByDiff:
		return "See the change, on its page,"
	case task.ByClaiming:
		return "moving it to In progress"
	case task.ByReopening, task.ByRestarting:
		return "Reopen"
	case task.ByDeciding:
		return "Approve or Reject"
	case task.ByFinishing:
		return "moving it to Done"
	case task.ByUnblocking:
		return "reopen that, or take " + r.Value + " out of Blocked by in this task's editor"
	case task.ByDroppingBlocker:
		return "take that task out of Blocked by in this task's editor"
	case task.ByResuming:
		return "Resume, on the Now page,"
	case task.ByAssigning:
		return "Assignee, in its editor,"
	case task.ByAnswering:
		return "Answer, in the inbox,"
	case task.ByAnyone:
		return "give it one in its editor, or move it to In progress to do it yourself"
	case task.ByRegistering:
		return "choose another assignee in its editor, add the agent with `taskboard agent add`, or leave the task to a puller or another clone"
	case task.ByInstalling:
		return "install its program, then press Resume on the Now page"
	case task.ByMoreRuns, task.ByMoreDollars, task.ByMoreTokens:
		return "`taskboard agent add`"
	case task.WithForce:
		return "to end that claim, move it to Todo"
	case task.WithMessage:
		return "type it as the message"
	case task.WithLaterExpiry:
		return "give it a later expiry in its editor first"
	case task.WithApproval:
		return "turn that on in its editor, then finish it"
	case task.WithSchedule:
		return "choose at, every or cron"
	case task.WithZone:
		return "give one such as " + r.Value
	}
	return advice.Shell(r)
}

// advised is an inbox entry's message with its remedy.
func advised(a task.Attention) string { return task.Wording(inForms).Advise(a.Message, a.Remedy) }
