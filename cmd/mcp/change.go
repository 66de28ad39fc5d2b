package mcp

import (
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

func (c call) request() api.Request {
	return api.Request{ID: c.text("id"), Message: c.text("message"), Token: c.text("token")}
}

func (c call) edit() api.Edit {
	e := api.Edit{
		Set:    map[task.Key]string{},
		Add:    map[task.Key][]string{"blocked_by": c.arguments["add_blocked_by"], "labels": c.arguments["add_labels"]},
		Remove: map[task.Key][]string{"blocked_by": c.arguments["remove_blocked_by"], "labels": c.arguments["remove_labels"]},
		When:   schedule.When{Kind: schedule.Kind(strings.ToLower(c.text("when.kind"))), Value: c.text("when.value"), TZ: c.text("when.tz")},
		Status: c.text("status"), Request: c.request(), From: c.text("from"), Key: c.text("key"),
	}
	for _, key := range append(keys(), param{name: "title"}, param{name: "when"}) {
		if _, given := c.arguments[key.name]; given {
			e.Set[task.Key(key.name)] = c.text(key.name)
		}
	}
	return e
}

func create(c call) (object, error) {
	if c.text("file") != "" {
		return changed(c.board.CreateFile(c.ctx, api.FileEdit{Edit: c.edit(), File: api.File{Text: []byte(c.text("file"))}}))
	}
	if strings.TrimSpace(c.text("title")+c.text("from")) == "" {
		return nil, task.Invalid("task_create needs the argument `title`, unless it has `file` or `from`")
	}
	return changed(c.board.Create(c.ctx, c.edit()))
}

func update(c call) (object, error) { return changed(c.board.Update(c.ctx, c.edit())) }
func done(c call) (object, error)   { return changed(c.board.Done(c.ctx, c.request())) }

func comment(c call) (object, error) {
	if c.flag("reopen") {
		return changed(c.board.Reopen(c.ctx, c.request()))
	}
	return changed(c.board.Comment(c.ctx, c.request()))
}

func claim(c call) (_ object, err error) {
	r := c.request()
	if c.text("lease") != "" {
		if err := r.Lease.UnmarshalText([]byte(c.text("lease"))); err != nil {
			return nil, task.Invalid("`lease`: %v", err)
		}
	}
	var held api.Claimed
	if r.ID != "" {
		held, err = c.board.Claim(c.ctx, r)
	} else {
		held, err = c.board.ClaimNext(c.ctx, api.NextClaim{Labels: c.values("labels"), Lease: r.Lease})
	}
	if err != nil {
		return nil, err
	}
	result := objectOf(held.Task, held.Stored, object{
		"brief": held.Brief, "next": "Finish with task_done. Where the brief shows a command, use the tool of that name: it acts as the holder.",
	})
	if held.Workdir != "" {
		result["workdir"] = held.Workdir
	}
	delete(result, "acceptance") // it is in the brief
	return result.fit(maxResult), nil
}

func changed(t api.Changed, err error) (object, error) {
	if err != nil {
		return nil, err
	}
	return objectOf(t).fit(maxResult), nil
}
