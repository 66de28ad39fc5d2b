package cli

import (
	"cmp"
	"errors"
	"slices"

	"taskboard/cmd/api"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// refusedTask is one of several tasks that a command could not change.
type refusedTask struct {
	ID    task.ID   `json:"id"`
	Error api.Error `json:"error"`
}

// each applies a change to every task that the arguments name. A refusal of
// one does not stop the others, and the first refusal gives the exit code.
func (c *call) each(change func(ref string) (api.Changed, error)) error {
	if c.NArg() == 1 {
		return c.changed(change(c.arg(0)))
	}
	ids, err := c.namedTasks()
	if err != nil {
		return err
	}
	result := struct {
		api.List[api.Changed]
		Refused []refusedTask `json:"refused"`
		Error   *api.Error    `json:"error,omitzero"`
	}{List: api.List[api.Changed]{Tasks: []api.Changed{}}, Refused: []refusedTask{}}
	var first error
	for _, id := range ids {
		changed, err := change(string(id))
		if err != nil {
			problem := api.ErrorOf(err, c.wording())
			c.note("taskboard: %s: %s", id, problem.Message)
			result.Refused = append(result.Refused, refusedTask{id, problem})
			result.Error = cmp.Or(result.Error, &problem)
			first = cmp.Or[error](first, reported{err})
			continue
		}
		result.Tasks = append(result.Tasks, changed)
		c.stored(changed.Stored)
		if !c.json {
			c.printChanged(changed)
		}
	}
	result.Total = len(result.Tasks)
	return cmp.Or(c.result(result, func() {}), first)
}

// namedTasks gives each task once. It comes before any change, since an
// argument that names no task may be a message or a value that lost its flag.
func (c *call) namedTasks() (ids []task.ID, err error) {
	for _, name := range []string{"if-version", "token"} {
		if c.IsSet(name) {
			return nil, task.Invalid("--%s belongs to one task; give one task at a time", name)
		}
	}
	for i, ref := range c.Args().Slice() {
		t, err := request(c, (*api.Board).Show, api.Ref{ID: ref})
		if i > 0 && errors.Is(err, task.ErrNotFound) {
			return nil, strayArgument(ref, err)
		}
		if err != nil {
			return nil, err
		}
		if !slices.Contains(ids, t.ID) {
			ids = append(ids, t.ID)
		}
	}
	return ids, nil
}

// strayArgument guesses what an argument that names no task was meant to be.
func strayArgument(ref string, notFound error) error {
	if _, ok := taskfile.ParseSwitch(ref); ok {
		return task.Invalid("unexpected argument %q; %s", ref, switchValue)
	}
	if !taskfile.ValidID(task.ID(ref)) {
		return task.Invalid("unexpected argument %q; any text goes after -m, in quotes", ref)
	}
	return task.NotFound("%v, so nothing was changed; any text goes after -m", notFound).WithRemedy(task.RemedyOf(notFound))
}
