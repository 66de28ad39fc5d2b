package web

import (
	"context"
	"net/http"

	"taskboard/cmd/httpapi"
)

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
