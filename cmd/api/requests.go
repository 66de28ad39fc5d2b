package api

import (
	"context"
	"time"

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
