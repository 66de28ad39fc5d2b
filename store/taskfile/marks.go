package taskfile

import (
	"slices"
	"strconv"
	"time"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

const restoreMarks = "restore the line from git history; to move the task, edit `status`"

func marksKey(name string) task.Key {
	return match(name, []task.Key{keyStatus, "round", "step", "spent", "floor", "rewinds", "floor_rewinds", "again", "fails", "attempts", "not_before", "holder", "clone", "run", "poller",
		"work", "work_clone", "work_by", "work_run", "approved", "returns", "landed"})
}

// marks reads the `board` line, the reverse of task.Marks.String.
func (e entry) marks() (task.Marks, *fault) {
	fields, bad := e.fields(marksKey, "")
	if bad != nil {
		return task.Marks{}, faultf(restoreMarks, "the `board` line is damaged: %s", bad.cause).at(bad.line)
	}
	var m task.Marks
	for i, f := range fields {
		if f.key == "" {
			return task.Marks{}, faultf("upgrade taskboard", "the `board` line has the key %s, which belongs to a newer format", excerpt(f.name)).at(f.line)
		}
		repeated := slices.ContainsFunc(fields[:i], func(other entry) bool { return other.key == f.key })
		if text, bad := f.scalar(); bad != nil || repeated || !setMark(&m, f.key, text) {
			return task.Marks{}, faultf(restoreMarks, "the `board` line has a bad or repeated %s", f.key).at(f.line)
		}
	}
	if len(fields) > 0 && m.Status == "" {
		return task.Marks{}, faultf(restoreMarks, "the `board` line has no status")
	}
	if !m.Work.Sound() {
		return task.Marks{}, faultf(restoreMarks, "the `board` line does not say in full which work waits")
	}
	return m, nil
}

func setMark(m *task.Marks, key task.Key, text string) bool {
	var bad *fault
	count := func(n *int) bool {
		value, err := strconv.ParseUint(text, 10, 53)
		*n = int(value)
		return err == nil
	}
	instant := func(t *time.Time) bool {
		var err error
		*t, err = schedule.ParseTime(text, time.UTC)
		return err == nil
	}
	switch key {
	case keyStatus:
		m.Status, bad = readStatus(text)
	case "round":
		return count(&m.Round)
	case "step":
		return count(&m.Step)
	case "fails":
		return count(&m.Fails)
	case "attempts":
		return count(&m.Attempts)
	case "not_before":
		return instant(&m.NotBefore)
	case "rewinds":
		return count(&m.Rewinds)
	case "floor_rewinds":
		return count(&m.FloorRewinds)
	case "spent":
		return instant(&m.Spent)
	case "floor":
		return instant(&m.Floor)
	case "again":
		m.Again, bad = readBool(typed{key: key, text: text})
	case "holder":
		m.Holder = text
	case "clone":
		m.Clone = text
	case "poller":
		m.Poller = text
	case "work":
		m.Work.Commit = text
	case "work_clone":
		m.Work.Clone = text
	case "work_by":
		m.Work.Agent = text
	case "work_run":
		m.Work.Run = task.RunID(text)
	case "approved":
		m.Work.Approved, bad = readBool(typed{key: key, text: text})
	case "returns":
		return count(&m.Returns)
	case "kept_by":
		m.KeptBy = text
	case "landed":
		m.Landed = text
		return task.IsCommit(text)
	case "run":
		m.Run = task.RunID(text)
	}
	return bad == nil
}
