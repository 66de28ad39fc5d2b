package web

import (
	"context"
	"net/http"
	"net/url"

	"taskboard/cmd/api"
	"taskboard/store/taskfile"
)

// operate runs an operation to its end, even if the browser leaves or the server stops, and looks at the board again.
func operate[R any](r *request, operation func(context.Context) (R, error)) (none R, _ error) {
	if !r.server.operating.TryRLock() {
		return none, http.ErrServerClosed
	}
	defer r.server.operating.RUnlock()
	result, err := operation(context.WithoutCancel(r.Context()))
	// What is stored must not be reported as failed, so the older view has to do if there is no newer one.
	_ = r.server.board.Read(r.Context(), r.see)
	return result, err
}

// conclude sends the browser to a page that says what came of an operation.
func (r *request) conclude(to *url.URL, said string, o api.Stored) {
	notices := []notice{{toneDone, said}}
	if o.Pending {
		notices = append(notices, notice{toneWarning, capitalized(o.PendingNote())})
	}
	for _, warning := range o.Warnings {
		notices = append(notices, notice{toneWarning, warning})
	}
	query := to.Query()
	query.Set("notice", r.server.notices.post(notices))
	http.Redirect(r.w, r.Request, local(to.Path, query), http.StatusSeeOther)
}

// message gives the text of the form's field of that name.
func (r *request) message() string { return taskfile.Text([]byte(r.PostForm.Get("message"))) }
