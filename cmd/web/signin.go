package web

import (
	"encoding/hex"
	"html/template"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"sync"
)

// Browsers send a cookie to every port of its host. So it is set under a host
// name that the board has to itself, or else is good from one device only.

const (
	// arrived marks the link once it has led home, which a proxy that rewrites Host would hide.
	arrived = "arrived"
	// anyDevice stands for the device in a cookie that only the board is sent.
	anyDevice = ""
	// signInPath takes the door's form.
	signInPath = "/sign-in"
	// signedInFor is the longest that browsers keep a cookie, and awaitedFor how long the door remembers a decision. Both are in seconds.
	signedInFor = 400 * 24 * 60 * 60
	awaitedFor  = 60 * 60
)

// doorPage is all that is shown before signing in.
var doorPage = sync.OnceValue(func() *template.Template { return template.Must(template.ParseFS(files, "templates/door.html")) })

type door struct {
	// Onward is the link under the board's own name.
	Onward string
	// Typed is what a refused form held.
	Typed url.Values
	// To is the page to show after signing in.
	To string
	// Wrong says that what was pasted is not the token.
	Wrong bool
}

func (d door) show(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = doorPage().Execute(w, d)
}

// pass is the value of a device's cookie, from which the token cannot be learnt.
func (g gate) pass(device string) string {
	return hex.EncodeToString(sign([]byte(g.token), []byte(device)))
}

func (g gate) signedIn(r *http.Request) bool {
	return slices.ContainsFunc(r.CookiesNamed(g.cookie), func(c *http.Cookie) bool {
		return same(c.Value, g.pass(anyDevice)) || same(c.Value, g.pass(hostOf(r.RemoteAddr)))
	})
}

func isLoopback(host string) bool {
	return host == "localhost" || strings.HasSuffix(host, ".localhost") || net.ParseIP(host).IsLoopback()
}

func fromThisMachine(r *http.Request) bool {
	peer := hostOf(r.RemoteAddr)
	own, known := r.Context().Value(http.LocalAddrContextKey).(net.Addr)
	return isLoopback(peer) || known && peer == hostOf(own.String())
}

// home gives the origin that is the board's alone for this browser, or nil if it is another device and has none.
func (g gate) home(r *http.Request) *url.URL {
	home := url.URL{Scheme: "http", Host: r.Host}
	if g.public != nil {
		home = *g.public
	}
	switch {
	case isLoopback(hostOf(home.Host)), g.public == nil && fromThisMachine(r):
		home.Host = strings.TrimSuffix(net.JoinHostPort(g.ownName, home.Port()), ":")
	case g.public == nil:
		return nil
	}
	return &home
}

// signIn answers whoever has shown the token: it leads the browser home, there exchanges the token for a cookie, and goes on to a page.
func (g gate) signIn(w http.ResponseWriter, r *http.Request, to *url.URL) {
	query, home := withoutToken(to.Query()), g.home(r)
	cookie := &http.Cookie{Name: g.cookie, Path: "/", MaxAge: signedInFor, HttpOnly: true, SameSite: http.SameSiteLaxMode}
	switch {
	case home == nil:
		cookie.Value = g.pass(hostOf(r.RemoteAddr))
	case strings.EqualFold(home.Host, r.Host), r.URL.Query().Has(arrived), r.Header.Get("Origin") == home.String():
		cookie.Value, cookie.Secure = g.pass(anyDevice), home.Scheme == "https"
	default:
		query.Set("token", g.token)
		query.Set(arrived, "1")
		leadTo(w, r, home.String()+local(to.Path, query))
		return
	}
	http.SetCookie(w, cookie)
	if len(r.CookiesNamed(g.awaitedCookie())) > 0 {
		http.SetCookie(w, &http.Cookie{Name: g.awaitedCookie(), Path: "/", MaxAge: -1})
	}
	http.Redirect(w, r, local(to.Path, query), http.StatusSeeOther)
}

func withoutToken(query url.Values) url.Values {
	query.Del("token")
	query.Del(arrived)
	return query
}

// signInByForm takes the link, or the token alone.
func (g gate) signInByForm(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, mostForm)
	to, err := url.Parse(r.PostFormValue("to"))
	if err != nil {
		to = &url.URL{}
	}
	pasted := strings.TrimSpace(r.PostFormValue("token"))
	if !same(pasted[strings.LastIndex(pasted, "=")+1:], g.token) {
		w.Header().Set("WWW-Authenticate", "Bearer")
		door{To: local(to.Path, to.Query()), Wrong: true}.show(w, http.StatusUnauthorized)
		return
	}
	g.signIn(w, r, to)
}

func (g gate) awaitedCookie() string { return g.cookie + "-task" }

// await remembers the decision that a notification led to, for a device that goes on to open the link. Under
// 127.0.0.1 it does not, since other servers would be sent the cookie; there the form leads to the decision.
func (g gate) await(w http.ResponseWriter, r *http.Request) {
	id, home := r.URL.Query().Get("task"), g.home(r)
	shared := home != nil && isLoopback(hostOf(home.Host)) && !strings.EqualFold(home.Host, r.Host)
	if r.URL.Path != "/inbox" || id == "" || shared {
		return
	}
	http.SetCookie(w, &http.Cookie{Name: g.awaitedCookie(), Value: url.QueryEscape(id), Path: "/", MaxAge: awaitedFor, HttpOnly: true, SameSite: http.SameSiteLaxMode})
}

// destination is the page that a link with the token names or, if it names none, the decision that this device awaits.
func (g gate) destination(r *http.Request) *url.URL {
	awaited, err := r.Cookie(g.awaitedCookie())
	if err != nil || r.URL.Path != "/" {
		return r.URL
	}
	id, _ := url.QueryUnescape(awaited.Value)
	return &url.URL{Path: "/inbox", RawQuery: url.Values{"task": {id}}.Encode()}
}

// leadTo gives a browser a page, whose script remembers the way, and any other client a redirect.
func leadTo(w http.ResponseWriter, r *http.Request, link string) {
	if r.Header.Get("Sec-Fetch-Mode") != "navigate" {
		http.Redirect(w, r, link, http.StatusSeeOther)
		return
	}
	w.Header().Set("Refresh", "0; url="+link)
	door{Onward: link}.show(w, http.StatusOK)
}

// turnAway answers a request that is not signed in, and gives back the text of its form.
func (g gate) turnAway(w http.ResponseWriter, r *http.Request) {
	g.await(w, r)
	r.Body = http.MaxBytesReader(w, r.Body, mostForm)
	_ = r.ParseForm()
	maps.DeleteFunc(r.PostForm, func(name string, values []string) bool {
		return name == "version" || strings.HasPrefix(name, "was.") || slices.Contains([]string{"", "false"}, values[len(values)-1])
	})
	w.Header().Set("WWW-Authenticate", "Bearer")
	door{Typed: r.PostForm, To: local(r.URL.Path, withoutToken(r.URL.Query()))}.show(w, http.StatusUnauthorized)
}
