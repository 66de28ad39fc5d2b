package web

import (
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

// act makes an event happen to a task, or moves it to a status.
func act(r *request) error {
	b, status, action := r.server.board.Worded(inForms), r.PostForm.Get("status"), task.Action(r.PostForm.Get("action"))
	asked := api.Request{ID: r.PathValue("id"), Message: taskfile.Text([]byte(r.PostForm.Get("message"))), Version: r.PostForm.Get("version")}
	decisions := []task.Action{task.ActionApprove, task.ActionReject, task.ActionDone}
	do := map[task.Action]func(context.Context, api.Request) (api.Changed, error){
		task.ActionApprove: b.Approve, task.ActionReject: b.Reject, task.ActionDone: b.Done,
		task.ActionComment: b.Comment, task.ActionReopen: b.Reopen, task.ActionCancel: b.Cancel,
	}[action]

	t, err := r.operate(func(ctx context.Context) (api.Changed, error) {
		switch {
		case asked.Version == "" && (status != "" || slices.Contains(decisions, action)):
			return api.Changed{}, task.Invalid("the form has no version; a decision must say which version of the task was shown")
		case status != "" && action == "":
			return b.Update(ctx, api.Edit{Request: asked, Status: status})
		case status == "" && do != nil:
			return do(ctx, asked)
		}
		return api.Changed{}, task.Invalid("give either a status or an action: approve, reject, done, comment, reopen or cancel")
	})
	if err != nil {
		r.refuse(err)
		if taskPage(r) != nil {
			return r.render("error", http.StatusText(r.status), nil)
		}
		return nil
	}

	said := fmt.Sprintf("“%s” is %s.", task.OneLine(t.Title, 60), strings.ToLower(words(t.Status)))
	if action == task.ActionComment {
		said = "Comment added."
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
	r.conclude(back, said, t.Stored)
	return nil
}
