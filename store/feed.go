package store

import (
	"cmp"
	"database/sql"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"taskboard/store/task"
)

// The feed keeps at least its newest feedLength events, and drops older ones feedTrim at a time.
const (
	feedLength = 100_000
	feedTrim   = 1000
)

// ErrFeedGap is the error for a cursor after which events are missing: they were
// dropped, or the database was rebuilt. The reader takes a new FeedEnd, and then reads the board afresh.
var ErrFeedGap = errors.New("the feed of events no longer reaches back to that position")

// Cursor is a position in the feed: the feed's name, a hyphen, and the id of the last event before it.
type Cursor string

// Event is one entry of the feed. It holds no free text.
type Event struct {
	// Cursor is the position after this event.
	Cursor Cursor
	At     time.Time
	// Task is empty if the event is about the board as a whole.
	Task   task.ID
	Action task.Action
	// Actor is empty for a change that came as a commit or from the arbiter.
	Actor string
	// Was and Status are the task's status before and after, if the event is a change of the task.
	Was, Status task.Status
	Run         task.RunID
}

// EventOf describes the change of a task that was `was`.
func EventOf(action task.Action, was, t task.Task) Event {
	return Event{Task: t.ID, Action: action, Was: was.Status(), Status: t.Status(), Run: cmp.Or(t.Marks.Run, was.Marks.Run)}
}

// Publish appends an event to the feed, at the transaction's time.
func (tx *Tx) Publish(e Event) error {
	result, err := tx.tx.Exec("INSERT INTO feed VALUES (NULL, ?, ?, ?, ?, ?, ?, ?)",
		tx.Facts.Now.Unix(), string(e.Task), string(e.Action), e.Actor, string(e.Was), string(e.Status), string(e.Run))
	if err != nil {
		return err
	}
	tx.changed = true
	id, err := result.LastInsertId()
	if err != nil || id%feedTrim != 0 {
		return err
	}
	return tx.exec("DELETE FROM feed WHERE id <= ?", id-feedLength)
}

const (
	feedName = "(SELECT value FROM meta WHERE key = 'feed')"
	feedLast = "(SELECT coalesce(max(id), 0) FROM feed)"
)

// FeedEnd is the position after the newest event.
func (r Reader) FeedEnd() (end Cursor, err error) {
	err = r.one("SELECT "+feedName+" || '-' || "+feedLast, nil, &end)
	return end, err
}

// Feed reads up to limit events after a position, oldest first.
func (r Reader) Feed(after Cursor, limit int) ([]Event, error) {
	name, digits, _ := strings.Cut(string(after), "-")
	position, err := strconv.ParseInt(digits, 10, 64)
	if err != nil {
		return nil, task.Invalid("%q is no position in the feed of events", after)
	}
	events, err := all(r, func(rows *sql.Rows) (e Event, err error) {
		var id, at int64
		err = rows.Scan(&id, &at, &e.Task, &e.Action, &e.Actor, &e.Was, &e.Status, &e.Run)
		e.Cursor, e.At = Cursor(fmt.Sprintf("%s-%d", name, id)), fromUnix(at)
		return e, err
	}, "SELECT id, at, task, action, actor, was, status, run FROM feed WHERE id > ? ORDER BY id LIMIT ?", position, limit)
	if err != nil {
		return nil, err
	}
	// Asked afterwards, so that events which are dropped meanwhile cannot go unnoticed.
	var reaches bool
	err = r.one("SELECT ? = "+feedName+" AND ? BETWEEN (SELECT coalesce(min(id), 1) - 1 FROM feed) AND "+feedLast, args{name, position}, &reaches)
	if err == nil && !reaches {
		return nil, ErrFeedGap
	}
	return events, err
}
