package store

import (
	"database/sql"
	"encoding/json"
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
	var changed int64
	if a.Message == "" {
		changed, err = tx.count("DELETE FROM alerts WHERE kind = ? AND subject = ?", a.Kind, a.Subject)
		news = changed > 0
	} else {
		if err := tx.one("SELECT NOT EXISTS (SELECT 1 FROM alerts WHERE kind = ? AND subject = ?)", args{a.Kind, a.Subject}, &news); err != nil {
			return false, err
		}
		remedy, _ := json.Marshal(a.Remedy)
		changed, err = tx.count(`INSERT INTO alerts VALUES (?1, ?2, ?3, ?4, ?5, ?6)
			ON CONFLICT DO UPDATE SET message = ?4, until = ?5, remedy = ?6 WHERE message != ?4 OR until IS NOT ?5`,
			a.Kind, a.Subject, a.Task, a.Message, unix(a.Until), string(remedy))
	}
	if err != nil || changed == 0 {
		return false, err
	}
	return news, tx.Publish(Event{Task: a.Task, Action: "alert", Actor: task.System().Name})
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
		var remedy []byte
		if err := rows.Scan(&a.Kind, &a.Subject, &a.Task, &a.Message, &until, &remedy); err != nil {
			return a, err
		}
		if until.Valid {
			a.Until = fromUnix(until.Int64)
		}
		err = json.Unmarshal(remedy, &a.Remedy)
		return a, err
	}, "SELECT kind, subject, task, message, until, remedy FROM alerts WHERE until IS NULL OR until > ? ORDER BY kind, subject", now.Unix())
}

// ForgetAlerts removes the alerts that have lapsed, and those that their tasks have taken with them.
func (tx *Tx) ForgetAlerts(now time.Time) error {
	return tx.exec(`DELETE FROM alerts WHERE until <= ?
		OR EXISTS (SELECT 1 FROM tasks WHERE id = alerts.task AND (archived OR state IN ('done', 'canceled') AND kind != ?))`, now.Unix(), task.NeedsFile)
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
