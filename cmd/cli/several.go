package cli

import (
	"cmp"
	"errors"
	"slices"

	"taskboard/cmd/api"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// operation changes the task that ref names.
type operation func(b *api.Board, ref string) (api.Outcome, error)

// refusedTask is one of several tasks that a command could not change.
type refusedTask struct {
	ID    task.ID   `json:"id"`
	Error api.Error `json:"error"`
}

// each applies an operation to every task that the arguments name. A refusal of
// one does not stop the others, and the first refusal gives the exit code.
func (c *call) each(operate operation) error {
	b, err := c.board()
	if err != nil {
		return err
	}
	if c.NArg() == 1 {
		return c.changed(operate(b, c.arg(0)))
	}
	ids, err := c.namedTasks(b)
	if err != nil {
		return err
	}
	result := struct {
		api.List[changedTask]
		Refused []refusedTask `json:"refused"`
		Error   *api.Error    `json:"error,omitzero"`
	}{List: api.List[changedTask]{Tasks: []changedTask{}}, Refused: []refusedTask{}}
	var first error
	for _, id := range ids {
		var o api.Outcome
		try := func() (err error) {
			o, err = operate(b, string(id))
			return err
		}
		// Recovering here keeps the tasks before this one from being changed twice.
		if err := b.Recover(c.ctx, try(), try); err != nil {
			problem := api.ErrorOf(err, c.wording())
			c.note("taskboard: %s: %s", id, problem.Message)
			result.Refused = append(result.Refused, refusedTask{id, problem})
			result.Error = cmp.Or(result.Error, &problem)
			code, _ := api.CodeOf(err)
			first = cmp.Or(first, exitOnly(code))
			continue
		}
		result.Tasks = append(result.Tasks, changedTask{api.TaskOf(o.Task), c.stored(o)})
		if !c.json {
			c.printChanged(o.Task)
		}
	}
	result.Total = len(result.Tasks)
	return cmp.Or(c.result(result, func() {}), first)
}

// exitOnly is an error that gives a code's exit status, and is neither printed nor tried again.
func exitOnly(code api.Code) error {
	kinds := map[api.Code]error{api.Invalid: task.ErrInvalid, api.Conflict: task.ErrConflict, api.NotFound: task.ErrNotFound}
	return reported{cmp.Or(kinds[code], errors.New(string(code)))}
}

// namedTasks gives each task once. It comes before any change, since an
// argument that names no task may be a message or a value that lost its flag.
func (c *call) namedTasks(b *api.Board) (ids []task.ID, err error) {
	for _, name := range []string{"if-version", "token"} {
		if c.IsSet(name) {
			return nil, task.Invalid("--%s belongs to one task; give one task at a time", name)
		}
	}
	v, err := b.Look(c.ctx)
	if err != nil {
		return nil, err
	}
	for i, ref := range c.Args().Slice() {
		t, err := v.Get(ref)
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
	if _, ok := yesOrNo(ref); ok {
		return task.Invalid("unexpected argument %q; %s", ref, switchValue)
	}
	if !taskfile.ValidID(task.ID(ref)) {
		return task.Invalid("unexpected argument %q; any text goes after -m, in quotes", ref)
	}
	return task.NotFound("%v, so nothing was changed; any text goes after -m", notFound).WithRemedy(task.RemedyOf(notFound))
}

// doingEach is the run function of a command that is one event for each of its tasks.
func doingEach(action task.Action) func(*call) error {
	return func(c *call) error {
		e, err := c.event(action)
		if err != nil {
			return err
		}
		return c.each(func(b *api.Board, ref string) (api.Outcome, error) { return b.Do(c.ctx, c.caller(), ref, e) })
	}
}
