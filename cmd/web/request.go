package web

import (
	"bytes"
	"errors"
	"net/http"
	"path/filepath"
	"time"

	"taskboard/cmd/api"
	"taskboard/cmd/httpapi"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// mostForm leaves room for a whole task file with every byte percent-encoded.
const mostForm = 4 * taskfile.MaxSize

// request is one request being answered. Templates see it as the function page.
type request struct {
	*http.Request
	server *Server
	w      http.ResponseWriter
	view   api.View
	status int
	// forecast is made for the first task that has a schedule.
	forecast *api.Forecast

	Revision int
	Notices  []notice
	Inbox    []api.InboxStub
}

func (s *Server) handler(answer func(*request) error) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, in *http.Request) {
		r := &request{Request: in, server: s, w: w, status: http.StatusOK}
		// Read before the board is, so that a page never claims to be newer than it is.
		r.Revision, _ = s.feed.current()
		err := r.begin()
		if err == nil {
			err = s.board.Read(r.Context(), func(v api.View) error {
				if err := r.see(v); err != nil {
					return err
				}
				return answer(r)
			})
		}
		if err == nil || r.Context().Err() != nil {
			return
		}
		r.refuse(err)
		if r.render("error", http.StatusText(r.status), nil) != nil {
			http.Error(w, err.Error(), r.status)
		}
	})
}

func (r *request) begin() error {
	r.Body = http.MaxBytesReader(r.w, r.Body, mostForm)
	if err := r.ParseForm(); err != nil {
		if _, large := errors.AsType[*http.MaxBytesError](err); large {
			r.status = http.StatusRequestEntityTooLarge
			return task.Invalid("the text is larger than a task's limit of 1 MiB; keep it in a file, and name that")
		}
		return task.Invalid("cannot read the request: %v", err)
	}
	r.Notices = r.server.notices.take(r.Form.Get("notice"))
	return nil
}

func (r *request) see(v api.View) (err error) {
	r.view, r.forecast = v, nil
	r.Inbox, err = v.InboxStubs()
	return err
}

// refuse makes the page that is rendered next carry an error.
func (r *request) refuse(err error) {
	if r.status == http.StatusOK {
		r.status = httpapi.Status(err)
	}
	if httpapi.Status(err) == http.StatusInternalServerError {
		r.server.board.Logger().Warn("the web board cannot answer", "path", r.URL.Path, "cause", err)
	}
	r.Notices = append(r.Notices, notice{toneError, api.ErrorOf(err, inForms).Message})
}

// render writes nothing if it fails.
func (r *request) render(name, title string, data any) error {
	page, err := r.server.pages[name].Clone()
	if err != nil {
		return err
	}
	var out bytes.Buffer
	err = page.Funcs(map[string]any{"page": func() *request { return r }}).Execute(&out, struct {
		Name, Title string
		Data        any
	}{name, title, data})
	if err != nil {
		return err
	}
	r.w.Header().Set("Content-Type", "text/html; charset=utf-8")
	r.w.WriteHeader(r.status)
	_, _ = out.WriteTo(r.w)
	return nil
}

// Actor is who acts through the page.
func (r *request) Actor() string { return r.server.actor }

// Workspace is the name of the folder that holds the board.
func (r *request) Workspace() string { return filepath.Base(filepath.Dir(r.server.board.Dir())) }

// Zone is the board's time zone, in which all times are shown.
func (r *request) Zone() *time.Location { return r.view.Policy.Zone }

// Link is this page's address with one parameter changed, on its first page.
func (r *request) Link(key, value string) string {
	query := r.URL.Query()
	query.Del("notice")
	query.Del("page")
	query.Del(key)
	if value != "" {
		query.Set(key, value)
	}
	return local(r.URL.Path, query)
}
