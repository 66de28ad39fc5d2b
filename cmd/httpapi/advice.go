package httpapi

import (
	"taskboard/scan/advice"
	"taskboard/store/task"
)

// inRequests words a remedy for a client of the API. What no route does is named by its command.
func inRequests(r task.Remedy) string {
	get := func(path string) string { return "GET " + prefix + path }
	post := func(action string) string { return "POST " + prefix + "/tasks/" + string(r.Task) + "/" + action }
	switch r.Means {
	case task.ByAskingWhy:
		return get("/tasks/" + string(r.Task) + "/why")
	case task.ByDiff:
		return get("/tasks/" + string(r.Task) + "/diff")
	case task.ByListing:
		return get("/tasks")
	case task.ByListingAll:
		return get("/tasks?all=true")
	case task.ByInbox:
		return "see " + get("/inbox")
	case task.ByClaiming:
		return post("claim")
	case task.ByRunning:
		return post("run")
	case task.ByReopening:
		return post("reopen")
	case task.ByRestarting:
		return post("reopen") + " or " + post("run")
	case task.ByDeciding:
		return post("approve") + " or " + post("reject")
	case task.ByFinishing:
		return post("done")
	case task.ByOverriding:
		return post("done") + " with `force`"
	case task.BySyncing:
		return "POST " + prefix + "/sync"
	case task.ByResuming:
		return "POST " + prefix + "/resume"
	case task.ByUnblocking:
		return "reopen that, or let this go on by naming " + r.Value + " in `remove.blocked_by`"
	case task.WithForce:
		return "`force` overrides that, on record"
	case task.WithMessage:
		return "give it as `message`"
	case task.WithLaterExpiry:
		return "give it a later `set.expires` first"
	case task.WithApproval:
		return "give it `set.require_approval`, then finish it"
	case task.WithSchedule:
		return "give `when.kind` and `when.value`"
	case task.WithZone:
		return "give `when.tz`, such as " + r.Value
	}
	return advice.Shell(r)
}
