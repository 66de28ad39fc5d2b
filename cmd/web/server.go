// Package web is the board in a browser: pages rendered on the server, and
// forms that become operations of the board. It only translates. It has no
// rules about tasks, and knows nothing of flags or of how agents are started.
package web

import (
	"context"
	"embed"
	"errors"
	"fmt"
	"html/template"
	"log/slog"
	"net"
	"net/http"
	"sync"
	"sync/atomic"
	"time"

	"taskboard/cmd/api"
	"taskboard/cmd/httpapi"
	"taskboard/store/task"
)

//go:embed templates static
var files embed.FS

// grace is how long answers that are under way may take once the server stops.
const grace = 250 * time.Millisecond

// Server serves one board to whoever has its link.
type Server struct {
	board *api.Board
	// actor is the caller's name, for display.
	actor     string
	listeners []net.Listener
	gate      gate
	// token reads the token as it is now, and unlink is called when the server stops.
	token   func() (string, error)
	unlink  func() error
	pages   map[string]*template.Template
	feed    feed
	notices noticeboard
	intake  intake
	digest  atomic.Pointer[keptDigest]
	// operating is held for reading by each operation, so that Serve can outlast them.
	operating sync.RWMutex
}

// Listen binds an address. All that is done through the server is done as the board's caller.
// With newToken it replaces the token, but only once it has the address.
func Listen(ctx context.Context, b *api.Board, addr Address, newToken bool) (*Server, error) {
	host, port, err := splitAddress(addr.Listen)
	if err != nil {
		return nil, err
	}
	public, err := parsePublic(addr.Public)
	if err != nil {
		return nil, err
	}
	name, err := ownName(b.Home("web-host"))
	if err != nil {
		return nil, err
	}
	actor, err := b.Me(ctx)
	if err != nil {
		return nil, err
	}
	s := &Server{board: b.Worded(inForms), actor: actor.Name, intake: intake{made: map[string][]time.Time{}}}
	s.pages, err = parsePages()
	if err != nil {
		return nil, err
	}
	s.listeners, err = listen(host, port)
	if err != nil {
		return nil, fmt.Errorf("cannot serve the web board: %w; `--web 0` picks a free port", err)
	}
	token, err := s.loadToken(ctx, b, newToken)
	if err != nil {
		closeAll(s.listeners)
		return nil, err
	}
	s.gate = newGate(host, s.listeners[0].Addr().(*net.TCPAddr), token, name, public)
	s.unlink, err = b.LinkTo(ctx, s.gate.origin())
	if err != nil {
		closeAll(s.listeners)
		return nil, fmt.Errorf("cannot keep the web board's address: %w", err)
	}
	// Links outlast the server, unless its port was picked for this start alone.
	if public != nil || port != "0" {
		s.unlink = func() error { return nil }
	}
	if s.gate.exposed {
		b.Logger().Warn("the web board can be reached from other machines, without encryption; whoever has or overhears its link acts as you", "address", addr.Listen)
	}
	return s, nil
}

// loadToken sets s.token, and gives what that reads now.
func (s *Server) loadToken(ctx context.Context, b *api.Board, replace bool) (_ string, err error) {
	if replace {
		if err := b.NewWebToken(ctx); err != nil {
			return "", err
		}
	}
	s.token, err = b.WebToken(ctx)
	if err != nil {
		return "", err
	}
	return s.token()
}

// URL is the link that signs a device in. It holds the token.
func (s *Server) URL() string { return s.gate.origin() + "/?token=" + s.gate.token }

// Serve answers requests until ctx ends. When it returns, no operation is under way.
func (s *Server) Serve(ctx context.Context) error {
	defer closeAll(s.listeners)
	defer func() { _ = s.unlink() }()
	changes, err := s.board.Changes(ctx)
	if err != nil {
		return fmt.Errorf("cannot watch the board for the web page: %w", err)
	}
	go s.feed.follow(ctx, s.board, changes)

	server := &http.Server{
		Handler:           s.withAPI(ctx, s.withTriggers(s.guard(s.routes()))),
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		MaxHeaderBytes: 64 << 10,
		ErrorLog:       slog.NewLogLogger(s.board.Logger().Handler(), slog.LevelWarn),
	}
	defer context.AfterFunc(ctx, func() { closeAll(s.listeners) })()
	ended := make(chan error, len(s.listeners))
	for _, listener := range s.listeners {
		go func() { ended <- server.Serve(listener) }()
	}
	err = <-ended

	// Shutdown alone would wait for connections that a browser opened in advance.
	soon, cancel := context.WithTimeout(context.WithoutCancel(ctx), grace)
	defer cancel()
	_ = server.Shutdown(soon)
	_ = server.Close()
	s.operating.Lock()
	if errors.Is(err, net.ErrClosed) {
		return nil
	}
	return err
}

func (s *Server) routes() http.Handler {
	mux := http.NewServeMux()
	for pattern, answer := range map[string]func(*request) error{
		"GET /{$}":               boardPage,
		"GET /now":               nowPage,
		"POST /now":              steerAgents,
		"GET /plans":             plansPage,
		"POST /tasks/{id}/start": start,
		"GET /inbox":             inboxPage,
		"POST /inbox/resume":     resumeFromInbox,
		"GET /graph":             graphPage,
		"GET /schedule":          schedulePage,
		"GET /runs":              runsPage,
		"GET /runs/{id}":         runPage,
		"POST /runs/{id}":        steer,
		"GET /tasks/{id}/diff":   diffPage,
		"GET /new":               editorPage,
		"POST /new":              save,
		"GET /tasks/{id}":        taskPage,
		"POST /tasks/{id}":       act,
		"GET /tasks/{id}/edit":   editorPage,
		"POST /tasks/{id}/edit":  save,
		"GET /":                  func(r *request) error { return task.NotFound("there is no page %s", r.URL.Path) },
	} {
		mux.Handle(pattern, s.handler(answer))
	}
	mux.HandleFunc("GET /runs/{id}/news", s.runNews)
	mux.HandleFunc("GET /events", s.revisions)
	mux.Handle("GET /static/{file}", http.FileServerFS(files))
	return mux
}

// withAPI leads the API's requests past the gate. They need the bearer token, so Host and cookies count for nothing.
func (s *Server) withAPI(serving context.Context, pages http.Handler) http.Handler {
	programs := httpapi.Server{
		Board: s.board, Operating: &s.operating,
		IsToken: func(given string) bool {
			token, err := s.token()
			return err == nil && same(given, token)
		},
		NextChange: func() <-chan struct{} {
			_, over := s.feed.current()
			return over
		},
	}.Handler(serving)
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if httpapi.Owns(r.URL.Path) {
			programs.ServeHTTP(w, r)
			return
		}
		pages.ServeHTTP(w, r)
	})
}
