package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"

	"taskboard/cmd/api"
)

// operate runs an operation to its end, even if the browser leaves or the server stops, and looks at the board again.
func (r *request) operate(operation func(context.Context) (api.Outcome, error)) (api.Outcome, error) {
	if !r.server.operating.TryRLock() {
		return api.Outcome{}, http.ErrServerClosed
	}
	defer r.server.operating.RUnlock()
	ctx := context.WithoutCancel(r.Context())
	var o api.Outcome
	try := func() (err error) {
		o, err = operation(ctx)
		return err
	}
	err := r.server.board.Recover(ctx, try(), try)
	// What is stored must not be reported as failed, so the older view has to do if there is no newer one.
	_ = r.look()
	return o, err
}

// conclude sends the browser to a page that says what came of an operation.
func (r *request) conclude(to *url.URL, said string, o api.Outcome) {
	notices := []notice{{toneDone, said}}
	if o.Pending != nil {
		notices = append(notices, notice{toneWarning, fmt.Sprintf("Saved; the commit is pending, and the next write or tick makes it: %v", o.Pending)})
	}
	for _, warning := range o.Warnings {
		notices = append(notices, notice{toneWarning, warning})
	}
	query := to.Query()
	query.Set("notice", r.server.notices.post(notices))
	http.Redirect(r.w, r.Request, local(to.Path, query), http.StatusSeeOther)
}
