package taskfile

import (
	"errors"
	"strings"
	"time"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

const (
	keyKind  task.Key = "kind"
	keyValue task.Key = "value"
	keyTZ    task.Key = "tz"

	whenExample = "`when: {kind: cron, value: \"0 7 * * 1-5\", tz: Europe/Berlin}`, where kind is at, every or cron"
)

func whenKey(name string) task.Key { return match(name, []task.Key{keyKind, keyValue, keyTZ}) }

func (e entry) when() (schedule.When, *fault) {
	fields, bad := e.fields(whenKey, whenExample)
	if bad != nil {
		return schedule.When{}, bad
	}
	var w schedule.When
	lines := map[task.Key]int{}
	for _, f := range fields {
		text, bad := f.scalar()
		text = strings.TrimSpace(tidy(text))
		switch {
		case bad != nil:
		case f.key == "":
			bad = faultf("it takes only kind, value and tz", "`when` has no key %s", excerpt(f.name))
		case lines[f.key] != 0:
			bad = duplicate(f.name, lines[f.key])
		case f.key == keyValue:
			w.Value = text
		case f.key == keyTZ:
			w.TZ = text
		case text != "":
			w.Kind, bad = readWord("kind of schedule", text, []schedule.Kind{schedule.At, schedule.Every, schedule.Cron})
		}
		if bad != nil {
			return schedule.When{}, bad.at(f.line)
		}
		lines[f.key] = f.line
	}
	switch {
	case w.IsZero():
		return w, nil
	case w.Kind == "":
		return w, faultf("add `kind: at`, `kind: every` or `kind: cron`", "`when` has no kind")
	case w.Value == "":
		return w, faultf("write "+whenExample, "`when` has no value")
	}
	_, err := schedule.Parse(w, time.Time{})
	if where, ok := errors.AsType[*schedule.Error](err); ok {
		return w, faultOf(keyWhen, err).at(lines[task.Key(where.At)])
	}
	return w, faultOf(keyWhen, err)
}

// putWhen writes a schedule. In one that stands on several lines it changes
// only the lines that differ.
func (m *mapping) putWhen(w schedule.When) {
	keys := []task.Key{keyKind, keyValue, keyTZ}
	texts := []string{string(w.Kind), w.Value, w.TZ}
	lines := make([]string, len(keys))
	for i, key := range keys {
		lines[i] = string(key) + ": " + writeScalar(texts[i])
	}
	at := m.index(keyWhen)
	switch {
	case at >= 0 && m.entries[at].isBlockMapping():
		e := &m.entries[at]
		_, below := e.parts()
		inner, _ := splitMapping(below, 0, m.eol, whenKey)
		for i, key := range keys {
			if old := inner.scalar(key); old != texts[i] && (key != keyKind || task.Bare(old) != texts[i]) {
				inner.put(key, writeScalar(texts[i]))
			}
		}
		e.text = strings.TrimSuffix(e.text, below) + inner.text()
	case at >= 0 && strings.HasPrefix(m.entries[at].headValue(), "{"):
		m.put(keyWhen, "{"+strings.Join(lines, ", ")+"}")
	default:
		m.put(keyWhen, "", lines...)
	}
}
