package web

import (
	"context"
	"net/url"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// steerAgents pauses or resumes an agent or all of them, or begins the digest afresh.
func steerAgents(r *request) error {
	said, err := operate(r, func(ctx context.Context) (string, error) {
		who, subject := api.Resuming{}, "All agents are"
		if r.PostForm.Has("agent") {
			who.Agent = new(r.PostForm.Get("agent"))
			subject = *who.Agent + " is"
		}
		switch r.PostForm.Get("action") {
		case "pause":
			paused, err := r.server.board.Pause(ctx, api.Pausing{Resuming: who})
			if len(paused.Running) > 0 {
				return subject + " paused. What is running goes on to its end.", err
			}
			return subject + " paused.", err
		case "resume":
			resumed, err := r.server.board.Resume(ctx, who)
			if len(resumed.Warnings) > 0 {
				return subject + " resumed. The list of agents says what still holds work back.", err
			}
			return subject + " resumed.", err
		case "seen":
			r.remember(visit{Since: r.shownAt()})
			return "Marked as seen.", nil
		}
		return "", task.Invalid("give an action: pause, resume or seen")
	})
	if err != nil {
		r.refuse(err)
		return nowPage(r)
	}
	r.conclude(&url.URL{Path: "/now"}, said, api.Stored{})
	return nil
}

// resumeFromInbox ends the pause or the rest that an entry tells of. The inbox lists no agents, so it gets the warnings.
func resumeFromInbox(r *request) error {
	who, said := api.Resuming{}, "Resumed this clone and its agents."
	agent := r.PostForm.Get("agent")
	if agent != "" {
		who.Agent, said = &agent, "Resumed "+agent+"."
	}
	resumed, err := operate(r, func(ctx context.Context) (api.Paused, error) { return r.server.board.Resume(ctx, who) })
	if err != nil {
		return err
	}
	r.conclude(&url.URL{Path: "/inbox"}, said, api.Stored{Warnings: resumed.Warnings})
	return nil
}
