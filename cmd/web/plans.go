package web

import (
	"context"
	"crypto/rand"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

const (
	planRows    = 25
	shownClosed = 5
	shownOthers = 10
)

// planList is one of the lists on the page of plans.
type planList struct {
	Name, Title string
	api.List[api.Outline]
}

// More is the number left out.
func (l planList) More() int { return l.Total - len(l.Tasks) }

// plansPage shows the start of each list, or one of them page by page.
func plansPage(r *request) error {
	d := struct {
		Lists []planList
		Only  string
		Pager pager
	}{Only: r.Form.Get("show")}
	for _, list := range []planList{{Name: "open", Title: "Open plans"}, {Name: "templates", Title: "Templates"}, {Name: "closed", Title: "Closed plans"}} {
		paging := api.Paging{Limit: planRows}
		switch {
		case d.Only == list.Name:
			paging.Offset = r.offset(planRows)
		case d.Only != "":
			continue
		case list.Name == "closed":
			paging.Limit = shownClosed
		}
		var err error
		if list.Name == "templates" {
			list.List, err = r.view.Templates(r.Context(), paging)
		} else {
			list.List, err = r.view.Plans(r.Context(), list.Name == "closed", paging)
		}
		if err != nil {
			return err
		}
		d.Lists = append(d.Lists, list)
	}
	if len(d.Lists) == 0 {
		return task.Invalid("show must be open, templates or closed")
	}
	if d.Only != "" {
		d.Pager = r.pager(planRows, d.Lists[0].Total)
	}
	return r.render("plans", "Plans", d)
}

// StartKey is what makes a Start button's form count once, however often it is sent.
func (r *request) StartKey() string { return rand.Text() }

// start makes a copy of a template or a plan, and leads to it.
func start(r *request) error {
	source, err := r.view.Get(r.PathValue("id"))
	if err != nil {
		return err
	}
	key := r.PostForm.Get("key")
	if key == "" {
		return task.Invalid("the form has no key, by which a start that is sent twice counts once")
	}
	started, err := operate(r, func(ctx context.Context) (api.Changed, error) {
		return r.server.board.Create(ctx, api.Edit{From: string(source.ID), Key: "web " + string(source.ID) + " " + key})
	})
	if err != nil {
		return err
	}
	r.conclude(&url.URL{Path: "/tasks/" + string(started.ID)}, fmt.Sprintf("Started a copy of “%s”.", task.OneLine(source.Title, 60)), started.Stored)
	return nil
}

// planData is what a plan or a template adds to a task's page.
type planData struct {
	api.Outline
	// Rows are its steps. One that has not been made has no status.
	Rows []api.Row
	// Others are its other children, the highest id first: a recurring plan's copies, or follow-ups.
	Others excerpt[api.Row]
}

// Plan gives that, or nil for any other task.
func (r *request) Plan(t task.Task) (*planData, error) {
	if t.Type != task.Plan && t.Marks.Status != task.Backlog {
		return nil, nil
	}
	outlines, err := r.view.Outlines(r.Context(), t)
	if err != nil {
		return nil, err
	}
	d := &planData{Outline: outlines[0]}
	if t.Type != task.Plan {
		return d, nil
	}
	var others []api.Row
	d.Rows, others, err = r.view.Steps(t)
	slices.SortFunc(others, func(a, b api.Row) int { return strings.Compare(string(b.ID), string(a.ID)) })
	d.Others = excerptOf(others, shownOthers)
	return d, err
}
