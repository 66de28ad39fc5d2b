package store

import (
	"cmp"
	"database/sql"
	"fmt"
	"slices"
	"strings"
	"time"

	"taskboard/store/task"
)

// Alert is an inbox entry that no task's state implies. Kind and Subject identify it.
type Alert struct {
	task.Attention
	Subject string
	// Task, if set, takes the alert with it when it is deleted or, unless its file is at fault, closed.
	Task task.ID
	// Until, if set, is when it lapses.
	Until time.Time
}

// SetAlert stores an alert or, if it has no message, removes it. It reports whether the alert came or went.
func (tx *Tx) SetAlert(a Alert) (news bool, err error) {
	if a.Message == "" {
		n, err := tx.count("DELETE FROM alerts WHERE kind = ? AND subject = ?", a.Kind, a.Subject)
		return n > 0, err
	}
	if err := tx.one("SELECT NOT EXISTS (SELECT 1 FROM alerts WHERE kind = ? AND subject = ?)", args{a.Kind, a.Subject}, &news); err != nil {
		return false, err
	}
	return news, tx.exec(`INSERT INTO alerts VALUES (?1, ?2, ?3, ?4, ?5)
		ON CONFLICT DO UPDATE SET message = ?4, until = ?5 WHERE message != ?4 OR until IS NOT ?5`, a.Kind, a.Subject, a.Task, a.Message, unix(a.Until))
}

// AlertOf is the alert that says an error, or with a nil error takes that back.
func AlertOf(kind task.Need, subject string, id task.ID, fault error) Alert {
	a := Alert{Attention: task.Attention{Kind: kind}, Subject: subject, Task: id}
	if fault != nil {
		a.Message = fault.Error()
	}
	return a
}

// Alerts reads the alerts that have not lapsed.
func (r Reader) Alerts(now time.Time) ([]Alert, error) {
	return all(r, func(rows *sql.Rows) (a Alert, err error) {
		var until sql.NullInt64
		if err = rows.Scan(&a.Kind, &a.Subject, &a.Task, &a.Message, &until); until.Valid {
			a.Until = fromUnix(until.Int64)
		}
		return a, err
	}, "SELECT kind, subject, task, message, until FROM alerts WHERE until IS NULL OR until > ? ORDER BY kind, subject", now.Unix())
}

// Item is one thing that needs a person.
type Item struct {
	task.Attention
	// Task has only a title, and perhaps a path, if the item is about no task.
	Task task.Task
	// Key stays the same for as long as the cause does.
	Key string
}

// inbox collects items.
type inbox struct {
	Reader
	facts task.Facts
	items []Item
}

func (in *inbox) add(t task.Task, a task.Attention, key ...any) {
	in.items = append(in.items, Item{a, t, fmt.Sprintln(a.Kind, t.ID, key)})
}

// Inbox reads everything that needs a person, most urgent first.
func (r Reader) Inbox(f task.Facts) ([]Item, error) {
	in := &inbox{Reader: r, facts: f}
	for _, part := range []func() error{in.own, in.ahead, in.questions, in.behindCanceled, in.quarantined, in.alerts} {
		if err := part(); err != nil {
			return nil, err
		}
	}
	slices.SortStableFunc(in.items, func(a, b Item) int {
		return cmp.Or(b.Task.Priority-a.Task.Priority, a.Task.Since.Compare(b.Task.Since), cmp.Compare(a.Task.ID, b.Task.ID))
	})
	return in.items, nil
}

func (in *inbox) own() error {
	tasks, err := in.tasks("WHERE need != ''")
	for _, t := range tasks {
		in.add(t, t.Attention(), t.Marks.Round, t.Marks.Step)
	}
	return err
}

func (in *inbox) questions() error {
	lanes, err := in.Lanes()
	if err != nil {
		return err
	}
	lanes = slices.DeleteFunc(lanes, func(lane string) bool { return !PersonLane(lane, in.facts.People) })
	tasks, err := in.DueIn(lanes, in.facts.Now, -1, nil)
	for _, t := range tasks {
		if _, wait := task.Ready(t, in.facts); wait == nil {
			in.add(t, task.Attention{Kind: task.NeedsAnswer, Message: "do it or answer it, then mark it done"}, t.Marks.Round, t.Marks.Step)
		}
	}
	return err
}

func (in *inbox) behindCanceled() error {
	const canceled = "SELECT task FROM tasks b INDEXED BY tasks_canceled CROSS JOIN edges ON blocker = b.id WHERE b.state = 'canceled' AND NOT b.archived"
	tasks, err := in.tasks("WHERE id IN (" + canceled + ") AND state = 'todo' AND NOT archived")
	for _, t := range tasks {
		rows, _, err := in.List(Filter{IDs: t.BlockedBy, Statuses: []task.Status{task.Canceled}})
		if err != nil {
			return err
		}
		var ids []string
		for _, row := range rows {
			ids = append(ids, string(row.ID))
		}
		message := fmt.Sprintf("it waits for %s, which was canceled or rejected", strings.Join(ids, ", "))
		remedy := task.Remedy{Means: task.ByUnblocking, Task: t.ID, Value: strings.Join(ids, ",")}
		in.add(t, task.Attention{Kind: task.NeedsBlocker, Message: message, Remedy: remedy}, ids)
	}
	return err
}

func (in *inbox) quarantined() error {
	files, err := in.FaultyFiles()
	for _, file := range files {
		t, err := in.about(file.Task, file.Path)
		if err != nil {
			return err
		}
		t.Path = file.Path
		in.add(t, task.Attention{Kind: task.NeedsFile, Message: file.Faults()[0].String()}, file.Path)
	}
	return err
}

func (in *inbox) alerts() error {
	alerts, err := in.Alerts(in.facts.Now)
	for _, a := range alerts {
		t, err := in.about(a.Task, a.Subject)
		if err != nil {
			return err
		}
		if !t.Archived && (!t.Marks.Status.Closed() || a.Kind == task.NeedsFile) {
			in.add(t, a.Attention, a.Subject, a.Until)
		}
	}
	return err
}

func (in *inbox) about(id task.ID, otherwise string) (task.Task, error) {
	t, err := in.Find(id)
	if t.ID == "" {
		t.Title, t.Priority = otherwise, 5
	}
	return t, err
}

// Notified lists the keys of the items that have been passed on.
func (r Reader) Notified() ([]string, error) {
	return all(r, column[string], "SELECT entry FROM notified")
}

// SetNotified records or forgets that an item was passed on. It is not a change of the board.
func (tx *Tx) SetNotified(key string, notified bool) error {
	query := "DELETE FROM notified WHERE entry = ?"
	if notified {
		query = "INSERT OR IGNORE INTO notified VALUES (?)"
	}
	_, err := tx.tx.Exec(query, key)
	return err
}
