package cli

import (
	"encoding/json"
	"fmt"
	"slices"
	"strings"

	"taskboard/cmd/api"
	"taskboard/cmd/mcp"
	"taskboard/scan/agent"
	"taskboard/store/task"
)

const (
	// maxPrimer bounds the output in bytes, as text and as JSON.
	maxPrimer = 2000
	// primedTasks is how many tasks each list shows, if they fit.
	primedTasks = 5
)

const guide = `Taskboard is for work that outlives this conversation: handoffs, schedules, approvals, things to do later. Keep the steps of your current job, notes and chat off it.
Use the task_* MCP tools if you have them, else these, each after ` + "`taskboard`" + `:
- ready | list WORDS | show ID | why ID: look; search before you create
- claim [ID]: take a task before working on it
- done ID -m RESULT | comment ID -m TEXT | release ID
- create TITLE --body TEXT [--assignee @NAME]: add or delegate
- update ID --add-blocked-by OTHER, then release ID: wait for it
- update ID --status blocked -m WHY: ask a person for help
- create TITLE --type approval --then @YOU --body WHAT: ask before anything irreversible; only people approve`

type primedTask struct {
	ID     task.ID `json:"id"`
	Title  string  `json:"title"`
	Holder string  `json:"holder,omitzero"`
}

type primer struct {
	Guide string               `json:"guide"`
	Actor string               `json:"actor"`
	Held  api.List[primedTask] `json:"held"`
	Ready api.List[primedTask] `json:"ready"`
}

func primeCommand() command {
	return command{
		name:     "prime",
		summary:  "Print what an agent needs to get back to work",
		about:    "It says how to use the board, what the agent holds and what is ready. Run it from the\nagent program's hook for the start of a session, with the same --as as its MCP server.",
		examples: []string{"prime --as crawler"},
		run:      prime,
	}
}

func prime(c *call) error {
	b, err := c.reader()
	if err != nil {
		return err
	}
	caller := c.caller()
	caller.Agent = true
	work, err := b.As(caller, c.wording()).Work(c.ctx, api.Paging{Limit: primedTasks})
	if err != nil {
		return err
	}
	p := primer{Guide: guide, Held: heldBy(work.InProgress, work.Actor, caller), Ready: primed(work.Ready.Tasks, work.Ready.Total, work.Actor)}
	if caller.Name != "" {
		p.Actor = safe(work.Actor)
	}
	for p.size() >= maxPrimer {
		longer := &p.Ready.Tasks
		if len(p.Held.Tasks) > len(*longer) {
			longer = &p.Held.Tasks
		}
		*longer = (*longer)[:len(*longer)-1]
	}
	return c.result(p, func() { c.printf("%s", p) })
}

// heldBy lists an actor's claims, its run's task first. A hook cannot know the
// name that an MCP server gave its client, so with no name it gets all such claims from this folder.
func heldBy(rows []api.Row, name string, caller api.Caller) api.List[primedTask] {
	rows = slices.DeleteFunc(rows, func(r api.Row) bool { return r.Holder != name && (caller.Name != "" || !mcp.NamedHere(r.Holder)) })
	if at := slices.IndexFunc(rows, func(r api.Row) bool { return r.ID == caller.Task }); at > 0 {
		rows[0], rows[at] = rows[at], rows[0]
	}
	return primed(rows, len(rows), name)
}

func primed(rows []api.Row, total int, me string) api.List[primedTask] {
	list := api.List[primedTask]{Tasks: []primedTask{}, Total: total}
	for _, row := range api.Page(rows, primedTasks, 0) {
		t := primedTask{ID: row.ID, Title: agent.Cut(safe(task.OneLine(row.Title, 70)), 140)}
		if row.Holder != me {
			t.Holder = safe(row.Holder)
		}
		list.Tasks = append(list.Tasks, t)
	}
	return list
}

func (p primer) size() int {
	data, _ := json.Marshal(p)
	return max(len(data), len(p.String())) + len("\n")
}

func (p primer) String() string {
	lines := []string{p.Guide}
	if p.Actor != "" {
		lines = append(lines, fmt.Sprintf("You are %s: give each command that name with --as.", p.Actor))
	}
	section := func(heading string, list api.List[primedTask]) {
		lines = append(lines, fmt.Sprintf("\n%s: %d", heading, list.Total))
		for _, t := range list.Tasks {
			if t.Holder != "" {
				t.Title += " (as " + t.Holder + ")"
			}
			lines = append(lines, fmt.Sprintf("- %s %s", t.ID, t.Title))
		}
		if more := list.Total - len(list.Tasks); more > 0 {
			lines = append(lines, fmt.Sprintf("- and %d more", more))
		}
	}
	section("Tasks you hold", p.Held)
	section("Ready for you", p.Ready)
	return strings.Join(lines, "\n")
}
