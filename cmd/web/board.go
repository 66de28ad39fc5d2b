package web

import (
	"slices"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

const (
	// columnCards is how many cards a column shows among the others, and pageCards how many alone.
	columnCards = 30
	pageCards   = 120
	// mostChoices is how many assignees or labels a menu offers.
	mostChoices = 200
)

type column struct {
	Status task.Status
	Cards  []task.Task
	Total  int
}

// More is the number of cards left out.
func (c column) More() int { return c.Total - len(c.Cards) }

func boardPage(r *request) error {
	var page struct {
		Columns           []column
		Total             int
		Filtered          bool
		Assignees, Labels []string
		// Pager is set when one status is shown alone.
		Pager *pager
	}
	filter, err := r.view.Resolve(r.Context(), r.filter())
	if err != nil {
		return err
	}
	statuses, alone := task.Statuses(), r.Form.Get("status")
	filter.Limit = columnCards
	if alone != "" {
		status, err := taskfile.ParseStatus(alone)
		if err != nil {
			return err
		}
		statuses, filter.Limit, filter.Offset = []task.Status{status}, pageCards, r.offset(pageCards)
	}
	columns, err := r.view.Columns(statuses, filter)
	if err != nil {
		return err
	}
	for _, c := range columns {
		page.Columns, page.Total = append(page.Columns, column{c.Status, c.Tasks, c.Total}), page.Total+c.Total
	}
	if alone != "" {
		page.Pager = new(r.pager(pageCards, page.Total))
	} else if err := r.keep(page.Columns); err != nil {
		return err
	}
	page.Assignees, page.Labels, err = r.view.Vocabulary()
	if err != nil {
		return err
	}
	page.Assignees, page.Labels = choices(page.Assignees, r.Form.Get("assignee"), "me", "-"), choices(page.Labels, r.Form.Get("label"))
	page.Filtered = slices.ContainsFunc([]string{"q", "status", "assignee", "label", "type", "parent"}, func(key string) bool { return r.Form.Get(key) != "" })
	return r.render("board", "Board", page)
}

// choices cuts a menu to length, and keeps in it what is chosen, unless the page lists that itself.
func choices(all []string, chosen string, listed ...string) []string {
	all = all[:min(len(all), mostChoices)]
	if chosen != "" && !slices.Contains(all, chosen) && !slices.Contains(listed, chosen) {
		all = append(all, chosen)
	}
	return all
}

func (r *request) filter() api.Filter {
	given := func(name string) []string {
		if text := r.Form.Get(name); text != "" {
			return []string{text}
		}
		return nil
	}
	f := api.Filter{Text: r.Form.Get("q"), Types: given("type"), Labels: given("label")}
	if given("parent") != nil {
		f.Parent = new(r.Form.Get("parent"))
	}
	switch r.Form.Get("assignee") {
	case "-":
		f.Assignees = []string{""}
	case "me":
		f.Mine = true
	default:
		f.Assignees = given("assignee")
	}
	return f
}

// Due gives the time of an open task's next occurrence, or the zero time.
func (r *request) Due(t task.Task) time.Time {
	next := t.Upcoming(r.view.Facts, r.view.Facts.Now, 1)
	if len(next) > 0 && t.Marks.Status == task.Todo && (t.Deadline().IsZero() || next[0].Before(t.Deadline())) {
		return next[0]
	}
	return time.Time{}
}

// Need says what a task asks of a person, if it is in the inbox.
func (r *request) Need(id task.ID) task.Need {
	if i := slices.IndexFunc(r.Inbox, func(stub api.InboxStub) bool { return stub.Task == id }); i >= 0 {
		return r.Inbox[i].Kind
	}
	return ""
}
