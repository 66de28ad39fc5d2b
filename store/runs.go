package store

import (
	"cmp"
	"database/sql"
	"time"

	"taskboard/store/task"
)

// SaveRun stores a receipt. One that is there already
// is only replaced by a better informed one: an ending replaces
// `running`, and the runner's own word replaces another's `interrupted`.
func (tx *Tx) SaveRun(run task.Run) error {
	return tx.exec(`INSERT INTO runs (id, task, agent, occurrence, outcome, started, ended, detail, steps, tokens_in, tokens_out, cost_usd, clone, mine, estimated)
		VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?13, ?14, ?15)
		ON CONFLICT (id) DO UPDATE SET (occurrence, outcome, started, ended, detail, steps, tokens_in, tokens_out, cost_usd, estimated) = (?4, ?5, ?6, ?7, ?8, ?9, ?10, ?11, ?12, ?15)
		WHERE outcome = 'running' OR outcome = 'interrupted' AND ?5 NOT IN ('running', 'interrupted')`,
		run.ID, run.Task, run.Agent, run.Occurrence, run.Outcome, run.Started.Unix(), run.Ended.Unix(), run.Detail,
		run.Steps, run.TokensIn, run.TokensOut, run.CostUSD, run.Clone, run.Clone == tx.Facts.Clone, run.Estimated)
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
	ID    task.RunID
	Task  task.ID
	Agent string
	// Family picks the runs of a task and of all its descendants.
	Family task.ID
	// Tasks picks the runs of the tasks that it picks, closed and archived ones too.
	Tasks Filter
	// Since picks the runs that started then or later, and Before those that started earlier than that.
	Since, Before time.Time
}

// Runs reads receipts, newest first.
func (r Reader) Runs(f RunFilter) ([]task.Run, error) {
	var c clause
	for _, term := range [][2]string{{"id = ?", string(f.ID)}, {"task = ?", string(f.Task)}, {"agent = ?", f.Agent}} {
		if term[1] != "" {
			c.and(term[0], term[1])
		}
	}
	if f.Family != "" {
		c.and("task IN "+family, string(f.Family))
	}
	if f.Tasks.Narrows() {
		tasks := f.Tasks.clause()
		c.and("EXISTS (SELECT 1 FROM tasks "+tasks.String()+" AND tasks.id = runs.task)", tasks.args...)
	}
	if !f.Since.IsZero() {
		c.and("started >= ?", f.Since.Unix())
	}
	if !f.Before.IsZero() {
		c.and("started < ?", f.Before.Unix())
	}
	return all(r, scanRun, selectRun+c.String()+" ORDER BY started DESC, seq DESC", c.args...)
}

// LiveRuns reads the runs that this clone started and has not seen end.
func (r Reader) LiveRuns() ([]task.Run, error) {
	return all(r, scanRun, selectRun+"INDEXED BY runs_live WHERE outcome = 'running' AND mine ORDER BY seq")
}

// RunClones lists the clones that have receipts.
func (r Reader) RunClones() ([]string, error) {
	return all(r, column[string], "SELECT DISTINCT clone FROM runs WHERE clone != '' AND outcome NOT IN ('skipped', 'missed') ORDER BY clone")
}

// DisownRuns makes the runs under way another clone's, as they are in a copy of a clone's folder.
func (tx *Tx) DisownRuns() error { return tx.exec("UPDATE runs SET mine = 0 WHERE mine") }

// ForgetSkips removes the records of skipped and missed occurrences made before a time.
func (tx *Tx) ForgetSkips(before time.Time) error {
	return tx.exec("DELETE FROM runs WHERE started < ? AND outcome IN ('skipped', 'missed')", before.Unix())
}

// Delegate notes that a run or a pulled claim, while it worked on origin, created a task. It returns how many that has created.
func (tx *Tx) Delegate(by string, origin, id task.ID) (n int, err error) {
	err = tx.exec("INSERT OR IGNORE INTO delegated VALUES (?, ?, ?)", by, id, origin)
	if err == nil {
		err = tx.one("SELECT count(*) FROM delegated WHERE run = ?", args{by}, &n)
	}
	return n, err
}

// Conversation reads what was saved of an agent's conversation about a task
// or, if id is empty, of its standing conversation.
func (r Reader) Conversation(agent string, id task.ID) (data []byte, err error) {
	err = r.one("SELECT data FROM conversations WHERE agent = ? AND task = ?", args{agent, id}, &data)
	return data, err
}

// SaveConversation stores that, or forgets it if data is nil.
func (tx *Tx) SaveConversation(agent string, id task.ID, data []byte) error {
	if data == nil {
		return tx.exec("DELETE FROM conversations WHERE agent = ? AND task = ?", agent, id)
	}
	return tx.exec("INSERT OR REPLACE INTO conversations VALUES (?, ?, ?)", agent, id, data)
}

// Poll is a tool job's cursor, and the output that came with it.
type Poll struct {
	Cursor  []byte
	Message string
	// Context is the tool's choice of conversation, if it made one.
	Context *bool
}

// Poll reads a tool job's last poll.
func (r Reader) Poll(id task.ID) (p Poll, err error) {
	err = r.one("SELECT cursor, message, context FROM polls WHERE task = ?", args{id}, &p.Cursor, &p.Message, &p.Context)
	return p, err
}

// SavePoll stores cursor and output together.
func (tx *Tx) SavePoll(id task.ID, p Poll) error {
	return tx.exec("INSERT OR REPLACE INTO polls VALUES (?, ?, ?, ?)", id, p.Cursor, p.Message, p.Context)
}

// Origin gives the task whose run or claim created t here, or else t's parent.
func (r Reader) Origin(t task.Task) (task.ID, error) {
	var creator string
	err := r.one("SELECT origin FROM delegated WHERE task = ?", args{t.ID}, &creator)
	return cmp.Or(task.ID(creator), t.Parent), err
}
