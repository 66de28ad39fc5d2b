package store

import (
	"cmp"
	"database/sql"
	"slices"
	"strconv"
	"strings"
	"time"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

// RunGroup is something by which runs are added up.
type RunGroup string

// The groups.
const (
	ByDay     RunGroup = "day"
	ByTask    RunGroup = "task"
	ByAgent   RunGroup = "agent"
	ByOutcome RunGroup = "outcome"
)

// RunSum adds up the runs that agree in some groups. The fields of the other groups are zero.
type RunSum struct {
	// Day is a date, YYYY-MM-DD, in the zone of DateRuns.
	Day     string
	Task    task.ID
	Agent   string
	Outcome task.Outcome
	// Listed also counts skipped and missed occurrences.
	Listed int
	task.Total
}

const (
	daySeconds = 24 * 60 * 60
	sumColumns = "day, agent, outcome, n, tokens_in, tokens_out, cost, estimate"
	// total cannot overflow, whatever a receipt claims.
	sums = `sum(n), sum(iif(outcome IN ('skipped', 'missed'), 0, n)) AS runs, CAST(total(tokens_in) AS INTEGER), CAST(total(tokens_out) AS INTEGER),
		total(cost) / 1e9, total(estimate) / 1e9`
)

// amounts are the fields that the columns of sums fill.
func (s *RunSum) amounts() []any {
	return []any{&s.Listed, &s.Runs, &s.TokensIn, &s.TokensOut, &s.CostUSD, &s.EstimatedUSD}
}

// SumRuns adds up the runs that the filter picks, in the order of the groups. Whole days cost a few rows each, however many runs they have.
func (r Reader) SumRuns(f RunFilter, by ...RunGroup) ([]RunSum, error) {
	source, values, err := r.sumSource(f, slices.Contains(by, ByTask))
	if err != nil {
		return nil, err
	}
	var s RunSum
	var day int64
	var groups []string
	var fields []any
	for _, group := range by {
		groups = append(groups, string(group))
		fields = append(fields, map[RunGroup]any{ByDay: &day, ByTask: &s.Task, ByAgent: &s.Agent, ByOutcome: &s.Outcome}[group])
	}
	fields = append(fields, s.amounts()...)
	ending := " HAVING count(*) > 0"
	if groups != nil {
		ending = " GROUP BY " + strings.Join(groups, ", ") + " ORDER BY " + strings.Join(groups, ", ")
	}
	return all(r, func(rows *sql.Rows) (RunSum, error) {
		err := rows.Scan(fields...)
		if slices.Contains(by, ByDay) {
			s.Day = fromUnix(day * daySeconds).Format(time.DateOnly)
		}
		return s, err
	}, "SELECT "+strings.Join(append(groups, sums), ", ")+" FROM "+source+ending, values...)
}

// TotalOf is SumRuns with no groups.
func (r Reader) TotalOf(f RunFilter) (RunSum, error) {
	found, err := r.SumRuns(f)
	if len(found) == 0 {
		return RunSum{}, err
	}
	return found[0], err
}

// CostliestTasks is SumRuns by task for up to limit tasks that have run: the costliest first, and of equals that
// with more runs. Its sums have no Listed. Unless the filter narrows, it reads no other task's.
func (r Reader) CostliestTasks(f RunFilter, limit int) ([]RunSum, error) {
	scan := func(rows *sql.Rows) (s RunSum, err error) {
		err = rows.Scan(append([]any{&s.Task}, s.amounts()...)...)
		s.Listed = 0
		return s, err
	}
	if len(f.clause().terms) == 0 {
		return all(r, scan, `SELECT task, 0, n, CAST(tokens_in AS INTEGER), CAST(tokens_out AS INTEGER), cost / 1e9, estimate / 1e9
			FROM run_tasks ORDER BY cost DESC, n DESC, task DESC LIMIT ?`, limit)
	}
	source, values, err := r.sumSource(f, true)
	if err != nil {
		return nil, err
	}
	return all(r, scan, "SELECT task, "+sums+" FROM "+source+" GROUP BY task HAVING runs > 0 ORDER BY total(cost) DESC, runs DESC, task DESC LIMIT ?", append(values, limit)...)
}

// sumSource gives what follows FROM: the stored sums for whole days, and the runs themselves for the rest.
func (r Reader) sumSource(f RunFilter, byTask bool) (string, args, error) {
	stored, columns := "run_days ", sumColumns
	if byTask || f.Task != "" || f.Family != "" || f.Tasks.Narrows() {
		stored, columns = "run_sums ", "task, "+sumColumns
	}
	picked := f.clause()
	if f.ID != "" || !f.Before.IsZero() || !f.EndedSince.IsZero() {
		return "run_parts " + picked.String(), picked.args, nil
	}
	if f.Since.IsZero() {
		return stored + picked.String(), picked.args, nil
	}
	zone, err := r.runZone()
	if err != nil {
		return "", nil, err
	}
	first := dayOf(f.Since, zone)
	picked.and("started < ? AND day <= ?", f.Since.Unix()+2*daySeconds, first)
	f.Since = time.Time{}
	later := f.clause()
	later.and("day > ?", first)
	source := "(SELECT " + columns + " FROM run_parts " + picked.String() + " UNION ALL SELECT " + columns + " FROM " + stored + later.String() + ")"
	return source, append(picked.args, later.args...), nil
}

func dayOf(t time.Time, zone *time.Location) int64 {
	year, month, day := t.In(zone).Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.UTC).Unix() / daySeconds
}

// runZone is the zone in which runs are being dated.
func (r Reader) runZone() (*time.Location, error) {
	meta, err := r.Meta()
	zone, unknown := schedule.Zone(meta[RunZone])
	if unknown != nil {
		zone = time.UTC // DateRuns is still to come
	}
	return zone, err
}

// RunsDated reports, given Meta, whether every run has its date in the zone.
func RunsDated(meta map[MetaKey]string, zone *time.Location) bool {
	return meta[RunZone] == zone.String() && meta[Redated] == ""
}

// DateRuns gives the next limit runs their dates in a zone. It is repeated until RunsDated.
func (tx *Tx) DateRuns(zone *time.Location, limit int) error {
	meta, err := tx.Meta()
	if err != nil || RunsDated(meta, zone) {
		return err
	}
	after, _ := strconv.ParseInt(meta[Redated], 10, 64)
	if meta[RunZone] != zone.String() {
		after = 0
	}
	type dated struct{ seq, started, day int64 }
	runs, err := all(tx.Reader, func(rows *sql.Rows) (run dated, err error) {
		err = rows.Scan(&run.seq, &run.started, &run.day)
		return run, err
	}, "SELECT seq, started, day FROM runs WHERE seq > ? ORDER BY seq LIMIT ?", after, limit)
	if err != nil {
		return err
	}
	for _, run := range runs {
		day := dayOf(fromUnix(run.started), zone)
		if day == run.day {
			continue
		}
		if err := tx.exec("UPDATE runs SET day = ? WHERE seq = ?", day, run.seq); err != nil {
			return err
		}
	}
	reached := ""
	if len(runs) == limit {
		reached = strconv.FormatInt(runs[limit-1].seq, 10)
	}
	return cmp.Or(tx.SetMeta(RunZone, zone.String()), tx.SetMeta(Redated, reached))
}
