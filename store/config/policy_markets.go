package config

import (
	"cmp"
	"errors"
	"strings"

	"go.yaml.in/yaml/v4"

	"taskboard/store/market"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// markets reads `markets`. An entry at fault is left out, and the others count.
func (r *reader) markets(parent entry) market.Set {
	const most = 64
	entries := r.entries(parent, strings.ToUpper)
	if len(entries) > most {
		r.fault(parent.line, "remove those that no task uses", "there are more than %d markets", most)
		return market.Set{}
	}
	var set market.Set
	customs := map[string]market.Custom{}
	for _, e := range entries {
		before := len(r.problems)
		custom := r.custom(e)
		if len(r.problems) > before {
			continue
		}
		customs[e.key] = custom
		grown, err := market.NewSet(customs)
		if bad, ok := errors.AsType[*schedule.Error](err); ok {
			r.fault(cmp.Or(lineOf(e.value, bad.At), e.line), bad.Fix, "%s", bad.Cause)
			delete(customs, e.key)
			continue
		}
		set = grown
	}
	return set
}

func (r *reader) custom(parent entry) market.Custom {
	var c market.Custom
	for _, e := range r.entries(parent, task.Bare) {
		switch e.normal {
		case "timezone":
			c.Zone = r.text(e)
		case "hours":
			c.Hours = r.words(e)
		case "days":
			c.Days = r.words(e)
		case "closed":
			c.Closed = r.words(e)
		case "open":
			c.Open = r.words(e)
		case "early":
			c.Early = map[string]string{}
			for _, day := range r.entries(e, verbatim) {
				c.Early[day.key] = r.text(day)
			}
		default:
			r.unknown(e, "timezone", "hours", "days", "closed", "open", "early")
		}
	}
	return c
}

// lineOf is the first line under n that holds exactly text, or 0.
func lineOf(n *yaml.Node, text string) int {
	if n.Kind == yaml.ScalarNode && n.Value == text {
		return n.Line
	}
	for _, child := range n.Content {
		if line := lineOf(child, text); line > 0 {
			return line
		}
	}
	return 0
}

func (r *reader) marketName(e entry, set market.Set) string {
	name := r.text(e)
	if name == "" {
		return ""
	}
	calendar, err := set.Get(name)
	if bad, ok := errors.AsType[*schedule.Error](err); ok {
		r.fault(e.line, bad.Fix, "%s", bad.Cause)
		return ""
	}
	return calendar.Name()
}
