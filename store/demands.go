package store

import (
	"database/sql"
	"time"

	"taskboard/store/task"
)

// Demand is what a clone must have to start a task. Many tasks have the same.
type Demand struct {
	Assignee           task.Assignee
	Verify, Tool, Repo string
}

// names is the demand as the column of that name has it.
func (d Demand) names() string { return lines([]string{string(d.Assignee), d.Verify, d.Tool, d.Repo}) }

// namesOf is empty for a task that no agent is to start.
func namesOf(t task.Task) string {
	if t.Assignee == "" || t.Type == task.Plan || t.ForPerson(nil) {
		return ""
	}
	d := Demand{Assignee: t.Assignee, Verify: t.Verify, Repo: t.WorkIn}
	if t.Type == task.ToolJob {
		d.Tool = t.ToolName
	}
	return d.names()
}

func namesList(demands []Demand) string {
	var names []string
	for _, d := range demands {
		names = append(names, d.names())
	}
	return list(names)
}

// Demands lists, each once, those of the tasks that wait only for time. It reads one row for each.
func (r Reader) Demands() ([]Demand, error) {
	const first = "SELECT min(names) FROM tasks INDEXED BY tasks_names WHERE due IS NOT NULL AND open = 0 AND names != '' AND names > "
	return all(r, func(rows *sql.Rows) (Demand, error) {
		names, err := column[string](rows)
		if err != nil {
			return Demand{}, err
		}
		parts := fromLines[string](names)
		return Demand{task.Assignee(parts[0]), parts[1], parts[2], parts[3]}, nil
	}, `WITH RECURSIVE demands (found) AS (`+first+`''
			UNION ALL SELECT (`+first+`found) FROM demands WHERE found IS NOT NULL)
		SELECT found FROM demands WHERE found IS NOT NULL`)
}

// Unstarted lists up to limit tasks with any of the demands that have waited to start since a time or longer, the longest
// waiting of each demand first. One that has only missed its occurrences since then is among them; one with an alert of the kind is not.
func (r Reader) Unstarted(demands []Demand, since, now time.Time, kind task.Need, limit int) ([]task.ID, error) {
	const unalerted = " AND NOT EXISTS (SELECT 1 FROM alerts WHERE kind = ?4 AND subject = t.id)"
	return r.ids(`SELECT t.id FROM json_each(?1) AS wanted CROSS JOIN tasks AS t INDEXED BY tasks_names
			WHERE names = wanted.value AND names != '' AND due IS NOT NULL AND open = 0 AND since <= ?2 AND due <= ?3 AND NOT choosy
			AND NOT EXISTS (`+freedLater+`)`+unalerted+`
		UNION ALL SELECT t.id FROM tasks AS t INDEXED BY tasks_choosy
			WHERE choosy AND open = 0 AND due IS NOT NULL AND names IN (SELECT value FROM json_each(?1))
			AND (since <= ?2 AND due <= ?3 AND NOT EXISTS (`+freedLater+`) OR (`+firstMissed+`) <= ?2
				OR type = 'tool_job' AND (`+unpolledSince+`) <= ?2)`+unalerted+`
		LIMIT ?5`, namesList(demands), since.Unix(), now.Unix(), string(kind), limit)
}

const (
	// freedLater finds a blocker of t that was closed after ?2.
	freedLater = `SELECT 1 FROM edges CROSS JOIN tasks AS b ON b.id = blocker CROSS JOIN records ON records.n = b.n
		WHERE task = t.id AND unixepoch(CAST(data AS TEXT) ->> '$.closed') > ?2`
	// firstMissed is when t first missed an occurrence after its last run.
	firstMissed = `SELECT min(started) FROM runs WHERE task = t.id AND outcome = 'missed' AND started >= coalesce(
		(SELECT max(started) FROM runs WHERE task = t.id AND outcome NOT IN ('skipped', 'missed')), 0)`
	// unpolledSince stands in for that with a tool job, whose misses are not recorded: when it got its schedule, if it has passed an occurrence.
	unpolledSince = `SELECT unixepoch(CAST(data AS TEXT) ->> '$.since') FROM records WHERE n = t.n AND CAST(data AS TEXT) ->> '$.passed' IS NOT NULL`
)

// AtWork reports whether a task with any of the demands is held, or has had a run that ended since a time, in any clone.
func (r Reader) AtWork(demands []Demand, since time.Time) (found bool, err error) {
	const wanted = "names IN (SELECT value FROM json_each(?1))"
	err = r.one(`SELECT EXISTS (SELECT 1 FROM tasks INDEXED BY tasks_held WHERE state = 'in_progress' AND NOT archived AND `+wanted+`)
		OR EXISTS (SELECT 1 FROM runs INDEXED BY runs_ended CROSS JOIN tasks ON tasks.id = task
			WHERE ended >= ?2 AND outcome NOT IN ('skipped', 'missed') AND `+wanted+")", args{namesList(demands), since.Unix()}, &found)
	return found, err
}

// HasWorked reports whether anyone of a name has claimed a task here, or has left a result or a receipt in any clone.
func (r Reader) HasWorked(name string) (found bool, err error) {
	err = r.one(`SELECT EXISTS (SELECT 1 FROM feed WHERE action = 'claim' AND actor = ?1)
		OR EXISTS (SELECT 1 FROM comments WHERE kind = 'result' AND author = ?1)
		OR EXISTS (SELECT 1 FROM runs WHERE agent = ?1 AND outcome NOT IN ('skipped', 'missed'))`, args{name}, &found)
	return found, err
}
