package store

import (
	"database/sql"

	"taskboard/store/task"
)

// CountByStatus counts the tasks that are not archived. Every status is a key.
func (r Reader) CountByStatus() (map[task.Status]int, error) {
	counts := map[task.Status]int{}
	for _, status := range task.Statuses() {
		counts[status] = 0
	}
	err := r.each("SELECT status, count(*) FROM tasks WHERE NOT archived GROUP BY status", nil, func(rows *sql.Rows) error {
		var status task.Status
		var n int
		err := rows.Scan(&status, &n)
		counts[status] = n
		return err
	})
	return counts, err
}

// CountPending counts the changes that are not in git yet.
func (r Reader) CountPending() (n int, err error) {
	err = r.one("SELECT count(*) FROM outbox", nil, &n)
	return n, err
}

// RunSum adds up one agent's runs with one outcome.
type RunSum struct {
	Agent   string
	Outcome task.Outcome
	task.Total
}

// SumRuns adds up a clone's runs that have ended, by agent and outcome.
func (r Reader) SumRuns(clone string) ([]RunSum, error) {
	return all(r, func(rows *sql.Rows) (s RunSum, err error) {
		err = rows.Scan(&s.Agent, &s.Outcome, &s.Runs, &s.TokensIn, &s.TokensOut, &s.CostUSD)
		return s, err
	}, `SELECT agent, outcome, count(*), coalesce(sum(tokens_in), 0), coalesce(sum(tokens_out), 0), total(cost_usd)
		FROM runs WHERE clone = ? AND outcome != 'running' GROUP BY agent, outcome ORDER BY agent, outcome`, clone)
}
