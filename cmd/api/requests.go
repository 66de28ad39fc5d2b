package api

import (
	"context"
	"errors"
	"slices"
	"time"

	"taskboard/scan"
	"taskboard/scan/run"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// Duration is a length of time, in JSON as in a task file: 30m, 2d.
type Duration time.Duration

// UnmarshalText reads one.
func (d *Duration) UnmarshalText(text []byte) error {
	parsed, err := schedule.ParseDuration(string(text))
	*d = Duration(parsed)
	return err
}

// Request asks for something to happen to one task.
type Request struct {
	// ID is an id, a unique prefix of one, or a file's name. For Create it is the new id, by default a random one.
	ID      string `json:"id"`
	Message string `json:"message,omitzero"`
	Token   string `json:"token,omitzero"`
	// Version, if set, must still be the task's.
	Version string   `json:"if_version,omitzero"`
	Force   bool     `json:"force,omitzero"`
	Lease   Duration `json:"lease,omitzero"`
	// Run, if set, is the only run that Stop or Interrupt may end.
	Run task.RunID `json:"if_run,omitzero"`
}

func (r Request) event(action task.Action) task.Event {
	return task.Event{Action: action, Text: r.Message, Token: r.Token, Version: r.Version, Force: r.Force, Lease: time.Duration(r.Lease)}
}

// Changed is a task as a request left it.
type Changed struct {
	Task
	// Workdir is the work tree of a task with `work_in` that the request has claimed.
	Workdir string `json:"workdir,omitzero"`
	Stored
}

func (b *Board) change(ctx context.Context, action task.Action, work func(*board.Operation) error) (Changed, error) {
	t, stored, err := b.operate(ctx, action, work)
	return Changed{Task: taskOf(t), Stored: stored}, err
}

func (b *Board) do(ctx context.Context, action task.Action, r Request) (Changed, error) {
	return b.change(ctx, action, func(op *board.Operation) error { return op.Do(r.ID, r.event(action)) })
}

// Comment adds a comment.
func (b *Board) Comment(ctx context.Context, r Request) (Changed, error) {
	return b.do(ctx, task.ActionComment, r)
}

// Renew extends the caller's claim.
func (b *Board) Renew(ctx context.Context, r Request) (Changed, error) {
	return b.do(ctx, task.ActionRenew, r)
}

// Release gives up a claim.
func (b *Board) Release(ctx context.Context, r Request) (Changed, error) {
	return b.do(ctx, task.ActionRelease, r)
}

// Done finishes a task, or answers a question.
func (b *Board) Done(ctx context.Context, r Request) (Changed, error) {
	return b.do(ctx, task.ActionDone, r)
}

// Reopen starts a new round.
func (b *Board) Reopen(ctx context.Context, r Request) (Changed, error) {
	return b.do(ctx, task.ActionReopen, r)
}

// Approve accepts reviewed work, or grants a request.
func (b *Board) Approve(ctx context.Context, r Request) (Changed, error) {
	return b.do(ctx, task.ActionApprove, r)
}

// Reject sends reviewed work back, or refuses a request.
func (b *Board) Reject(ctx context.Context, r Request) (Changed, error) {
	return b.do(ctx, task.ActionReject, r)
}

// Cancel closes a task undone.
func (b *Board) Cancel(ctx context.Context, r Request) (Changed, error) {
	return b.do(ctx, task.ActionCancel, r)
}

// Edit is a new task, or a change to one.
type Edit struct {
	Request
	// From names the task that a new one is a copy of.
	From string `json:"from,omitzero"`
	// Key makes a new task's id. If that task exists, nothing changes.
	Key string `json:"key,omitzero"`
	// Set gives keys their values; "" clears one. Lists are separated by commas.
	Set map[task.Key]string `json:"set,omitzero"`
	// Add and Remove change the lists blocked_by and labels.
	Add    map[task.Key][]string `json:"add,omitzero"`
	Remove map[task.Key][]string `json:"remove,omitzero"`
	// When changes those parts of the schedule that it sets.
	When   schedule.When `json:"when,omitzero"`
	Status string        `json:"status,omitzero"`
}

// Empty reports whether the edit asks for nothing.
func (e Edit) Empty() bool {
	items := slices.Concat(e.Add["blocked_by"], e.Add["labels"], e.Remove["blocked_by"], e.Remove["labels"])
	return len(e.Set)+len(items) == 0 && e.When == (schedule.When{}) && e.Status == "" && e.Message == ""
}

func (e Edit) edit() board.Edit {
	return board.Edit{ID: task.ID(e.ID), From: e.From, Key: e.Key, Set: e.Set, Add: e.Add, Remove: e.Remove, When: e.When, Status: e.Status, Event: e.event("")}
}

// Create adds a task.
func (b *Board) Create(ctx context.Context, e Edit) (Changed, error) {
	return b.define(ctx, "create", e, func(op *board.Operation) error { return op.Create(e.edit()) })
}

// Update changes a task's definition, its status, or both.
func (b *Board) Update(ctx context.Context, e Edit) (Changed, error) {
	if e.Empty() {
		return Changed{}, task.Invalid("nothing to change; give a key, a status or a message")
	}
	return b.define(ctx, "update", e, func(op *board.Operation) error { return op.Update(e.ID, e.edit()) })
}

// define adds a warning for whatever this clone lacks to run the task. That
// cannot fail: the task is stored, and an error would make the caller try again.
func (b *Board) define(ctx context.Context, action task.Action, e Edit, work func(*board.Operation) error) (Changed, error) {
	t, stored, err := b.operate(ctx, action, work)
	if err != nil {
		return Changed{}, err
	}
	lacking, _ := query(ctx, b, func(v View) ([]string, error) { return scan.Unattended(b.clone, v.View, t, b.wording) })
	stored.Warnings = append(stored.Warnings, lacking...)
	changed := Changed{Task: taskOf(t), Stored: stored}
	if e.Status == "" || !t.InRepo() || t.Claim.Holder == "" || t.Marks.Status != task.InProgress || t.Marks.Run != "" {
		return changed, nil
	}
	tree, err := b.prepare(ctx, t)
	if err != nil {
		return Changed{}, err
	}
	changed.Workdir = tree.Dir
	return changed, nil
}

// Claimed is a task as its new holder sees it, with the claim's token.
type Claimed struct {
	Detail
	Brief string `json:"brief"`
	// Workdir is the work tree of a task with `work_in`.
	Workdir string `json:"workdir,omitzero"`
	Stored
}

// Claim takes a task.
func (b *Board) Claim(ctx context.Context, r Request) (Claimed, error) {
	return b.claim(ctx, func(op *board.Operation) error { return op.Do(r.ID, r.event(task.ActionClaim)) })
}

// NextClaim asks for the best ready task that has the labels, and is the caller's or nobody's.
type NextClaim struct {
	Labels []string `json:"labels,omitzero"`
	Lease  Duration `json:"lease,omitzero"`
}

// ClaimNext takes that task. It passes over those whose work trees cannot be prepared, and says so.
func (b *Board) ClaimNext(ctx context.Context, n NextClaim) (Claimed, error) {
	var failed []unprepared
	for {
		canWork := b.passing(failed)
		c, err := b.claim(ctx, func(op *board.Operation) error {
			op.CanWork = canWork
			return op.ClaimNext(store.Filter{Labels: n.Labels}, task.Event{Lease: time.Duration(n.Lease)})
		})
		u, refused := errors.AsType[unprepared](err)
		if refused {
			failed = append(failed, u)
			continue
		}
		if len(failed) > 0 && errors.Is(err, task.ErrNotFound) {
			return c, failed[0]
		}
		for _, u := range failed {
			c.Warnings = append(c.Warnings, u.Error())
		}
		return c, err
	}
}

// claim does not fail while the claim stands, since that would hide it from its holder.
func (b *Board) claim(ctx context.Context, work func(*board.Operation) error) (Claimed, error) {
	t, stored, err := b.operate(ctx, task.ActionClaim, work)
	if err != nil {
		return Claimed{}, err
	}
	c := Claimed{Detail: Detail{Task: taskOf(t), Body: t.Body}, Stored: stored}
	tree, err := b.prepare(ctx, t)
	if err != nil {
		return Claimed{}, err
	}
	if tree != nil {
		c.Workdir = tree.Dir
	}
	err = b.Read(ctx, func(v View) (err error) {
		c.Detail, err = v.Detail(t)
		if err != nil {
			return err
		}
		c.Brief, err = run.BriefIn(v.View, t, tree)
		return err
	})
	if err != nil {
		c.Warnings = append(c.Warnings, "it is claimed, but its brief could not be read: "+err.Error())
	}
	if c.Claim != nil {
		c.Claim.Token = t.Claim.Token
	}
	return c, nil
}
