package web

import (
	"fmt"
	"net/http"
	"time"
)

const (
	visitCookie = "taskboard-visit"
	// visitGap is how long the page must stay closed for a visit to end.
	visitGap = 10 * time.Minute
	// longestAbsence bounds the history that is read for one page.
	longestAbsence = 7 * 24 * time.Hour
	firstDigest    = 12 * time.Hour
)

// visit says from when a browser is told what has happened. Reloading the page does not move that.
type visit struct {
	Since time.Time
	// Guessed says that Since is not when the page was last seen: it never was, or that is too long ago.
	Guessed bool
}

// visit reads the cookie, which holds a visit and when the page was last served.
func (r *request) visit() visit {
	now := r.view.Facts.Now
	first := visit{now.Add(-firstDigest), true}
	cookie, err := r.Cookie(visitCookie)
	if err != nil {
		return first
	}
	var since, served int64
	var guessed bool
	if _, err := fmt.Sscanf(cookie.Value, "%d:%d:%t", &since, &served, &guessed); err != nil || max(since, served) > now.Unix() {
		return first
	}
	v := visit{time.Unix(since, 0), guessed}
	if now.Sub(time.Unix(served, 0)) > visitGap {
		v = visit{Since: time.Unix(served, 0)}
	}
	if now.Sub(v.Since) > longestAbsence {
		// A whole hour, so that the next refresh asks for the same digest.
		return visit{now.Add(time.Hour - longestAbsence).Truncate(time.Hour), true}
	}
	return v
}

func (r *request) remember(v visit) {
	http.SetCookie(r.w, &http.Cookie{
		Name: visitCookie, Value: fmt.Sprintf("%d:%d:%t", v.Since.Unix(), r.view.Facts.Now.Unix(), v.Guessed),
		Path: "/now", MaxAge: 365 * 24 * 60 * 60, HttpOnly: true, SameSite: http.SameSiteLaxMode,
	})
}

// shownAt is when the page that sent a form was made. What has happened since then has not been seen.
func (r *request) shownAt() time.Time {
	at, err := time.Parse(time.RFC3339, r.PostForm.Get("at"))
	if err != nil {
		return r.view.Facts.Now
	}
	return at
}
