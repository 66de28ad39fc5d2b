package scan

import (
	"context"
	"maps"
	"slices"
	"time"

	"taskboard/gitsync"
	"taskboard/scan/advice"
	"taskboard/store"
	"taskboard/store/board"
)

const (
	// notifyRetry is how long a notify command that failed is left alone.
	notifyRetry = time.Minute
	// notifyRest keeps a busy board from spending its time on reading the inbox.
	notifyRest = 200 * time.Millisecond
)

// notifier passes new inbox entries on, beside the loop, so that a slow command holds up no tick.
type notifier struct {
	board    *gitsync.Clone
	kick     chan struct{}
	failedAt time.Time
	// email is that of git's user, once it has been needed.
	email string
	// settled is when the inbox last held nothing new.
	settled moment
}

// moment is all that the inbox depends on: what has happened, and the time.
type moment struct {
	feed store.Cursor
	now  time.Time
}

func (n *notifier) wake() {
	select {
	case n.kick <- struct{}{}:
	default:
	}
}

// run notifies after each kick, and once more when done is closed.
func (n *notifier) run(ctx context.Context, done <-chan struct{}) {
	for last := false; !last; {
		select {
		case <-n.kick:
		case <-done:
			last = true
		}
		if err := n.notify(ctx); err != nil && ctx.Err() == nil {
			n.board.Log().Warn("new inbox entries were not passed on; this is tried again", "error", n.board.Masker().Mask(err.Error()))
			n.failedAt = time.Now()
		}
		select {
		case <-time.After(notifyRest):
		case <-done:
		}
	}
}

func (n *notifier) notify(ctx context.Context) error {
	if ctx.Err() != nil || time.Since(n.failedAt) < notifyRetry {
		return nil
	}
	v, err := n.board.Import(ctx)
	if err != nil {
		return err
	}
	end, err := v.FeedEnd()
	now := moment{end, v.Facts.Now}
	if err != nil || now == n.settled {
		return err
	}
	person := n.person(ctx, v)
	fresh, gone, err := news(v, person)
	if err != nil {
		return err
	}
	if len(fresh)+len(gone) == 0 {
		n.settled = now
		return nil
	}
	// One process at a time, and it reads again what the last one left.
	lock, err := firstFree(n.board.LockPath("notify"))
	if lock == nil {
		return err
	}
	defer lock.Release()
	fresh, gone, err = news(v, person)
	if err != nil {
		return err
	}
	if err := n.mark(false, gone...); err != nil {
		return err
	}
	for _, item := range fresh {
		if err := n.passOn(ctx, v, item); err != nil {
			return err
		}
		if err := n.mark(true, item.Key); err != nil {
			return err
		}
	}
	return nil
}

// person is whose clone this is, or "" if the policy does not have the email of git's user.
func (n *notifier) person(ctx context.Context, v gitsync.View) string {
	if len(v.Policy.Emails) == 0 {
		return ""
	}
	if n.email == "" {
		user, _ := n.board.Actor(ctx, board.Caller{}, v.Policy) // only a caller's name can be at fault
		n.email = user.Email
	}
	return v.Policy.PersonAt(n.email)
}

// news gives the inbox's entries that have not been passed on, and the keys of those
// that have left it. With a person, only those count that are theirs or anybody's.
func news(v gitsync.View, person string) (fresh []board.InboxEntry, gone []string, err error) {
	items, err := v.Inbox()
	if err != nil {
		return nil, nil, err
	}
	keys, err := v.Notified()
	passed := map[string]bool{}
	for _, key := range keys {
		passed[key] = true
	}
	for _, item := range items {
		if person != "" && !item.IsFor(person, v.Facts.People) {
			continue
		}
		if !passed[item.Key] {
			fresh = append(fresh, item)
		}
		delete(passed, item.Key)
	}
	return fresh, slices.Collect(maps.Keys(passed)), err
}

func (n *notifier) mark(notified bool, keys ...string) error {
	return n.board.Note(func(tx *store.Tx) error {
		for _, key := range keys {
			if err := tx.SetNotified(key, notified); err != nil {
				return err
			}
		}
		return nil
	})
}

func (n *notifier) passOn(ctx context.Context, v gitsync.View, item board.InboxEntry) error {
	masker := n.board.Masker()
	item.Task.Title, item.Message = masker.Mask(item.Task.Title), masker.Mask(item.Message)
	item.Attention = item.Worded(advice.Shell)
	n.board.Log().Info("needs a person", "kind", item.Kind, "task", item.Task.ID, "title", item.Task.Title, "message", item.Message)
	local, err := n.board.Local()
	if err != nil || local.Notify.IsZero() {
		return err
	}
	notice, err := noticeOf(ctx, n.board, v, item, masker)
	if err != nil {
		return err
	}
	return notice.send(ctx, n.board, local.Notify, masker)
}
