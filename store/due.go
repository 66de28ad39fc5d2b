package store

import (
	"database/sql"
	"slices"
	"strings"
	"time"

	"taskboard/store/task"
)

// Lanes for the tasks that their assignee cannot simply take.
const (
	// laneApproval holds what a tick must see to first: approvals, and tasks whose time begins to run.
	laneApproval = "approval"
	// LanePlan holds the plans.
	LanePlan = "plan"
	// LaneTool holds the tool jobs whose next step is a poll.
	LaneTool = "tool_job"
)

// Lane says who would take the task: its assignee, or a lane of its type.
func Lane(t task.Task) string {
	switch {
	case t.Type == task.Approval, t.AwaitsDeadline():
		return laneApproval
	case t.Type == task.Plan:
		return LanePlan
	case t.Type == task.HumanInput:
		return string(task.Human)
	case t.Type == task.ToolJob && !t.Woken && !t.Marks.Again:
		return LaneTool
	case t.InRepo() && t.Assignee.Name() != "":
		// Such work needs a slot, and must not queue behind what waits for the standing conversation.
		return "@new:" + t.Assignee.Name()
	}
	return string(t.Assignee)
}

// PersonLane reports whether a lane's tasks wait for a person.
func PersonLane(lane string, people []string) bool {
	return lane != LaneTool && task.Spec{Assignee: task.Assignee(lane)}.ForPerson(people)
}

// Lanes lists who would take the tasks that wait only for time: assignees and LaneTool.
func (r Reader) Lanes() ([]string, error) {
	const first = "SELECT min(lane) FROM tasks WHERE due IS NOT NULL AND open = 0 AND lane != '' AND lane > "
	return all(r, column[string], `WITH RECURSIVE lanes (name) AS (`+first+`''
			UNION ALL SELECT (`+first+`name) FROM lanes WHERE name IS NOT NULL)
		SELECT name FROM lanes WHERE name IS NOT NULL AND name NOT IN ('`+laneApproval+`', '`+LanePlan+`')`)
}

// DueAmong reads the due tasks of some lanes that a filter picks, in the order in which they should
// run, leaving out those in except. Unless limit is -1, each lane gives at most that many.
func (r Reader) DueAmong(f Filter, lanes []string, now time.Time, limit int, except []task.ID) ([]task.Task, error) {
	// The filter's parameters are numbered on from the highest before them, ?4.
	c := f.clause()
	picked := strings.Join(append([]string{""}, c.terms...), " AND ")
	return r.tasks(`WHERE n IN (SELECT due.n FROM json_each(?1) AS lanes JOIN tasks AS due ON due.n IN (
			SELECT n FROM tasks INDEXED BY tasks_lane WHERE lane = lanes.value AND lane != '' AND due IS NOT NULL AND open = 0 AND due <= ?2
			AND id NOT IN (SELECT value FROM json_each(?4))`+picked+workOrder+` LIMIT ?3))`+workOrder,
		slices.Concat(args{list(lanes), now.Unix(), limit, list(except)}, c.args)...)
}

// AnyDue reports whether DueAmong would find a task in a lane, at a fraction of its cost.
func (r Reader) AnyDue(lane string, now time.Time) (found bool, err error) {
	err = r.one(`SELECT EXISTS (SELECT 1 FROM tasks INDEXED BY tasks_lane
		WHERE lane = ? AND lane != '' AND due IS NOT NULL AND open = 0 AND due <= ?)`, args{lane, now.Unix()}, &found)
	return found, err
}

// DueIDs is DueAmong without reading the tasks, in no order.
func (r Reader) DueIDs(lanes []string, now time.Time) ([]task.ID, error) {
	return r.ids(`SELECT tasks.id FROM json_each(?1) AS lanes CROSS JOIN tasks INDEXED BY tasks_lane
		WHERE lane = lanes.value AND lane != '' AND due IS NOT NULL AND open = 0 AND due <= ?2`, list(lanes), now.Unix())
}

// DueMaySkip reads the tasks that are due, but whose market or catchUp setting may still hold them back.
func (r Reader) DueMaySkip(now time.Time) ([]task.Task, error) {
	return r.tasks("WHERE choosy AND open = 0 AND due <= ?", now.Unix())
}

// Behind reads the scheduled tasks that are due.
func (r Reader) Behind(now time.Time) ([]task.Task, error) {
	return r.tasks("WHERE due > 0 AND open = 0 AND due <= ?", now.Unix())
}

// Scheduled reads every open task that has a schedule.
func (r Reader) Scheduled() ([]task.Task, error) { return r.tasks("WHERE scheduled ORDER BY id") }

// SpentAfter reads the recurring tasks whose schedule has been used up beyond a time.
func (r Reader) SpentAfter(horizon time.Time) ([]task.Task, error) {
	return r.tasks("WHERE reached > ?", horizon.Unix())
}

// PolledElsewhere reads the open tool jobs that belong to another clone than the given one.
func (r Reader) PolledElsewhere(clone string) ([]task.Task, error) {
	return r.tasks("WHERE scheduled AND type = ? AND CAST(data AS TEXT) ->> '$.marks.poller' != ?", string(task.ToolJob), clone)
}

const overdue = `WHERE n IN (SELECT n FROM tasks WHERE wake <= ?1
	UNION ALL SELECT n FROM tasks WHERE lane = '` + laneApproval + `' AND lane != '' AND due <= ?1 AND open = 0) ORDER BY id`

// Expiring reads the tasks on which time may have to act: leases and tasks that expire, and approvals that are due.
func (r Reader) Expiring(now time.Time) ([]task.Task, error) { return r.tasks(overdue, now.Unix()) }

// NextWake gives the first time after now at which something falls due or expires, or the zero time.
func (r Reader) NextWake(now time.Time) (time.Time, error) {
	var next sql.NullInt64
	err := r.one(`SELECT min(at) FROM (SELECT min(due) AS at FROM tasks WHERE due > 0 AND open = 0 AND due > ?1
		UNION ALL SELECT min(wake) FROM tasks WHERE wake > ?1)`, args{now.Unix()}, &next)
	if !next.Valid {
		return time.Time{}, err
	}
	return fromUnix(next.Int64), err
}
