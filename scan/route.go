package scan

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/scan/run"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

// router finds what in this clone would run a task.
type router struct {
	gitsync.View
	board *gitsync.Clone
	local config.Local
}

func newRouter(b *gitsync.Clone, v gitsync.View) (router, error) {
	local, err := b.Local()
	return router{v, b, local}, err
}

// budgetRouter is a router that can also judge budgets.
func budgetRouter(ctx context.Context, b *gitsync.Clone, v gitsync.View) (router, error) {
	r, err := newRouter(b, v)
	if err != nil || !r.budgeted() {
		return r, err
	}
	return r, b.ReadReceipts(ctx, v)
}

// route is a task's way to an agent.
type route struct {
	name  string
	agent config.Agent
	// pool is the pool from which the agent was chosen, and poolWait why none of its members is free.
	pool, poolWait string
	// fresh says that the run does not use the agent's standing conversation.
	fresh bool
	// poll is the output that waits for a tool job's agent.
	poll store.Poll
}

// route resolves every name that the task's run will need, or says which it cannot. Nothing is guessed.
func (r router) route(t task.Task) (to route, _ *task.Wait, err error) {
	to = route{name: t.Assignee.Name(), fresh: t.Assignee.Fresh() || t.InRepo()}
	names := slices.Sorted(maps.Keys(r.local.Agents))
	agentless := t.WakesNobody(r.Facts.People)
	switch {
	case agentless != "":
		return to, waitFor(codeUnassigned, agentless, t.Remedy(task.ByAssigning, "gives it one")), nil
	case t.ForPerson(r.Facts.People):
		return to, waitFor(codePerson, "it waits in the inbox for a person", t.Remedy(task.ByAnswering, "answers it")), nil
	case t.Assignee == "":
		return to, waitFor(codeUnassigned, "it has no assignee, so no agent is started", t.Remedy(task.ByAnyone, "")), nil
	case t.Assignee == task.AnyFresh && t.Marks.Again && slices.Contains(names, t.LastHolder()):
		to.name = t.LastHolder()
	case t.Assignee == task.AnyFresh && len(names) != 1:
		why := fmt.Sprintf("bare @new needs exactly one agent, and this clone has %d", len(names))
		return to, &task.Wait{Code: codeAgent, Why: why, Fix: "assign it to @new:NAME, or see `taskboard agent add`"}, nil
	case t.Assignee == task.AnyFresh:
		to.name = names[0]
	case len(r.local.Members(to.name)) > 0:
		to, err = r.member(t, to.name)
		if err != nil {
			return to, nil, err
		}
	}

	var known bool
	to.agent, known = r.local.Agents[to.name]
	if !known && config.ValidName(to.name) != nil {
		return to, &task.Wait{Code: codeAgent, Why: to.name + " is neither an agent nor one of the policy's people", Fix: "add the name to `people` in " + config.PolicyFile}, nil
	}
	if !known {
		why := fmt.Sprintf("this clone has no agent %s (it has: %s)", to.name, cmp.Or(strings.Join(slices.Concat(names, r.local.Pools()), ", "), "none"))
		return to, waitFor(codeAgent, why, task.Remedy{Means: task.ByRegistering, Value: to.name}), nil
	}
	if err := r.find(to.agent.Tool); err != nil {
		return to, to.explain(waitFor(codeAgent, fmt.Sprintf("agent %s cannot start: %v", to.name, err), task.Remedy{Means: task.ByInstalling, Value: to.name})), nil
	}
	wait := cmp.Or(worded(t.KeptElsewhere(r.Facts)), r.unknownRepo(t), r.tools(t))
	if wait != nil || !t.HasOutput() {
		return to, wait, nil
	}
	to.poll, err = r.Poll(t.ID)
	if to.poll.Context != nil {
		to.fresh = !*to.poll.Context || t.InRepo()
	}
	return to, nil, err
}

func (r router) tools(t task.Task) *task.Wait {
	names := []string{t.Verify}
	if t.Type == task.ToolJob {
		names = append(names, t.ToolName)
	}
	for _, name := range names {
		tool, known := r.local.Tools[name]
		switch {
		case name == "":
		case !known:
			return &task.Wait{Code: codeTool, Why: "this clone has no tool " + name, Fix: fmt.Sprintf("add it with `taskboard tool add %s -- COMMAND`", name)}
		default:
			if err := r.find(tool); err != nil {
				return &task.Wait{Code: codeTool, Why: fmt.Sprintf("tool %s cannot start: %v", name, err), Fix: "install its program, or `taskboard tool add` it again"}
			}
		}
	}
	return nil
}

func (r router) find(tool config.Tool) error {
	if tool.Secrets.Unread != nil {
		return tool.Secrets.Unread
	}
	return proc.Find(tool.Command[0], run.Folder(r.board, tool))
}

// slots lists the locks of which a run must hold one.
func (r router) slots(to route) (paths []string) {
	if !to.fresh {
		return []string{r.board.LockPath("conversation", to.name)}
	}
	for i := range max(to.agent.Parallel, 1) {
		paths = append(paths, r.board.LockPath("slot", to.name, fmt.Sprint(i)))
	}
	return paths
}

func (to route) busy() *task.Wait {
	return &task.Wait{Code: codeBusy, Why: "agent " + to.name + " is busy with other work", Fix: "it starts when the agent is free"}
}
