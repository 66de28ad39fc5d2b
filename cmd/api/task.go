package api

import (
	"time"

	"taskboard/store"
	"taskboard/store/schedule"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Row is a task in a list.
type Row struct {
	ID        task.ID       `json:"id"`
	Path      string        `json:"path"`
	Title     string        `json:"title"`
	Status    task.Status   `json:"status"`
	Type      task.Type     `json:"type"`
	Priority  int           `json:"priority"`
	Assignee  task.Assignee `json:"assignee"`
	Labels    []string      `json:"labels"`
	BlockedBy []task.ID     `json:"blocked_by"`
	Holder    string        `json:"holder,omitzero"`
	Archived  bool          `json:"archived"`
	Parent    task.ID       `json:"parent,omitzero"`
}

// List is one page of tasks or inbox entries, and the number on all pages.
type List[T any] struct {
	Tasks []T `json:"tasks"`
	Total int `json:"total"`
}

func listOf(rows []store.Row, total int) List[Row] {
	list := List[Row]{make([]Row, len(rows)), total}
	for i, row := range rows {
		list.Tasks[i] = Row(row)
	}
	return list
}

// Page gives the items from offset on, at most limit unless that is 0.
func Page[T any](items []T, limit, offset int) []T {
	items = items[min(offset, len(items)):]
	if limit > 0 {
		items = items[:min(limit, len(items))]
	}
	return items
}

// Claim is who holds a task.
type Claim struct {
	Holder string `json:"holder"`
	// ExpiresAt is null for a claim without a lease: a run's, one made by hand, or another clone's.
	ExpiresAt *time.Time `json:"expires_at"`
	Run       task.RunID `json:"run,omitzero"`
	// Token is given only to whoever has just claimed.
	Token string `json:"token,omitzero"`
}

// definition gives a Task every key that is set. It lies one level deeper than the
// fields of Task and Row, so in JSON those take the place of its own.
type definition struct{ task.Spec }

// Task is one task with all its keys.
type Task struct {
	Row
	definition
	// These keys are there even if they are not set, or have another form than in a task.Spec.
	When               *schedule.When `json:"when"`
	CatchUp            bool           `json:"catchUp"`
	OnlyWhenMarketOpen bool           `json:"onlyWhenMarketOpen"`
	RequireApproval    bool           `json:"require_approval"`
	Acceptance         string         `json:"acceptance"`
	Timeout            string         `json:"timeout,omitzero"`
	ThenWhenMarketOpen bool           `json:"then_when_market_open,omitzero"`
	ExpiresAfter       string         `json:"expires_after,omitzero"`
	Steps              []Step         `json:"steps,omitzero"`

	BlockedReason string `json:"blocked_reason,omitzero"`
	Quarantined   string `json:"quarantined,omitzero"`
	Round         int    `json:"round"`
	// Version changes with the definition and the state; a decision can be tied to it.
	Version string `json:"version"`
	// Claim is null unless the task is in progress, and while it waits to land.
	Claim *Claim `json:"claim"`
	// Work is the commit that waits for review or to land, and Landed the last that the task put on its target.
	Work   task.PassedWork `json:"work,omitzero"`
	Landed string          `json:"landed,omitzero"`
}

func taskOf(t task.Task) Task {
	v := Task{
		Row: Row(store.RowOf(t)), definition: definition{t.With(task.Spec{}, "body")},
		CatchUp: t.CatchUp, OnlyWhenMarketOpen: t.OnlyWhenMarketOpen, RequireApproval: t.RequireApproval,
		Acceptance: t.Acceptance, Timeout: taskfile.Show(t.Spec, "timeout"),
		ExpiresAfter: taskfile.Show(t.Spec, "expires_after"), Steps: stepsOf(t.Spec), ThenWhenMarketOpen: t.ThenWhenMarketOpen,
		BlockedReason: t.Reason, Quarantined: t.Fault, Round: t.Marks.Round, Version: t.Version(),
		Work: t.Marks.Work, Landed: t.Marks.Landed,
	}
	v.Expires = t.Deadline()
	if !t.When.IsZero() {
		v.When = &t.When
	}
	if t.Marks.Status == task.InProgress && !t.Marks.WaitsToLand() && !t.UnderWay() {
		v.Claim = &Claim{Holder: t.Marks.Holder, Run: t.Marks.Run}
		if !t.Claim.Expires.IsZero() {
			v.Claim.ExpiresAt = &t.Claim.Expires
		}
	}
	return v
}

// Detail is a task with its text.
type Detail struct {
	Task
	Body     string         `json:"body"`
	Comments []task.Comment `json:"comments"`
	// Blocks lists the tasks that name this one as a blocker.
	Blocks []task.ID `json:"blocks"`
}

// Detail reads a task's comments and dependants.
func (v View) Detail(t task.Task) (d Detail, err error) {
	d = Detail{Task: taskOf(t), Body: t.Body}
	d.Comments, err = v.Comments(t.ID)
	if err == nil {
		d.Blocks, err = v.Dependants(t.ID)
	}
	return d, err
}
