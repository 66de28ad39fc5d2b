package web

import (
	"slices"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// shownWorked is how many finished tasks, and how many failed ones, the digest lists.
const shownWorked = 15

type nowData struct {
	api.Now
	Visit        visit
	Done, Failed excerpt[api.Worked]
	// Resumable says that resuming all would end a pause.
	Resumable bool
}

// keptDigest saves a page that refreshes itself from reading history again. It is never changed.
type keptDigest struct {
	api.Digest
	tip string
	end api.Cursor
}

// digestSince gives what has happened, newest first.
func (r *request) digestSince(since time.Time) (api.Digest, error) {
	// Read before the digest, so that what happens in between outdates it.
	end, err := r.view.FeedEnd()
	if err != nil {
		return api.Digest{}, err
	}
	tip, kept := r.view.Tip.String(), r.server.digest.Load()
	if kept != nil && kept.tip == tip && kept.end == end && kept.Since.Equal(since) {
		return kept.Digest, nil
	}
	d, err := r.view.Lately(r.Context(), since)
	if err != nil {
		return api.Digest{}, err
	}
	slices.Reverse(d.Done)
	slices.Reverse(d.Failed)
	r.server.digest.Store(&keptDigest{d, tip, end})
	return d, nil
}

func nowPage(r *request) error {
	d := nowData{Visit: r.visit()}
	var err error
	d.Now, err = r.view.Present(r.Context())
	if err != nil {
		return err
	}
	d.Digest, err = r.digestSince(d.Visit.Since)
	if err != nil {
		return err
	}
	limit := r.limit(shownWorked)
	d.Done, d.Failed = excerptOf(d.Digest.Done, limit), excerptOf(d.Digest.Failed, limit)
	d.Resumable = d.Paused != "" || slices.ContainsFunc(d.Agents, func(a api.AgentNow) bool { return a.State == string(task.NeedsResuming) })
	r.remember(d.Visit)
	return r.render("now", "Now", d)
}
