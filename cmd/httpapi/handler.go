// Package httpapi is the board for programs: the methods of api.Board as JSON over HTTP, their
// OpenAPI description, the stream of events and the metrics. It only translates. It knows no
// pages, cookies or listeners.
package httpapi

import (
	"context"
	"encoding/json"
	"errors"
	"net/http"
	"net/url"
	"strings"
	"sync"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

const (
	prefix      = "/api/v1"
	metricsPath = "/metrics"
	// unauthorized is the code of a request without the token.
	unauthorized api.Code = "unauthorized"
)

// Owns reports whether a path is the API's.
func Owns(path string) bool { return strings.HasPrefix(path, "/api/") || path == metricsPath }

// Server is what the API needs from whoever listens.
type Server struct {
	Board *api.Board
	// IsToken reports whether a bearer token is the board's.
	IsToken func(string) bool
	// NextChange gives a channel that is closed once the feed of events has grown, and now and then when it has not.
	NextChange func() <-chan struct{}
	// Operating is held for reading by each request that changes something. Once it is locked, none begins.
	Operating *sync.RWMutex
}

// Handler answers the paths that the API owns. What waits for agents is interrupted when serving ends.
func (s Server) Handler(serving context.Context) http.Handler {
	mux := http.NewServeMux()
	verbs := map[string][]string{}
	handle := func(verb, path string, answer func(http.ResponseWriter, *http.Request) error) {
		verbs[path] = append(verbs[path], verb)
		mux.HandleFunc(verb+" "+path, func(w http.ResponseWriter, r *http.Request) {
			if err := answer(w, r); err != nil {
				s.refuse(w, r, err)
			}
		})
	}
	for _, route := range routes() {
		handle(route.verb, prefix+route.path, func(w http.ResponseWriter, r *http.Request) error { return s.answer(serving, route, w, r) })
	}
	description := sync.OnceValue(describe)
	handle(http.MethodGet, prefix+"/openapi.json", func(w http.ResponseWriter, _ *http.Request) error { return send(w, http.StatusOK, description()) })
	handle(http.MethodGet, prefix+"/events", s.stream)
	handle(http.MethodGet, metricsPath, s.metrics)
	for path, allowed := range verbs {
		mux.HandleFunc(path, func(w http.ResponseWriter, r *http.Request) {
			w.Header().Set("Allow", strings.Join(allowed, ", "))
			fail(w, http.StatusMethodNotAllowed, api.Error{Code: api.Invalid, Message: r.URL.Path + " takes " + strings.Join(allowed, " or ")})
		})
	}
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		s.refuse(w, r, task.NotFound("there is no route %s; %s/openapi.json lists them", r.URL.Path, prefix))
	})
	return s.guard(mux)
}

// guard admits the bearer token alone. A browser never adds that by itself, so no other site can act through one.
func (s Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		if !s.admits(r) {
			w.Header().Set("WWW-Authenticate", "Bearer")
			fail(w, http.StatusUnauthorized, api.Error{Code: unauthorized,
				Message: "send `Authorization: Bearer TOKEN`, with the token in the link that `taskboard serve --web` prints"})
			return
		}
		next.ServeHTTP(w, r)
	})
}

func (s Server) admits(r *http.Request) bool { return s.IsToken(Bearer(r.Header)) }

// Bearer gives a request's bearer token, or "".
func Bearer(h http.Header) string {
	scheme, token, _ := strings.Cut(h.Get("Authorization"), " ")
	if !strings.EqualFold(scheme, "Bearer") {
		return ""
	}
	return token
}

func (s Server) answer(serving context.Context, route route, w http.ResponseWriter, r *http.Request) error {
	query, err := url.ParseQuery(r.URL.RawQuery)
	if err != nil {
		return task.Invalid("cannot read the parameters: %v", err)
	}
	name, err := takeActor(query)
	if err != nil {
		return err
	}
	r.Body = http.MaxBytesReader(w, r.Body, mostBody)
	in, err := route.input(r, query)
	if err != nil {
		return err
	}
	out, err := s.call(serving, route, r, s.Board.Named(name, inRequests), in)
	if err != nil {
		synced, _ := out.(api.Synced)
		return warned{err, synced.Warnings}
	}
	return send(w, http.StatusOK, out)
}

// call lets a change go on even if its client leaves: a run that is cut short is paid for all the same.
func (s Server) call(serving context.Context, route route, r *http.Request, b *api.Board, in any) (any, error) {
	if route.verb == http.MethodGet {
		return route.call(b, r.Context(), in)
	}
	if !s.Operating.TryRLock() {
		return nil, http.ErrServerClosed
	}
	defer s.Operating.RUnlock()
	if route.waits {
		return route.call(b, serving, in)
	}
	return route.call(b, context.WithoutCancel(serving), in)
}

// failure is the answer to a request that failed.
type failure struct {
	Error api.Error `json:"error"`
	// Warnings tell what a sync decided before it failed. The next will not tell that again.
	Warnings []string `json:"warnings,omitempty"`
}

// warned is an error with warnings beside it.
type warned struct {
	error
	warnings []string
}

func (w warned) Unwrap() error { return w.error }

// Status gives the HTTP status that goes with an error.
func Status(err error) int {
	code, _ := api.CodeOf(err)
	switch {
	case errors.Is(err, http.ErrServerClosed):
		return http.StatusServiceUnavailable
	case code == api.Invalid:
		return http.StatusBadRequest
	case code == api.Conflict:
		return http.StatusConflict
	case code == api.NotFound:
		return http.StatusNotFound
	}
	return http.StatusInternalServerError
}

func (s Server) refuse(w http.ResponseWriter, r *http.Request, err error) {
	status, problem := Status(err), api.ErrorOf(err, inRequests)
	if errors.Is(err, errTooLarge) {
		status, problem.Code = http.StatusRequestEntityTooLarge, api.Invalid
	}
	if status == http.StatusInternalServerError && r.Context().Err() == nil {
		s.Board.Logger().Warn("the API cannot answer", "path", r.URL.Path, "cause", err)
	}
	beside, _ := errors.AsType[warned](err)
	fail(w, status, problem, beside.warnings...)
}

func fail(w http.ResponseWriter, status int, problem api.Error, warnings ...string) {
	_ = send(w, status, failure{problem, warnings})
}

// send writes nothing if it fails.
func send(w http.ResponseWriter, status int, value any) error {
	data, err := json.Marshal(value)
	if err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = w.Write(append(data, '\n'))
	return nil
}
