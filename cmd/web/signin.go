package web

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"html/template"
	"maps"
	"net"
	"net/http"
	"net/url"
	"slices"
	"strings"
)

// Browsers send a cookie to every port of its host. So it is set under a host
// name that the board has to itself, or else is good from one device only.

const (
	// arrived marks the link once it has led home, which a proxy that rewrites Host would hide.
	arrived = "arrived"
	// anyDevice stands for the device in a cookie that only the board is sent.
	anyDevice = ""
)

// doorPage is all that is shown before signing in.
var doorPage = template.Must(template.ParseFS(files, "templates/door.html"))

type door struct {
	// Onward is the link under the board's own name.
	Onward string
	// Typed is what a refused form held.
	Typed url.Values
}

func (d door) show(w http.ResponseWriter, status int) {
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.WriteHeader(status)
	_ = doorPage.Execute(w, d)
}

// pass is the value of a device's cookie, from which the token cannot be learnt.
func (g gate) pass(device string) string {
	mac := hmac.New(sha256.New, []byte(g.token))
	mac.Write([]byte(device))
	return hex.EncodeToString(mac.Sum(nil))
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

// signIn answers the link: it leads the browser home, and there exchanges the token for a cookie.
func (g gate) signIn(w http.ResponseWriter, r *http.Request) {
	query, home := r.URL.Query(), g.home(r)
	cookie := &http.Cookie{Name: g.cookie, Path: "/", HttpOnly: true, SameSite: http.SameSiteLaxMode}
	switch {
	case home == nil:
		cookie.Value = g.pass(hostOf(r.RemoteAddr))
	case strings.EqualFold(home.Host, r.Host), query.Has(arrived):
		cookie.Value, cookie.Secure = g.pass(anyDevice), home.Scheme == "https"
	default:
		query.Set(arrived, "1")
		leadTo(w, r, home.String()+local(r.URL.Path, query))
		return
	}
	http.SetCookie(w, cookie)
	query.Del("token")
	query.Del(arrived)
	http.Redirect(w, r, local(r.URL.Path, query), http.StatusSeeOther)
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
func turnAway(w http.ResponseWriter, r *http.Request) {
	r.Body = http.MaxBytesReader(w, r.Body, mostForm)
	_ = r.ParseForm()
	maps.DeleteFunc(r.PostForm, func(name string, values []string) bool {
		return name == "version" || strings.HasPrefix(name, "was.") || slices.Contains([]string{"", "false"}, values[len(values)-1])
	})
	w.Header().Set("WWW-Authenticate", "Bearer")
	door{Typed: r.PostForm}.show(w, http.StatusUnauthorized)
}
