package web

import (
	"net/url"
	"strings"
	"time"

	"taskboard/store/task"
)

// lead is a link to where an entry is looked into or mended.
type lead struct{ Label, To string }

// offer is what can be done about an entry that is no decision. Ctrl+Enter
// only ever comments or dismisses: the others start a run or close the task.
type offer struct {
	Leads                                    []lead
	Dismiss, Reopen, Unblock, Cancel, Resume bool
}

// Form reports whether anything is to be done to the task itself.
func (o offer) Form() bool { return o.Dismiss || o.Reopen || o.Unblock || o.Cancel }

// Offer gives the actions that the entry's kind calls for.
func (e entry) Offer(now time.Time) offer {
	t := e.Task
	page := taskURL(t.ID)
	var run, diff []lead
	if e.Run != "" {
		run = []lead{{"See the run", "/runs/" + url.PathEscape(string(e.Run))}}
	}
	if t.Marks.HasWork() {
		diff = []lead{{"See the change", page + "/diff"}}
	}
	edit := func(label string) []lead { return []lead{{label, page + "/edit"}} }
	renewable := t.Expires.IsZero() || now.Before(t.Expires)

	switch e.Kind {
	case task.NeedsApproval, task.NeedsAnswer, task.NeedsFile:
		return offer{}
	case task.NeedsReview:
		return offer{Leads: append(diff, run...)}
	case task.NeedsUnblocking, task.NeedsFix, task.NeedsRerun:
		return offer{Leads: run, Reopen: true, Cancel: true}
	case task.NeedsBrake:
		if t.ID == "" {
			return offer{Leads: []lead{{"See what it spent", "/runs?agent=" + url.QueryEscape(strings.TrimPrefix(t.Title, "@"))}}}
		}
		return offer{Leads: run, Reopen: true, Cancel: true}
	case task.NeedsPermission:
		return offer{Leads: run, Dismiss: true, Reopen: true}
	case task.NeedsRenewal:
		if renewable {
			return offer{Dismiss: true, Reopen: true}
		}
		return offer{Leads: edit("Give it more time"), Dismiss: true}
	case task.NeedsHindsight:
		if t.Then != "" {
			run = []lead{{"See what was done", taskURL(task.FollowUp(t.ID))}}
		}
		return offer{Leads: run, Dismiss: true}
	case task.NeedsBlocker:
		return offer{Leads: []lead{{"See its blockers", "/graph?task=" + url.QueryEscape(string(t.ID))}}, Unblock: true, Cancel: true}
	case task.NeedsSchedule:
		return offer{Leads: edit("Give it a new time"), Reopen: e.Remedy.Means == task.ByReopening, Cancel: true}
	case task.NeedsAgent:
		return offer{Leads: edit("Assign it"), Cancel: true}
	case task.NeedsToolAdded, task.NeedsRepoAdded:
		return offer{Leads: edit("Correct the name"), Cancel: true}
	case task.NeedsTool, task.NeedsPoller:
		return offer{Leads: edit("Edit the job"), Cancel: true}
	case task.NeedsLanding:
		if !t.InRepo() {
			diff = edit("Name its repository")
		}
		return offer{Leads: diff, Cancel: true}
	case task.NeedsRoom:
		return offer{Leads: []lead{{"See its copies", "/?parent=" + url.QueryEscape(string(t.ID))}}}
	case task.NeedsResuming, task.NeedsQuota:
		return offer{Resume: e.Remedy.Means == task.ByResuming}
	case task.NeedsTarget:
		return offer{Leads: []lead{{"Make a task to mend it", "/new"}, {"See what waits", "/now"}}}
	case task.NeedsRepo, task.NeedsSync:
		return offer{Leads: []lead{{"See what waits", "/now"}}}
	case task.NeedsOwnKey:
		// Only a commit mends the file, as it does a quarantined one.
	}
	return offer{}
}

// Cause is the entry's message. A remedy that is one of its buttons is named as that.
func (e entry) Cause() string {
	return task.Wording(func(r task.Remedy) string {
		switch r.Means {
		case task.ByResuming:
			return "Resume"
		case task.ByUnblocking, task.ByRunning, task.ByDiff:
			return ""
		}
		return inForms(r)
	}).Advise(e.Message, e.Remedy)
}

// Offer is entry.Offer by the board's clock.
func (r *request) Offer(e entry) offer { return e.Offer(r.view.Facts.Now) }
