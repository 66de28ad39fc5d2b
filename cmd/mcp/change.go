package mcp

import (
	"strings"

	"taskboard/cmd/api"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

func (c call) event(action task.Action) task.Event {
	return task.Event{Action: action, Text: c.text("message"), Token: c.text("token")}
}

func (c call) edit() board.Edit {
	e := board.Edit{
		Set:    map[task.Key]string{},
		Add:    map[task.Key][]string{"blocked_by": c.arguments["add_blocked_by"], "labels": c.arguments["add_labels"]},
		Remove: map[task.Key][]string{"blocked_by": c.arguments["remove_blocked_by"], "labels": c.arguments["remove_labels"]},
		When:   schedule.When{Kind: schedule.Kind(strings.ToLower(c.text("when.kind"))), Value: c.text("when.value"), TZ: c.text("when.tz")},
		Status: c.text("status"), Event: c.event(""),
	}
	for _, key := range append(keys(), param{name: "title"}, param{name: "when"}) {
		if _, given := c.arguments[key.name]; given {
			e.Set[task.Key(key.name)] = c.text(key.name)
		}
	}
	return e
}

func create(c call) (object, error) {
	e := c.edit()
	e.ID = task.ID(c.text("id"))
	return c.planned(c.board.Create(c.ctx, c.caller, e))
}

func update(c call) (object, error) {
	if len(c.arguments) == 1 {
		return nil, task.Invalid("nothing to change; beside `id`, give a key, a status or a message")
	}
	return c.planned(c.board.Update(c.ctx, c.caller, c.text("id"), c.edit()))
}

func comment(c call) (object, error) {
	action := task.ActionComment
	if c.flag("reopen") {
		action = task.ActionReopen
	}
	return changed(c.board.Do(c.ctx, c.caller, c.text("id"), c.event(action)))
}

func done(c call) (object, error) {
	return changed(c.board.Do(c.ctx, c.caller, c.text("id"), c.event(task.ActionDone)))
}

func claim(c call) (_ object, err error) {
	e := c.event(task.ActionClaim)
	if lease := c.text("lease"); lease != "" {
		e.Lease, err = schedule.ParseDuration(lease)
		if err != nil {
			return nil, task.Invalid("`lease`: %v", err)
		}
	}
	var o api.Outcome
	if id := c.text("id"); id != "" {
		o, err = c.board.Do(c.ctx, c.caller, id, e)
	} else {
		o, err = c.board.ClaimNext(c.ctx, c.caller, store.Filter{Labels: c.values("labels")}, e)
	}
	if err != nil {
		return nil, err
	}
	held, o := api.ClaimedOf(c.ctx, c.board, o)
	result := objectOf(held.Task, api.StoredOf(o), object{
		"brief": held.Brief, "next": "Finish with task_done. Where the brief shows a command, use the tool of that name: it acts as the holder.",
	})
	delete(result, "acceptance") // it is in the brief
	return result.fit(maxResult), nil
}

// planned is changed, for a create or an update.
func (c call) planned(o api.Outcome, err error) (object, error) {
	if err != nil {
		return nil, err
	}
	return changed(api.Planned(c.ctx, c.board, o), nil)
}

func changed(o api.Outcome, err error) (object, error) {
	if err != nil {
		return nil, err
	}
	return objectOf(api.TaskOf(o.Task), api.StoredOf(o)).fit(maxResult), nil
}
