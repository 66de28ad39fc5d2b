package web

import (
	"context"
	"net/url"
	"slices"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/schedule"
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

// Elapsed is how long a run has been going on.
func (d nowData) Elapsed(run api.LiveRun) string {
	return schedule.FormatDuration(d.At.Sub(run.Started))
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
	limit := shownWorked
	if r.Form.Get("all") != "" {
		limit = 0
	}
	d.Done, d.Failed = excerptOf(d.Digest.Done, limit), excerptOf(d.Digest.Failed, limit)
	d.Resumable = d.Paused != "" || slices.ContainsFunc(d.Agents, func(a api.AgentNow) bool { return a.State == string(task.NeedsResuming) })
	r.remember(d.Visit)
	return r.render("now", "Now", d)
}

// steerAgents pauses or resumes an agent or all of them, or begins the digest afresh.
func steerAgents(r *request) error {
	var who api.Resuming
	subject := "All agents are"
	if r.PostForm.Has("agent") {
		who.Agent = new(r.PostForm.Get("agent"))
		subject = *who.Agent + " is"
	}
	var said string
	_, err := r.operate(func(ctx context.Context) (none api.Changed, _ error) {
		switch r.PostForm.Get("action") {
		case "pause":
			paused, err := r.server.board.Pause(ctx, api.Pausing{Resuming: who})
			said = subject + " paused."
			if len(paused.Running) > 0 {
				said += " What is running goes on to its end."
			}
			return none, err
		case "resume":
			resumed, err := r.server.board.Resume(ctx, who)
			said = subject + " resumed."
			if len(resumed.Warnings) > 0 {
				said += " The list of agents says what still holds work back."
			}
			return none, err
		case "seen":
			r.remember(visit{Since: r.shownAt()})
			said = "Marked as seen."
			return none, nil
		}
		return none, task.Invalid("give an action: pause, resume or seen")
	})
	if err != nil {
		r.refuse(err)
		return nowPage(r)
	}
	r.conclude(&url.URL{Path: "/now"}, said, api.Stored{})
	return nil
}
