package scan

import (
	"slices"
	"strings"

	"taskboard/gitsync/proc"
	"taskboard/store/task"
)

// member points a route at the member of its pool that is to run the task: the one that had it
// last, if that is free, and else the first that is. If none is, the route has one that is merely
// busy or else any that can start, so that the checks on the way to a run refuse it as they do any agent.
func (r router) member(t task.Task, pool string) (to route, err error) {
	names := r.local.Members(pool)
	last := slices.Index(names, t.LastHolder())
	if last > 0 && t.Marks.Again {
		names = slices.Concat(names[last:], names[:last])
	}
	var busy, waiting []route
	var reasons []string
	for _, name := range names {
		// Members stand in for each other, so none brings its standing conversation to the task.
		to = route{name: name, agent: r.local.Agents[name], fresh: true, pool: pool}
		if err := r.find(to.agent.Tool); err != nil {
			reasons = append(reasons, "agent "+name+" cannot start: "+err.Error())
			continue
		}
		wait, _, err := r.heldBack(name)
		switch {
		case err != nil:
			return to, err
		case wait != nil:
			waiting, reasons = append(waiting, to), append(reasons, wait.Why)
		case r.occupied(to):
			busy, reasons = append(busy, to), append(reasons, to.busy().Why)
		default:
			return to, nil
		}
	}
	to = slices.Concat(busy, waiting, []route{to})[0]
	to.poolWait = "no member of pool " + pool + " can take it: " + strings.Join(reasons, "; ")
	return to, nil
}

// occupied reports whether every slot of the route is taken.
func (r router) occupied(to route) bool {
	return !slices.ContainsFunc(r.slots(to), func(path string) bool { return !proc.Held(path) })
}

// explain words what holds up the route's agent for its whole pool, if all of that is held up.
func (to route) explain(wait *task.Wait) *task.Wait {
	if wait == nil || to.poolWait == "" {
		return wait
	}
	whole := *wait
	whole.Why = to.poolWait
	return &whole
}

// candidates lists the agents among which the route was chosen.
func (r router) candidates(to route) []string {
	if to.pool == "" {
		return []string{to.name}
	}
	return r.local.Members(to.pool)
}
