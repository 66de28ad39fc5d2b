package web

import (
	"context"
	"net/http"
	"net/url"

	"taskboard/cmd/api"
)

// operate runs an operation to its end, even if the browser leaves or the server stops, and looks at the board again.
func (r *request) operate(operation func(context.Context) (api.Changed, error)) (api.Changed, error) {
	if !r.server.operating.TryRLock() {
		return api.Changed{}, http.ErrServerClosed
	}
	defer r.server.operating.RUnlock()
	t, err := operation(context.WithoutCancel(r.Context()))
	// What is stored must not be reported as failed, so the older view has to do if there is no newer one.
	_ = r.server.board.Read(r.Context(), r.see)
	return t, err
}

// conclude sends the browser to a page that says what came of an operation.
func (r *request) conclude(to *url.URL, said string, o api.Stored) {
	notices := []notice{{toneDone, said}}
	if o.Pending {
		notices = append(notices, notice{toneWarning, "Saved; the commit is pending, and the next write or tick makes it: " + o.PendingReason})
	}
	for _, warning := range o.Warnings {
		notices = append(notices, notice{toneWarning, warning})
	}
	query := to.Query()
	query.Set("notice", r.server.notices.post(notices))
	http.Redirect(r.w, r.Request, local(to.Path, query), http.StatusSeeOther)
}
