package web

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// The actions of the inbox's forms that are another with something added.
const (
	// actionAnswer is done with a message, which it requires.
	actionAnswer task.Action = "answer"
	// actionDismiss is a comment, which needs no text.
	actionDismiss task.Action = "dismiss"
	// actionUnblock removes the blockers that the form lists.
	actionUnblock task.Action = "unblock"
)

// act makes an event happen to a task, or moves it to a status.
func act(r *request) error {
	b, status, action := r.server.board, r.PostForm.Get("status"), task.Action(r.PostForm.Get("action"))
	asked := api.Request{ID: r.PathValue("id"), Message: r.message(), Version: r.PostForm.Get("version")}
	decisions := []task.Action{task.ActionApprove, task.ActionReject, task.ActionDone, actionAnswer, actionUnblock}
	do := map[task.Action]func(context.Context, api.Request) (api.Changed, error){
		task.ActionApprove: b.Approve, task.ActionReject: b.Reject, task.ActionDone: b.Done, actionAnswer: b.Done,
		task.ActionComment: b.Comment, task.ActionReopen: b.Reopen, task.ActionCancel: b.Cancel, actionDismiss: b.Comment,
		actionUnblock: func(ctx context.Context, asked api.Request) (api.Changed, error) {
			return b.Update(ctx, api.Edit{Request: asked, Remove: map[task.Key][]string{"blocked_by": strings.Split(r.PostForm.Get("blockers"), ",")}})
		},
	}[action]
	if action == actionDismiss {
		asked.Message = cmp.Or(strings.TrimSpace(asked.Message), "Seen.")
	}

	was, _ := r.view.Get(asked.ID) // if there is none, the operation says so
	t, err := operate(r, func(ctx context.Context) (api.Changed, error) {
		switch {
		case asked.Version == "" && (status != "" || slices.Contains(decisions, action)):
			return api.Changed{}, task.Invalid("the form has no version; a decision must say which version of the task was shown")
		case action == actionAnswer && strings.TrimSpace(asked.Message) == "":
			return api.Changed{}, task.Invalid("the answer is blank")
		case status != "" && action == "":
			return b.Update(ctx, api.Edit{Request: asked, Status: status})
		case status == "" && do != nil:
			return do(ctx, asked)
		}
		return api.Changed{}, task.Invalid("give either a status or an action: approve, reject, done, answer, comment, dismiss, unblock, reopen or cancel")
	})
	if err != nil {
		r.refuse(err)
		if taskPage(r) != nil {
			return r.render("error", http.StatusText(r.status), nil)
		}
		return nil
	}

	wanted, _ := taskfile.ParseStatus(status)
	if status != "" && wanted != t.Status {
		if verdict, err := b.Why(r.Context(), api.Ref{ID: string(t.ID)}); err == nil {
			t.Warnings = append(t.Warnings, verdict.String())
		}
	}
	back, err := url.Parse(r.Referer())
	if err != nil || back.Host == "" {
		back = &url.URL{Path: "/tasks/" + string(t.ID)}
	}
	r.conclude(back, deed(action, was, t.Status), t.Stored)
	return nil
}

// deed tells a person what they have done to a task that was `was`. No action is a move.
func deed(action task.Action, was task.Task, now task.Status) string {
	title := "“" + task.OneLine(was.Title, 60) + "”"
	switch {
	case action == task.ActionComment:
		return "Comment added."
	case action == actionDismiss:
		return "Dismissed " + title + "."
	case action == actionUnblock:
		return title + " no longer waits for what was canceled."
	case action == actionAnswer:
		return "Answered " + title + "."
	case action == "" && was.Marks.Status == task.InReview && (now == task.Done || now == task.InProgress && was.Marks.HasWork()):
		action = task.ActionApprove
	case action == "" && was.When.Recurring() && now == task.Backlog:
		return "Paused " + title + "."
	case action == "" && was.When.Recurring() && was.Marks.Status == task.Backlog && now == task.Todo:
		return "Resumed " + title + "."
	case action == "" && now == task.Canceled:
		action = task.ActionCancel
	case action == "":
		return fmt.Sprintf("Moved %s to %s.", title, words(now))
	}
	return decided(action, was.Spec) + " " + title + "."
}

// decided names what an action does to a task, as a notice's first words. It is "" for one that decides nothing.
func decided(action task.Action, s task.Spec) string {
	switch {
	case action == task.ActionReject && s.Type != task.Approval:
		return "Sent back"
	case action == task.ActionDone && s.Type == task.HumanInput:
		return "Answered"
	}
	return map[task.Action]string{
		task.ActionApprove: "Approved", task.ActionReject: "Rejected", task.ActionDone: "Finished", task.ActionReopen: "Reopened",
		task.ActionCancel: "Canceled", task.ActionDrop: "Canceled with its plan", task.ActionShelve: "Put in the backlog",
		"expire": "Expired", "edit": "Changed in its file",
	}[action]
}
