package taskfile

import (
	"cmp"
	"strconv"
	"strings"
	"time"
	"unicode"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

// Set gives one key of s the value that a person typed on a command line or in
// a form. Empty text resets the key, and lists are split on commas. A time
// with no offset is in the zone of s.When, so set that first, by its fields.
// After an error, which is a task.ErrInvalid, s is as it was.
func Set(s *task.Spec, key task.Key, text string, c Context) error {
	if known, _ := KeyOf(string(key)); known != key || key == "" || key == keyWhen {
		return task.Invalid("%s is not a key with a single value", excerpt(string(key)))
	}
	next := *s
	if bad := assign(&next, key, text, c); bad != nil {
		return bad.err()
	}
	*s = next
	return nil
}

func assign(s *task.Spec, key task.Key, text string, c Context) (bad *fault) {
	text = tidy(text)
	if key != keyBody && key != keyAcceptance {
		text = strings.TrimSpace(text)
	}
	if text == "" {
		*s = s.With(task.Defaults(), key)
		return nil
	}
	switch key {
	case keyTitle:
		s.Title, bad = readLine(key, text)
	case keyType:
		s.Type, bad = readType(text)
	case keyPriority:
		number, _ := strconv.Atoi(text)
		s.Priority = cmp.Or(number, NamedPriority(text))
		if s.Priority < 1 || s.Priority > 5 {
			bad = faultf("write a number from 1 (low) to 5 (high), or low, medium, high or critical", "priority cannot be %s", excerpt(text))
		}
	case keyAssignee:
		s.Assignee, bad = readAssignee(text)
	case keyCatchUp:
		s.CatchUp, bad = readBool(key, text)
	case keyMarketOpen:
		s.OnlyWhenMarketOpen, bad = readBool(key, text)
	case keyMarket:
		s.Market, bad = readMarket(text, c)
	case keyApproval:
		s.RequireApproval, bad = readBool(key, text)
	case keyAcceptance:
		s.Acceptance = text
	case keyBlockedBy:
		s.BlockedBy, bad = readBlockers(text)
	case keyLabels:
		s.Labels = distinct[string](strings.FieldsFunc(text, func(r rune) bool { return r == ',' || r == '\n' }))
	case keyParent:
		s.Parent, bad = readID(text)
	case keyTimeout:
		var err error
		s.Timeout, err = schedule.ParseDuration(text)
		bad = faultOf(key, err)
	case keyVerify:
		s.Verify, bad = readTool(key, text)
	case keyThen:
		s.Then, bad = readAssignee(text)
	case keyExpires:
		s.Expires, bad = readTime(key, text, s.When, c)
	case keyToolName:
		s.ToolName, bad = readTool(key, text)
	case keyJobType:
		s.JobType, bad = readLine(key, text)
	case keyCreated:
		s.Created, bad = readTime(key, text, s.When, c)
	case keyBody:
		s.Body = text
	}
	return bad
}

// Show gives a value as a person would type it, or "" if the key is not set.
// Set reads it back, except for `when`.
func Show(s task.Spec, key task.Key) string {
	switch key {
	case keyTitle:
		return s.Title
	case keyType:
		return string(cmp.Or(s.Type, task.Defaults().Type))
	case keyPriority:
		return strconv.Itoa(cmp.Or(s.Priority, task.Defaults().Priority))
	case keyAssignee:
		return string(s.Assignee)
	case keyWhen:
		return s.When.String()
	case keyCatchUp:
		return strconv.FormatBool(s.CatchUp)
	case keyMarketOpen:
		return strconv.FormatBool(s.OnlyWhenMarketOpen)
	case keyMarket:
		return s.Market
	case keyApproval:
		return strconv.FormatBool(s.RequireApproval)
	case keyAcceptance:
		return s.Acceptance
	case keyBlockedBy, keyLabels:
		return strings.Join(itemsOf(s, key), ", ")
	case keyParent:
		return string(s.Parent)
	case keyTimeout:
		return showDuration(s.Timeout)
	case keyVerify:
		return s.Verify
	case keyThen:
		return string(s.Then)
	case keyExpires:
		return showTime(s.Expires)
	case keyToolName:
		return s.ToolName
	case keyJobType:
		return s.JobType
	case keyCreated:
		return showTime(s.Created)
	case keyBody:
		return s.Body
	}
	return ""
}

func isList(key task.Key) bool { return key == keyBlockedBy || key == keyLabels }

func itemsOf(s task.Spec, key task.Key) []string {
	if key == keyLabels {
		return s.Labels
	}
	items := make([]string, len(s.BlockedBy))
	for i, id := range s.BlockedBy {
		items[i] = string(id)
	}
	return items
}

func distinct[Item ~string](texts []string) []Item {
	var items []Item
	seen := map[string]bool{"": true}
	for _, text := range texts {
		text = strings.TrimSpace(text)
		if !seen[text] {
			items, seen[text] = append(items, Item(text)), true
		}
	}
	return items
}

func readBlockers(text string) ([]task.ID, *fault) {
	ids := distinct[task.ID](strings.FieldsFunc(strings.Trim(text, "[]"), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }))
	for _, id := range ids {
		if _, bad := readID(string(id)); bad != nil {
			return nil, bad
		}
	}
	return ids, nil
}

func readMarket(text string, c Context) (string, *fault) {
	calendar, err := c.Markets.Get(text)
	if err != nil {
		return "", faultOf(keyMarket, err)
	}
	return calendar.Name(), nil
}

func readTime(key task.Key, text string, when schedule.When, c Context) (time.Time, *fault) {
	zone := cmp.Or(c.Zone, time.UTC)
	// Loading a zone is costly, and the times that the board writes end in Z.
	if when.TZ != "" && !strings.HasSuffix(text, "Z") {
		if own, err := schedule.Zone(when.TZ); err == nil {
			zone = own
		}
	}
	t, err := schedule.ParseTime(text, zone)
	return t, faultOf(key, err)
}

func showTime(t time.Time) string {
	if t.IsZero() {
		return ""
	}
	return t.UTC().Format(time.RFC3339)
}

func showDuration(d time.Duration) string {
	if d == 0 {
		return ""
	}
	return schedule.FormatDuration(d)
}
