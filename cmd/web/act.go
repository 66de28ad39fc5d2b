package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"taskboard/cmd/api"
	"taskboard/scan"
	"taskboard/store/board"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// act makes an event happen to a task, or moves it to a status.
func act(r *request) error {
	b, caller, ref := r.server.board, r.server.caller, r.PathValue("id")
	status, action := r.PostForm.Get("status"), task.Action(r.PostForm.Get("action"))
	event := task.Event{Action: action, Text: taskfile.Text([]byte(r.PostForm.Get("message"))), Version: r.PostForm.Get("version")}
	decisions := []task.Action{task.ActionApprove, task.ActionReject, task.ActionDone}

	o, err := r.operate(func(ctx context.Context) (api.Outcome, error) {
		switch {
		case event.Version == "" && (status != "" || slices.Contains(decisions, action)):
			return api.Outcome{}, task.Invalid("the form has no version; a decision must say which version of the task was shown")
		case status != "" && action == "":
			return b.Update(ctx, caller, ref, board.Edit{Status: status, Event: event})
		case status == "" && slices.Contains(append(decisions, task.ActionComment, task.ActionReopen, task.ActionCancel), action):
			return b.Do(ctx, caller, ref, event)
		}
		return api.Outcome{}, task.Invalid("give either a status or an action: approve, reject, done, comment, reopen or cancel")
	})
	if err != nil {
		r.refuse(err)
		if taskPage(r) != nil {
			return r.render("error", http.StatusText(r.status), nil)
		}
		return nil
	}

	said := fmt.Sprintf("“%s” is %s.", task.OneLine(o.Task.Title, 60), strings.ToLower(words(o.Task.Status())))
	if action == task.ActionComment {
		said = "Comment added."
	}
	if asked, _ := taskfile.ParseStatus(status); status != "" && asked != o.Task.Status() {
		if verdict, err := scan.Why(r.Context(), b.Clone, r.view, o.Task); err == nil {
			o.Warnings = append(o.Warnings, verdict.String())
		}
	}
	back, err := url.Parse(r.Referer())
	if err != nil || back.Host == "" {
		back = &url.URL{Path: "/tasks/" + string(o.Task.ID)}
	}
	r.conclude(back, said, o)
	return nil
}
