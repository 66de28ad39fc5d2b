package board

import (
	"cmp"
	"errors"
	"maps"
	"slices"
	"strings"
	"time"

	"taskboard/store"
	"taskboard/store/schedule"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Edit is a new task, or a change to one, as a person or agent types it.
type Edit struct {
	// ID is the id of a new task. The default is a random one.
	ID task.ID
	// From names the task whose definition a new one starts from. Key makes its id, and makes it only once.
	From, Key string
	// Set gives keys their values; "" clears one. Lists are separated by
	// commas, and tasks may be named in any way that commands accept.
	Set map[task.Key]string
	// Add and Remove change the lists blocked_by and labels.
	Add, Remove map[task.Key][]string
	// When changes those parts of the schedule that it sets. Set["when"] = "" removes the schedule.
	When   schedule.When
	Status string
	// Event carries the message, token, force and version for the change.
	Event task.Event
}

// Create adds a task.
func (op *Operation) Create(e Edit) error {
	found, err := op.keyed(&e)
	if err != nil || found {
		return err
	}
	spec, held, err := op.template(e.From)
	if err != nil {
		return err
	}
	spec.Created = op.tx.Facts.Now
	spec, err = op.edited(spec, e)
	if err != nil {
		return err
	}
	file := taskfile.File{Spec: spec, Status: task.Todo}
	file.ID, err = op.newID(e.ID)
	if err != nil {
		return err
	}
	status, err := taskfile.ParseStatus(cmp.Or(e.Status, string(task.Todo)))
	if err != nil {
		return err
	}
	if status == task.Backlog {
		file.Status = status
	}
	if held != "" {
		file.Status, file.Reason = task.Backlog, held
		op.Warnings = append(op.Warnings, held+restsInBacklog)
	}
	if err := op.delegate(&file); err != nil {
		return err
	}
	op.Task, err = op.tx.Create(file, "create", op.actor)
	if err != nil {
		return err
	}
	if err := op.checkBlockers(op.Task); err != nil {
		return err
	}
	if err := op.noteSchedule(task.Task{}); err != nil {
		return err
	}
	if file.Status == task.Backlog {
		status = task.Backlog
	}
	return op.conclude(status, e.Event)
}

func (op *Operation) newID(wanted task.ID) (task.ID, error) {
	if wanted != "" && !taskfile.ValidID(wanted) {
		return "", task.Invalid("%q cannot be an id; use letters, digits, `.`, `_` and `-`", wanted)
	}
	for {
		id := cmp.Or(wanted, task.ID(store.NewID("t")[:10]))
		existing, err := op.tx.Find(id)
		if err != nil || existing.ID == "" {
			return id, err
		}
		if wanted != "" {
			return "", task.Invalid("duplicate id %s: %s has it; choose another", id, existing.Path)
		}
	}
}

// Update changes a task's definition, its status, or both.
func (op *Operation) Update(ref string, e Edit) error {
	was, err := op.tx.Get(ref)
	if err != nil {
		return err
	}
	// Nothing happens here but the checks that every event makes, and the renewal of a lease.
	if err := op.request(was, task.Event{Action: task.ActionTouch, Version: e.Event.Version}); err != nil {
		return err
	}
	was, e.Event.Version = op.Task, ""
	spec, err := op.edited(was.Spec, e)
	if err != nil {
		return err
	}
	if spec.Parent == was.ID && was.Parent != was.ID {
		return task.Invalid("%s cannot be its own parent", was.ID)
	}
	if !op.actor.Person {
		if err := task.GuardSpec(was, spec, op.tx.Facts.People); err != nil {
			return err
		}
		if err := op.tx.GuardBlockers(was, spec.BlockedBy, op.tx.Facts.People); err != nil {
			return err
		}
	}
	op.Task, err = op.tx.Update(was, spec, op.actor)
	if err != nil {
		return err
	}
	if err := op.noteSchedule(was); err != nil {
		return err
	}
	if task.Restarted(was, op.Task, op.tx.Facts.People) {
		if err := op.request(op.Task, task.Event{Action: task.ActionBrake}); err != nil {
			return err
		}
	}
	if !slices.Equal(was.BlockedBy, spec.BlockedBy) {
		if err := op.checkBlockers(op.Task); err != nil {
			return err
		}
	}
	if spec.When.Recurring() && !was.When.Recurring() {
		if err := op.checkDependants(was.ID); err != nil {
			return err
		}
	}
	status := op.Task.Marks.Status
	if e.Status != "" {
		status, err = taskfile.ParseStatus(e.Status)
		if err != nil {
			return err
		}
		// An interrupted task is todo already; setting that again is asking for a new round.
		if _, due := op.Task.Due(); status == task.Todo && status == op.Task.Marks.Status && !due {
			e.Event.Action = task.ActionReopen
			return op.request(op.Task, e.Event)
		}
	}
	return op.conclude(status, e.Event)
}

// conclude moves the operation's task to a status, leaves the message, and says what can never run.
func (op *Operation) conclude(status task.Status, e task.Event) (err error) {
	t := op.Task
	switch {
	case status != t.Marks.Status:
		e.Action, err = t.ActionFor(status)
		if err == nil {
			err = op.request(t, e)
		}
	case strings.TrimSpace(e.Text) != "":
		e.Action = task.ActionComment
		err = op.request(t, e)
	}
	op.Warnings = append(op.Warnings, task.Warnings(op.Task, op.tx.Facts)...)
	if op.Task.Fault != "" {
		op.Warnings = append(op.Warnings, "it is quarantined until a commit mends its file: "+op.Task.Fault)
	}
	return err
}

func (op *Operation) checkBlockers(t task.Task) error {
	problems, err := op.tx.CheckGraph([]task.ID{t.ID})
	if p, bad := problems[t.ID]; bad {
		return task.Invalid("%s", p)
	}
	return err
}

func (op *Operation) checkDependants(id task.ID) error {
	dependants, err := op.tx.Dependants(id)
	if err != nil {
		return err
	}
	waiting, _, err := op.tx.List(store.Filter{IDs: append([]task.ID{}, dependants...), Limit: 1})
	if len(waiting) > 0 {
		return task.Invalid("%s cannot recur: %s waits for it, and a recurring task is never done; take it out of that task's blocked_by", id, waiting[0].ID)
	}
	return err
}

// edited applies an edit to a definition, and validates the result.
func (op *Operation) edited(spec task.Spec, e Edit) (task.Spec, error) {
	set := maps.Clone(e.Set)
	if set == nil {
		set = map[task.Key]string{}
	}
	if _, cleared := set["when"]; cleared {
		spec.When = schedule.When{}
		delete(set, "when")
	}
	w := &spec.When
	w.Kind, w.Value, w.TZ = cmp.Or(e.When.Kind, w.Kind), cmp.Or(e.When.Value, w.Value), cmp.Or(e.When.TZ, w.TZ)
	switch {
	case e.When.Kind != "" && e.When.Value == "":
		return spec, task.Invalid("`%s` needs a value", e.When.Kind)
	case w.Kind == "" && w.TZ != "":
		return spec, task.Invalid("a time zone (tz) needs a schedule").WithRemedy(task.Remedy{Means: task.WithSchedule})
	case w.Kind != "" && w.TZ == "":
		return spec, task.Invalid("a schedule needs its time zone (tz)").WithRemedy(task.Remedy{Means: task.WithZone, Value: op.tx.Policy.Zone.String()})
	}

	if d, err := schedule.ParseDuration(set["expires"]); err == nil {
		set["expires"] = op.tx.Facts.Now.Add(d).Format(time.RFC3339)
	}
	if parent := set["parent"]; parent != "" && task.ID(parent) != spec.Parent {
		id, err := op.resolve("parent", parent)
		if err != nil {
			return spec, err
		}
		set["parent"] = id
	}
	lists := []task.Key{"blocked_by", "labels"}
	for _, key := range slices.Concat(slices.Sorted(maps.Keys(e.Add)), slices.Sorted(maps.Keys(e.Remove))) {
		if !slices.Contains(lists, key) {
			return spec, task.Invalid("items can be added to and removed from blocked_by and labels, not %q", key)
		}
	}
	for _, key := range lists {
		if err := op.editList(spec, key, e, set); err != nil {
			return spec, err
		}
	}
	op.tx.maskProse(set)
	if err := op.tx.cleanInput(spec, set); err != nil {
		return spec, err
	}
	for _, key := range slices.Sorted(maps.Keys(set)) {
		if err := taskfile.Set(&spec, key, set[key], op.tx.Context()); err != nil {
			return spec, err
		}
	}
	if _, given := set["steps"]; given {
		spec.Steps = op.tx.maskSteps(spec.Steps)
	}
	spec, problems := taskfile.Normalize(spec, op.tx.Context())
	return spec, cmp.Or(problems.Err(), checkPlanInput(spec))
}

// editList turns what an edit sets, adds and removes in one list into the list's new value in set.
func (op *Operation) editList(spec task.Spec, key task.Key, e Edit, set map[task.Key]string) error {
	split := func(texts ...string) (items []string) {
		for item := range strings.SplitSeq(strings.Join(texts, ","), ",") {
			item = strings.TrimSpace(item)
			if item != "" {
				items = append(items, item)
			}
		}
		return items
	}
	current := split(taskfile.Show(spec, key))
	items := current
	if text, given := set[key]; given {
		items = split(text)
	} else if len(e.Add[key])+len(e.Remove[key]) == 0 {
		return nil
	}
	items, removed := slices.Concat(items, split(e.Add[key]...)), split(e.Remove[key]...)
	for _, list := range [][]string{items, removed} {
		for i, item := range list {
			if key == "blocked_by" && !slices.Contains(current, item) {
				id, err := op.resolve("blocker", item)
				if err != nil {
					return err
				}
				list[i] = id
			}
		}
	}
	isRemoved := func(item string) bool {
		return slices.ContainsFunc(removed, func(other string) bool {
			return other == item || key == "labels" && task.Caseless(other) == task.Caseless(item)
		})
	}
	set[key] = strings.Join(slices.DeleteFunc(items, isRemoved), ",")
	return nil
}

// resolve gives the id of a task that another names. An unknown one makes that other task invalid.
func (op *Operation) resolve(role, ref string) (string, error) {
	t, err := op.tx.Get(ref)
	if errors.Is(err, task.ErrNotFound) {
		return "", task.Invalid("unknown %s: %v", role, err).WithRemedy(task.RemedyOf(err))
	}
	return string(t.ID), err
}
