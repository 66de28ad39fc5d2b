package web

import (
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

type runData struct {
	api.RunReport
	Blocks []*block
	// First and Last number the events at the ends of the stretch. AtEnd says that the transcript's end was asked for.
	First, Last int64
	AtEnd       bool
	// Draft is a message that was refused.
	Draft string
}

// Troubled reports whether the run ended, and not well.
func (d runData) Troubled() bool {
	return d.Run.Outcome != task.Running && d.Run.Outcome != task.Succeeded
}

// Next numbers the event after the stretch.
func (d runData) Next() int64 { return d.Last + 1 }

func runPage(r *request) error {
	from, err := eventNumber(r.Form, "from")
	if err != nil {
		return err
	}
	before, err := eventNumber(r.Form, "before")
	if err != nil {
		return err
	}
	report, err := r.view.RunReport(r.Context(), task.RunID(r.PathValue("id")), api.Stretch{From: from, Before: before})
	if err != nil {
		return err
	}
	d := runData{RunReport: report, Blocks: blocksOf(report.Events, r.Stamp), AtEnd: from == 0 && before == 0, Draft: r.PostForm.Get("message")}
	if len(d.Events) > 0 {
		d.First, d.Last = d.Events[0].Seq, d.Events[len(d.Events)-1].Seq
	}
	return r.render("run", fmt.Sprintf("Run %s of %s", d.Run.ID, d.Task.ID), d)
}

// eventNumber reads a parameter that names an event of a transcript. It is 0 if there is none.
func eventNumber(form url.Values, key string) (int64, error) {
	if form.Get(key) == "" {
		return 0, nil
	}
	n, err := strconv.ParseInt(form.Get(key), 10, 64)
	if err != nil || n < 1 {
		return 0, task.Invalid("%s must be the number of an event, from 1", key)
	}
	return n, nil
}

// runNews tells a page whether a run has come to an event yet, which costs far less than the page.
func (s *Server) runNews(w http.ResponseWriter, r *http.Request) {
	from, err := eventNumber(r.URL.Query(), "from")
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	t, err := s.board.Transcript(r.Context(), api.TranscriptPosition{ID: r.PathValue("id"), After: max(from-1, 0)})
	// If there is an error, the page says which.
	if err == nil && len(t.Events) == 0 {
		w.WriteHeader(http.StatusNoContent)
	}
}

// steer stops or interrupts the run that the address names, and no other.
func steer(r *request) error {
	run, err := r.view.Receipt(r.Context(), task.RunID(r.PathValue("id")))
	if err != nil {
		return err
	}
	asked := api.Request{ID: string(run.Task), Run: run.ID, Message: r.message()}
	var said string
	t, err := operate(r, func(ctx context.Context) (api.Changed, error) {
		switch r.PostForm.Get("action") {
		case "stop":
			said = "You stopped the run."
			return r.server.board.Stop(ctx, asked)
		case "interrupt":
			said = "Your message is on the task, for its next run."
			return r.server.board.Interrupt(ctx, asked)
		}
		return api.Changed{}, task.Invalid("give an action: stop or interrupt")
	})
	if err != nil {
		r.refuse(err)
		return runPage(r)
	}
	r.conclude(&url.URL{Path: "/runs/" + string(run.ID)}, said, t.Stored)
	return nil
}
