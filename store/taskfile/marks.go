package taskfile

import (
	"slices"
	"strconv"
	"time"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

const restoreMarks = "restore the line from git history; to move the task, edit `status`"

// markField is a key of the `board` line, and the field that it sets.
type markField struct {
	key   task.Key
	field any
}

// markFields lists those of m. It runs for every file, where filling a map would cost more than the reading.
func markFields(m *task.Marks) []markField {
	return []markField{
		{keyStatus, &m.Status}, {"round", &m.Round}, {"step", &m.Step}, {"again", &m.Again},
		{"spent", &m.Spent}, {"floor", &m.Floor}, {"rewinds", &m.Rewinds}, {"floor_rewinds", &m.FloorRewinds},
		{"fails", &m.Fails}, {"attempts", &m.Attempts}, {"not_before", &m.NotBefore}, {"deadline", &m.Deadline},
		{"holder", &m.Holder}, {"clone", &m.Clone}, {"run", &m.Run}, {"poller", &m.Poller},
		{"work", &m.Work.Commit}, {"work_clone", &m.Work.Clone}, {"work_by", &m.Work.Agent}, {"work_run", &m.Work.Run},
		{"approved", &m.Work.Approved}, {"returns", &m.Returns}, {"kept_by", &m.KeptBy}, {"landed", &m.Landed},
	}
}

// marks reads the `board` line, the reverse of task.Marks.String.
func (e entry) marks() (task.Marks, *fault) {
	var m task.Marks
	known := markFields(&m)
	keys := make([]task.Key, len(known))
	for i, k := range known {
		keys[i] = k.key
	}
	fields, bad := e.fields(func(name string) task.Key { return match(name, keys) }, "")
	if bad != nil {
		return task.Marks{}, faultf(restoreMarks, "the `board` line is damaged: %s", bad.cause).at(bad.line)
	}
	for i, f := range fields {
		if f.key == "" {
			return task.Marks{}, faultf("upgrade taskboard", "the `board` line has the key %s, which belongs to a newer format", excerpt(f.name)).at(f.line)
		}
		repeated := slices.ContainsFunc(fields[:i], func(other entry) bool { return other.key == f.key })
		if text, bad := f.scalar(); bad != nil || repeated || !setMark(known[slices.Index(keys, f.key)].field, f.key, text) {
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

// setMark reads a value into its field, and reports whether it is one of that field's.
func setMark(field any, key task.Key, text string) bool {
	var bad *fault
	var err error
	switch field := field.(type) {
	case *task.Status:
		*field, bad = readStatus(text)
	case *bool:
		*field, bad = readBool(typed{key: key, text: text})
	case *int:
		var count uint64
		count, err = strconv.ParseUint(text, 10, 53)
		*field = int(count)
	case *time.Time:
		*field, err = schedule.ParseTime(text, time.UTC)
	case *task.RunID:
		*field = task.RunID(text)
	case *string:
		*field = text
	}
	return bad == nil && err == nil && (key != "landed" || task.IsCommit(text))
}
