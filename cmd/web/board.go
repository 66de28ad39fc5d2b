package web

import (
	"slices"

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

// Outlook says what will come of a task's schedule. It is empty unless the task is todo.
func (r *request) Outlook(t task.Task) (_ api.Outlook, err error) {
	if t.Marks.Status != task.Todo || t.Archived {
		return api.Outlook{}, nil
	}
	if r.forecast == nil {
		r.forecast, err = r.view.Forecast(r.Context())
		if err != nil {
			return api.Outlook{}, err
		}
	}
	return r.forecast.Of(t)
}

// StepsOf counts a plan's steps. A recurring plan has copies instead, and no progress.
func (r *request) StepsOf(plan task.Task) (api.Progress, error) {
	if plan.When.Recurring() {
		return api.Progress{}, nil
	}
	progress, err := r.view.Progress(plan.ID)
	return progress[plan.ID], err
}

// keep adds the card that was moved last to its column, if the column's limit has left it out.
func (r *request) keep(columns []column) error {
	id := task.ID(r.Form.Get("keep"))
	if id == "" {
		return nil
	}
	filter, err := r.view.Resolve(r.Context(), r.filter())
	if err != nil {
		return err
	}
	filter.IDs = []task.ID{id}
	for i, c := range columns {
		if c.More() == 0 || slices.ContainsFunc(c.Cards, func(t task.Task) bool { return t.ID == id }) {
			continue
		}
		kept, err := r.view.Columns([]task.Status{c.Status}, filter)
		if err != nil {
			return err
		}
		columns[i].Cards = append(c.Cards, kept[0].Tasks...)
	}
	return nil
}
