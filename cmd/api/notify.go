package api

import (
	"context"
	"fmt"

	"taskboard/scan"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Notifier is this clone's notify command, with its secrets masked. Its command is empty if there is none.
type Notifier struct {
	config.Tool
	// Sent is the test message that it has just been given.
	Sent *scan.Notice `json:"sent,omitzero"`
}

// Notifier reads it.
func (b *Board) Notifier(context.Context, struct{}) (Notifier, error) {
	local, err := b.clone.Local()
	tool := local.Notify.Masked(b.clone.Masker())
	tool.Command = append([]string{}, tool.Command...)
	return Notifier{Tool: tool}, err
}

// changeNotify is for people: an agent could silence its own warnings, or send the inbox elsewhere.
const changeNotify = "set, test or remove the notify command"

// SetNotifier sends a test message through a command, and makes it the notify command if that succeeds. It takes no name.
func (b *Board) SetNotifier(ctx context.Context, n NewTool) (Notifier, error) {
	if err := b.mustBePerson(ctx, changeNotify); err != nil {
		return Notifier{}, err
	}
	if len(n.Command) == 0 || n.Command[0] == "" {
		return Notifier{}, task.Invalid("a command is needed: taskboard notify set -- COMMAND...")
	}
	to := config.Notifier{Tool: config.Tool{Command: n.Command}}
	// A program that is missing fails the test.
	if _, err := b.complete(n, &to.Tool); err != nil {
		return Notifier{}, err
	}
	tried, err := b.tryNotifier(ctx, to)
	if err != nil {
		return Notifier{}, fmt.Errorf("%w; nothing was changed", err)
	}
	if err := to.StoreSecrets(); err != nil {
		return Notifier{}, err
	}
	if _, err := b.clone.Configure(func(l *config.Local) error { l.Notify = to; return nil }); err != nil {
		to.Secrets.Discard()
		return Notifier{}, err
	}
	return tried, nil
}

// TestNotifier sends a test message.
func (b *Board) TestNotifier(ctx context.Context, _ struct{}) (Notifier, error) {
	if err := b.mustBePerson(ctx, changeNotify); err != nil {
		return Notifier{}, err
	}
	local, err := b.clone.Local()
	if err != nil {
		return Notifier{}, err
	}
	if local.Notify.IsZero() {
		return Notifier{}, errNoNotifier()
	}
	return b.tryNotifier(ctx, local.Notify)
}

func (b *Board) tryNotifier(ctx context.Context, to config.Notifier) (Notifier, error) {
	lead, err := query(ctx, b, func(v View) (string, error) { return v.Policy.Lead, nil })
	if err != nil {
		return Notifier{}, err
	}
	sent, err := scan.TryNotifier(ctx, b.clone, lead, to)
	if err != nil {
		return Notifier{}, fmt.Errorf("the test message was not sent: %w", err)
	}
	return Notifier{to.Masked(b.clone.MaskerWith(to.Tool)), &sent}, nil
}

// RemoveNotifier removes the notify command and its secrets.
func (b *Board) RemoveNotifier(ctx context.Context, _ struct{}) (Altered, error) {
	if err := b.mustBePerson(ctx, changeNotify); err != nil {
		return Altered{}, err
	}
	_, err := b.clone.Configure(func(l *config.Local) error {
		if l.Notify.IsZero() {
			return errNoNotifier()
		}
		l.Notify = config.Notifier{}
		return nil
	})
	return Altered{Name: "notify", Removed: true}, err
}

func errNoNotifier() error {
	return task.Invalid("this clone has no notify command; `taskboard notify set -- COMMAND...` sets one")
}
