package web

import (
	"taskboard/scan/advice"
	"taskboard/store/task"
)

// inForms words a remedy for someone who has forms. What no form does is named by its command.
func inForms(r task.Remedy) string {
	switch r.Means {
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
