package taskfile

import (
	"cmp"
	"slices"
	"strings"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

// keyParallel is the one key that only a step has.
const keyParallel task.Key = "parallel"

// maxContext bounds the copies of a plan's body that its steps get, together.
const maxContext = 16 * MaxSize

func stepKey(name string) task.Key {
	return cmp.Or(match(name, specKeys), match(name, append(otherKeys(), keyParallel)))
}

// readSteps reads the YAML list as it would stand under the key.
func readSteps(t typed) ([]task.PlanStep, *fault) {
	return entry{name: string(keySteps), key: keySteps, text: "\n" + t.text + "\n"}.steps(t.when, t.Context)
}

// steps reads a plan's steps. Times with no offset are in the zone of its schedule.
func (e entry) steps(when schedule.When, c Context) ([]task.PlanStep, *fault) {
	items, bad := e.stepItems()
	if bad != nil {
		return nil, bad
	}
	var steps []task.PlanStep
	for i, it := range items {
		step, bad := it.step(when, c)
		if bad != nil {
			return nil, faultf(bad.fix, "step %d: %s", i+1, bad.cause).at(cmp.Or(bad.line, it.line))
		}
		steps = append(steps, step)
	}
	if i, bad := checkOrder(steps); bad != nil {
		return nil, faultf(bad.fix, "step %d: %s", i+1, bad.cause).at(items[i].line)
	}
	return steps, nil
}

func (it stepItem) step(when schedule.When, c Context) (step task.PlanStep, bad *fault) {
	fields, bad := it.fields()
	if bad != nil {
		return step, bad
	}
	c.Zone = c.zoneFor(when)
	r := newReader("", c)
	for _, early := range [...]bool{true, false} {
		for _, f := range fields {
			if (f.key == keyWhen) != early {
				continue
			}
			if bad := r.readStepKey(f, &step); bad != nil {
				return step, bad.at(f.line)
			}
		}
	}
	step.ID, step.Spec = r.ID, r.Spec
	for _, key := range specKeys {
		if r.has(key) {
			step.Keys = append(step.Keys, key)
		}
	}
	switch {
	case r.Spec.Title == "":
		return step, faultf("give it one, as in `title: Fetch the news`", "it has no title")
	case r.Spec.Type == task.Plan, r.Spec.Type == task.ToolJob:
		return step, faultf("make it a task of its own", "a step cannot be a %s", r.Spec.Type).at(r.Line(keyType))
	case r.Spec.When.Recurring():
		return step, faultf("give the plan that schedule", "a step cannot recur, since it would never be done").at(r.Line(keyWhen))
	}
	r.checkRules()
	if faults := r.problems.Faults(); faults != nil {
		return step, &fault{faults[0].Line, faults[0].Cause, faults[0].Fix}
	}
	return step, nil
}

func (r *reader) readStepKey(f entry, step *task.PlanStep) *fault {
	if f.key == keyExpires {
		text, _ := f.scalar()
		if _, err := schedule.ParseDuration(text); err == nil {
			f.key = keyExpiresAfter
		}
	}
	if r.has(f.key) {
		return duplicate(f.name, r.Line(f.key))
	}
	r.lines = append(r.lines, keyLine{f.key, f.line})
	switch f.key {
	case "":
		return unknownStepKey(f.name)
	case keyStatus, keyReason, keyBoard, keyCreated, "parent":
		return faultf("remove it; the board sets it when the step becomes a task", "a step has no `%s`", f.key)
	case keySteps:
		return faultf("list them among the plan's steps", "a step has no steps of its own")
	case keyParallel:
		text, bad := f.scalar()
		if bad == nil {
			step.Parallel, bad = readBool(typed{key: f.key, text: text})
		}
		return bad
	}
	return r.readKey(f)
}

func unknownStepKey(name string) *fault {
	meant, _ := nearMiss(name)
	fix := "a step takes a task's keys, `body` and `parallel`; put a text with a colon in quotes"
	if word := cmp.Or(insteadOfForeign(name), string(meant)); word != "" {
		fix = "did you mean `" + word + "`?"
	}
	return faultf(fix, "unknown key %s", excerpt(name))
}

// checkOrder finds the first step whose id or blockers are wrong.
func checkOrder(steps []task.PlanStep) (int, *fault) {
	names, blockers := task.StepNames(steps), task.StepBlockers(steps)
	nodes := map[task.ID]task.Node{}
	// Ids that differ only in case would share a file on some systems.
	first := map[string]int{}
	for i, name := range names {
		folded := strings.ToLower(string(name))
		if earlier := first[folded]; earlier != 0 {
			return i, faultf("give each step an id of its own; one with none goes by its number", "step %d has the id %s too", earlier, excerpt(string(name)))
		}
		first[folded], nodes[name] = i+1, task.Node{BlockedBy: blockers[i], Named: true}
	}
	lookup := func(id task.ID) (task.Node, bool) {
		node, ok := nodes[id]
		return node, ok
	}
	for i, step := range steps {
		for _, blocker := range step.Spec.BlockedBy {
			if _, ok := lookup(blocker); !ok {
				return i, faultf("name a step of this plan; to wait for another task, put it in the plan's own `blocked_by`", "unknown blocker %s: no step has this id", blocker)
			}
		}
	}
	cycles := task.CheckGraph(names, lookup)
	for i, name := range names {
		if cycle, ok := cycles[name]; ok {
			return i, faultf(cycle.Fix+"; a step with no `blocked_by` waits for the one before it", "%s", cycle.Cause)
		}
	}
	return 0, nil
}

// outgrows reports whether the steps' files, each with the plan's body, would be too large.
func outgrows(plan task.Spec) bool {
	return len(plan.Body)*len(plan.Steps) > maxContext ||
		slices.ContainsFunc(plan.Steps, func(s task.PlanStep) bool { return len(s.Spec.Body)+len(plan.Body) > MaxSize*3/4 })
}
