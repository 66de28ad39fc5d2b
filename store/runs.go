package store

import (
	"cmp"
	"database/sql"
	"time"

	"taskboard/store/task"
)

// SaveRun stores receipts. One that is there already
// is only replaced by a better informed one: an ending replaces
// `running`, and the runner's own word replaces another's `interrupted`.
func (tx *Tx) SaveRun(runs ...task.Run) error {
	if len(runs) == 0 {
		return nil
	}
	zone, err := tx.runZone()
	if err != nil {
		return err
	}
	for _, run := range runs {
		if err := tx.saveRun(run, zone); err != nil {
			return err
		}
	}
	return nil
}

func (tx *Tx) saveRun(run task.Run, zone *time.Location) error {
	return tx.exec(`INSERT INTO runs (id, task, agent, occurrence, outcome, started, ended, detail, steps, tokens_in, tokens_out, cost_usd, clone, mine, estimated, day)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15, ?16)
		ON CONFLICT (id) DO UPDATE SET (occurrence, outcome, started, ended, detail, steps, tokens_in, tokens_out, cost_usd, estimated, day) = (?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?15, ?16)
		WHERE outcome = 'running' OR outcome = 'interrupted' AND ?5 NOT IN ('running', 'interrupted')`,
		run.ID, run.Task, run.Agent, run.Occurrence, run.Outcome, run.Started.Unix(), run.Ended.Unix(), run.Detail,
		run.Steps, run.TokensIn, run.TokensOut, run.CostUSD, run.Clone, run.Clone == tx.Facts.Clone, run.Estimated, dayOf(run.Started, zone))
}

const selectRun = "SELECT id, task, agent, clone, occurrence, outcome, started, ended, detail, steps, tokens_in, tokens_out, cost_usd, estimated FROM runs "

func scanRun(rows *sql.Rows) (run task.Run, err error) {
	var started, ended int64
	err = rows.Scan(&run.ID, &run.Task, &run.Agent, &run.Clone, &run.Occurrence, &run.Outcome, &started, &ended, &run.Detail,
		&run.Steps, &run.TokensIn, &run.TokensOut, &run.CostUSD, &run.Estimated)
	run.Started, run.Ended = fromUnix(started), fromUnix(ended)
	return run, err
}

// RunFilter picks runs. The zero value picks all.
type RunFilter struct {
	ID           task.RunID
	Task         task.ID
	Agent, Clone string
	// Family picks the runs of a task and of all its descendants.
	Family task.ID
	// Tasks picks the runs of the tasks that it picks, closed and archived ones too.
	Tasks Filter
	// Since picks the runs that started then or later, and Before those that started earlier than that.
	Since, Before time.Time
	// EndedSince picks those that ended then or later.
	EndedSince time.Time
	// Limit and Offset pick a page of a list. Sums ignore them.
	Limit, Offset int
}

func (f RunFilter) clause() (c clause) {
	for _, term := range [][2]string{{"id = ?", string(f.ID)}, {"task = ?", string(f.Task)}, {"agent = ?", f.Agent}, {"clone = ?", f.Clone}} {
		if term[1] != "" {
			c.and(term[0], term[1])
		}
	}
	if f.Family != "" {
		c.and("task IN "+family, string(f.Family))
	}
	if f.Tasks.Narrows() {
		tasks := f.Tasks.clause()
		c.and("task IN (SELECT id FROM tasks "+tasks.String()+")", tasks.args...)
	}
	if !f.Since.IsZero() {
		c.and("started >= ?", f.Since.Unix())
	}
	if !f.Before.IsZero() {
		c.and("started < ?", f.Before.Unix())
	}
	if !f.EndedSince.IsZero() {
		c.and("seq IN (SELECT seq FROM runs WHERE ended >= ?)", f.EndedSince.Unix())
	}
	return c
}

// Runs reads receipts, newest first.
func (r Reader) Runs(f RunFilter) ([]task.Run, error) {
	c := f.clause()
	return all(r, scanRun, selectRun+c.String()+" ORDER BY started DESC, seq DESC LIMIT ? OFFSET ?", append(c.args, cmp.Or(f.Limit, -1), f.Offset)...)
}

// LiveRuns reads the runs that this clone started and has not seen end.
func (r Reader) LiveRuns() ([]task.Run, error) {
	return all(r, scanRun, selectRun+"INDEXED BY runs_live WHERE outcome = 'running' AND mine ORDER BY seq")
}

// RunClones lists the clones that have receipts.
func (r Reader) RunClones() ([]string, error) {
	const first = "SELECT min(clone) FROM runs INDEXED BY runs_clone WHERE outcome NOT IN ('skipped', 'missed') AND clone > "
	return all(r, column[string], `WITH RECURSIVE clones (name) AS (`+first+`''
			UNION ALL SELECT (`+first+`name) FROM clones WHERE name IS NOT NULL)
		SELECT name FROM clones WHERE name IS NOT NULL`)
}

// DisownRuns makes the runs under way another clone's, as they are in a copy of a clone's folder.
func (tx *Tx) DisownRuns() error { return tx.exec("UPDATE runs SET mine = 0 WHERE mine") }

// ForgetSkips removes the records of skipped and missed occurrences made before a time.
func (tx *Tx) ForgetSkips(before time.Time) error {
	return tx.exec("DELETE FROM runs INDEXED BY runs_skipped WHERE started < ? AND outcome IN ('skipped', 'missed')", before.Unix())
}

// LatestRun reads the receipt of the last run that started for a task. It is the zero value if none has.
func (r Reader) LatestRun(id task.ID) (task.Run, error) {
	return r.latestRun(id, "'skipped', 'missed'")
}

// LatestEndedRun is LatestRun without the runs that are under way.
func (r Reader) LatestEndedRun(id task.ID) (task.Run, error) {
	return r.latestRun(id, "'skipped', 'missed', 'running'")
}

func (r Reader) latestRun(id task.ID, but string) (task.Run, error) {
	runs, err := all(r, scanRun, selectRun+"WHERE task = ? AND outcome NOT IN ("+but+") ORDER BY started DESC, seq DESC LIMIT 1", string(id))
	if len(runs) == 0 {
		return task.Run{}, err
	}
	return runs[0], err
}
