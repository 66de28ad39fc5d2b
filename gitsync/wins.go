package gitsync

import (
	"context"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"taskboard/gitsync/arbiter"
	"taskboard/store"
	"taskboard/store/task"
)

// A decision, a result and a plan's beginning have no lease. If their clone is gone
// before it has synced, only the arbiter knows of them, and the task stands still everywhere.

const (
	// wonElsewhere opens the subject of the inbox entries that say so.
	wonElsewhere = "won elsewhere: "
	// winPatience is how long it is no news that a win has not arrived.
	winPatience = 10 * time.Minute
	// mostWins bounds those entries: a clone that merely never syncs must not flood the inbox.
	mostWins = 20
	// mostAsked bounds the tasks that PostgreSQL is asked about.
	mostAsked = 1000
)

// win is something that the arbiter knows and git has not brought.
type win struct {
	Task task.ID `json:"task"`
	// Here are the task's marks in this clone, and There those at the arbiter.
	Here  task.Marks `json:"here"`
	There task.Marks `json:"there"`
	// Copy is set for a recurring plan's occurrence, which stays lost when the plan goes on.
	Copy  task.ID     `json:"copy,omitzero"`
	Since time.Time   `json:"since"`
	Alert store.Alert `json:"alert"`
}

// winOf reports whether an entry holds a task up in this clone.
func winOf(t task.Task, e arbiter.Entry) (w win, holdsUp bool) {
	here, there := t.Marks, e.Marks
	if t.ID == "" || t.Archived || there.Holder != "" || here.Compare(there) >= 0 {
		return w, false
	}
	w = win{Task: t.ID, Here: here, There: there}
	about, what, remedy := t.ID, fmt.Sprintf("%s is %s in another clone", t.ID, there.Status), "run `taskboard reopen %s --force`"
	switch {
	case e.By.Action == task.ActionRecur && there.Status == task.Todo && t.When.Recurring():
		w.Copy = t.CopyMadeBy(there)
		about, what, remedy = w.Copy, fmt.Sprintf("%s was begun in another clone", w.Copy), "make up for it with `taskboard run %s`"
	case here.Status == there.Status && (here.Status == task.Todo || here.Status.Closed() || here.Round == there.Round):
		return w, false
	case t.Type == task.Approval && there.Status == task.Done:
		remedy = "run `taskboard reject %s`, and ask anew"
	}
	if e.By.Actor != "" {
		who := strings.TrimSuffix(e.By.Actor+" on "+e.By.Machine, " on ")
		what += fmt.Sprintf(" (%s by %s)", task.OneLine(string(e.By.Action), 20), task.OneLine(who, 200))
	}
	cause := fmt.Errorf("%s, and that has not arrived here; sync there and here or, if that clone is gone, %s", what, fmt.Sprintf(remedy, t.ID))
	w.Alert = store.AlertOf(task.NeedsSync, wonElsewhere+string(about), t.ID, cause)
	if here.Status.Closed() {
		w.Alert.Task = "" // the inbox shows no alert of a closed task
	}
	return w, true
}

// over reports whether the win has arrived, or someone has dealt with its task.
func (w win) over(r store.Reader) (bool, error) {
	t, err := r.Find(w.Task)
	if err != nil || t.Archived || w.Copy == "" {
		return t.Archived || t.Marks != w.Here, err
	}
	made, err := r.Find(w.Copy)
	return made.ID != "" || t.Marks.Round > w.There.Round || t.Marks.Status.Closed(), err
}

// awaitedWins reads the stored wins that are not over, by their alerts' subjects.
func awaitedWins(r store.Reader) (map[string]win, error) {
	meta, err := r.Meta()
	wins := map[string]win{}
	if err != nil || meta[store.Wins] == "" {
		return wins, err
	}
	if err := json.Unmarshal([]byte(meta[store.Wins]), &wins); err != nil {
		return nil, err
	}
	for subject, w := range wins {
		over, err := w.over(r)
		if err != nil {
			return nil, err
		}
		if over {
			delete(wins, subject)
		}
	}
	return wins, nil
}

// winsAmong gives the wins to wait for, now that the arbiter has these entries.
func winsAmong(r store.Reader, entries map[task.ID]arbiter.Entry, now time.Time) (map[string]win, error) {
	before, err := awaitedWins(r)
	if err != nil {
		return nil, err
	}
	wins := maps.Clone(before)
	maps.DeleteFunc(wins, func(_ string, w win) bool { return w.Copy == "" })
	var fresh []win
	for _, id := range sorted(entries) {
		t, err := r.Find(id)
		if err != nil {
			return nil, err
		}
		w, holdsUp := winOf(t, entries[id])
		if !holdsUp {
			continue
		}
		old := before[w.Alert.Subject]
		if old.There == w.There {
			wins[w.Alert.Subject] = old
			continue
		}
		over, err := w.over(r)
		if err != nil {
			return nil, err
		}
		if !over {
			w.Since = now
			fresh = append(fresh, w)
		}
	}
	for _, w := range fresh[:min(len(fresh), max(0, mostWins-len(wins)))] {
		wins[w.Alert.Subject] = w
	}
	return wins, nil
}

// awaitWins follows an exchange with the arbiter. It puts the wins that are long in arriving in the inbox, and Look takes them out again.
func (cl *Clone) awaitWins(ctx context.Context, v View, keeper arbiter.Keeper) error {
	entries := keeper.Seen()
	if v.Policy.Arbiter != "" {
		if !cl.gate.pollDue(pollEvery) {
			return nil
		}
		ids, err := v.Waiting(v.Facts.Now, mostAsked)
		if err != nil {
			return err
		}
		entries, err = keeper.Look(ctx, ids...)
		if err != nil {
			return err
		}
	}
	wins, err := winsAmong(v.Reader, entries, v.Facts.Now)
	if err != nil {
		return err
	}
	meta, err := v.Meta()
	if err != nil || len(wins) == 0 && meta[store.Wins] == "" {
		return err
	}
	var data []byte
	if len(wins) > 0 {
		data, _ = json.Marshal(wins) // plain values always encode
	}
	return cl.Note(func(tx *store.Tx) error {
		for _, subject := range slices.Sorted(maps.Keys(wins)) {
			if v.Facts.Now.Sub(wins[subject].Since) < winPatience {
				continue
			}
			if _, err := tx.SetAlert(wins[subject].Alert); err != nil {
				return err
			}
		}
		return tx.SetMeta(store.Wins, string(data))
	})
}
