package web

import (
	"cmp"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"os"
	"path"
	"slices"
	"strconv"
	"strings"

	"taskboard/cmd/httpapi"
)

const contentPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'"

// gate decides which requests reach the board.
type gate struct {
	token string
	// cookie is named after the port, because browsers share cookies among the ports of a host.
	cookie string
	// ownName is the board's secret host name under .localhost.
	ownName string
	// public is the origin that a proxy gives the board, or nil.
	public *url.URL
	// authority is the host and port of the link.
	authority string
	// exposed says that the address is not loopback.
	exposed bool
	// names are the host names that the server answers to, in lower case.
	names []string
}

func newGate(host string, bound *net.TCPAddr, token, ownName string, public *url.URL) gate {
	port := strconv.Itoa(bound.Port)
	g := gate{
		token: token, cookie: "taskboard-" + port, ownName: ownName, public: public,
		exposed: !bound.IP.IsLoopback(), names: []string{"localhost", ownName, strings.ToLower(host)},
	}
	if public != nil {
		g.names = append(g.names, public.Hostname())
		// The port behind a proxy may change without signing anyone out.
		g.cookie = "taskboard-" + cmp.Or(public.Port(), public.Scheme)
	}
	if machine, err := os.Hostname(); err == nil && g.exposed {
		g.names = append(g.names, strings.ToLower(machine))
	}
	if bound.IP.IsUnspecified() {
		host = "127.0.0.1"
	}
	g.authority = net.JoinHostPort(host, port)
	return g
}

// origin is where links to the board lead.
func (g gate) origin() string {
	if g.public != nil {
		return g.public.String()
	}
	return "http://" + g.authority
}

// answersTo keeps out a site that has pointed its own name at this address.
// Any port passes, so that a tunnel may change it.
func (g gate) answersTo(authority string) bool {
	host := hostOf(authority)
	ip := net.ParseIP(host)
	return slices.Contains(g.names, host) || ip.IsLoopback() || ip != nil && g.exposed
}

func hostOf(authority string) string { return strings.ToLower((&url.URL{Host: authority}).Hostname()) }

// foreign reports whether another site's page made the request, unless it only followed a link.
func (g gate) foreign(r *http.Request) bool {
	own := []string{"", "http://" + r.Host}
	if g.public != nil {
		own = append(own, g.home(r).String())
	}
	if !slices.Contains(own, r.Header.Get("Origin")) {
		return true
	}
	site := r.Header.Get("Sec-Fetch-Site")
	followed := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Mode") == "navigate"
	return (site == "cross-site" || site == "same-site") && !followed
}

func same(given, secret string) bool {
	return subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (g gate) admits(r *http.Request) bool {
	// The page that turns a browser away needs these, and they hold nothing of the board.
	if r.Method == http.MethodGet && slices.Contains([]string{"/static/door.js", "/static/door.css", "/static/base.css", "/static/icon.svg"}, r.URL.Path) {
		return true
	}
	return same(httpapi.Bearer(r.Header), g.token) || g.signedIn(r)
}

// currentGate reads the token anew, so that a new one ends the old in every server of the clone.
func (s *Server) currentGate() (g gate, err error) {
	g = s.gate
	g.token, err = s.token()
	return g, err
}

func (s *Server) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		g, err := s.currentGate()
		if err != nil {
			http.Error(w, "The board cannot read its token. Start `taskboard serve` again, which says why.", http.StatusInternalServerError)
			return
		}
		g.guard(next).ServeHTTP(w, r)
	})
}

// stillAdmits is for a request that may outlast the token with which it came in.
func (s *Server) stillAdmits(r *http.Request) bool {
	g, err := s.currentGate()
	return err == nil && g.admits(r)
}

func (g gate) guard(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		h := w.Header()
		h.Set("Content-Security-Policy", contentPolicy)
		h.Set("X-Content-Type-Options", "nosniff")
		h.Set("Referrer-Policy", "same-origin")
		h.Set("Cross-Origin-Opener-Policy", "same-origin")
		h.Set("Cross-Origin-Resource-Policy", "same-origin")
		h.Set("Cache-Control", "no-store")
		// Otherwise nginx holds a stream of events back until its buffer is full.
		h.Set("X-Accel-Buffering", "no")

		switch {
		case !g.answersTo(r.Host):
			http.Error(w, "This board does not answer to that host name. Open the link that `taskboard serve --web` printed; behind a proxy, give `--web-url`.", http.StatusForbidden)
		case g.foreign(r):
			http.Error(w, "This board takes requests from its own pages only.", http.StatusForbidden)
		case r.Method == http.MethodGet && same(r.URL.Query().Get("token"), g.token):
			g.signIn(w, r, g.destination(r))
		case r.Method == http.MethodPost && r.URL.Path == signInPath:
			g.signInByForm(w, r)
		case !g.admits(r):
			g.turnAway(w, r)
		default:
			next.ServeHTTP(w, r)
		}
	})
}

// local gives an address on this server, whatever the path holds.
func local(to string, query url.Values) string {
	return (&url.URL{Path: path.Clean("/" + to), RawQuery: query.Encode()}).String()
}
