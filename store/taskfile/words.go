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

const maxName = 128

// ParseStatus reads a status as people type it: "In Progress", "cancelled".
func ParseStatus(text string) (task.Status, error) {
	status, bad := readStatus(text)
	return status, bad.err()
}

func readStatus(text string) (task.Status, *fault) {
	status, bad := readWord("status", text, task.Statuses())
	if bad != nil && task.Bare(text) == "cancelled" {
		return task.Canceled, nil
	}
	return status, bad
}

// ParseType reads a type as people type it: "Human input", "tool-job".
func ParseType(text string) (task.Type, error) {
	kind, bad := readWord("type", text, task.Types())
	return kind, bad.err()
}

func readWord[Word ~string](what, text string, words []Word) (Word, *fault) {
	if word := match(text, words); word != "" {
		return word, nil
	}
	return "", faultf("use one of "+strings.Join(texts(words), ", "), "unknown %s %s", what, excerpt(text))
}

// ParseAssignee reads an assignee with or without its @. Empty text is nobody.
func ParseAssignee(text string) (task.Assignee, error) {
	assignee, bad := readAssignee(text)
	return assignee, bad.err()
}

func readAssignee(text string) (task.Assignee, *fault) {
	text = strings.TrimSpace(text)
	if text == "" {
		return "", nil
	}
	reserved := func(name string) task.Assignee {
		for _, a := range [...]task.Assignee{task.Human, task.AnyFresh} {
			if strings.EqualFold(name, string(a[1:])) {
				return a
			}
		}
		return ""
	}
	prefix, name := "@", strings.TrimPrefix(text, "@")
	if a := reserved(name); a != "" {
		return a, nil
	}
	if before, after, ok := strings.Cut(name, ":"); ok && reserved(before) == task.AnyFresh {
		prefix, name = "@new:", strings.TrimPrefix(strings.TrimSpace(after), "@")
	}
	// A person may go by the name or address that git has for them.
	if !isName(name, "._-+/'@ ") || strings.Contains(name, " @") || reserved(name) != "" {
		return "", faultf("write one of @NAME, @new:NAME, @new or @human", "%s is not an assignee", excerpt(text))
	}
	return task.Assignee(prefix + name), nil
}

// isName holds for a letter or digit followed by more of them, or by extra.
func isName(text, extra string) bool {
	return strings.IndexFunc(text, isAlnum) == 0 && consistsOf(text, extra)
}

func consistsOf(text, extra string) bool {
	return len(text) <= maxName && !strings.ContainsFunc(text, func(r rune) bool {
		return !isAlnum(r) && !strings.ContainsRune(extra, r) && !unicode.IsMark(r)
	})
}

// ValidID reports whether id is at most 128 bytes of letters, digits, `.`, `_`
// and `-`, with at least one letter or digit.
func ValidID(id task.ID) bool {
	return strings.ContainsFunc(string(id), isAlnum) && consistsOf(string(id), "._-")
}

func readID(text string) (task.ID, *fault) {
	if text != "" && !ValidID(task.ID(text)) {
		return "", faultf("use at most 128 letters, digits, `.`, `_` and `-`, as in t-8f3a2c91", "%s is not a task id", excerpt(text))
	}
	return task.ID(text), nil
}

// ParseSwitch reads a word for yes or no.
func ParseSwitch(word string) (on, ok bool) {
	switch strings.ToLower(strings.TrimSpace(word)) {
	case "true", "yes", "on", "y", "1":
		return true, true
	case "false", "no", "off", "n", "0":
		return false, true
	}
	return false, false
}

func readBool(t typed) (bool, *fault) {
	on, ok := ParseSwitch(t.text)
	if ok {
		return on, nil
	}
	return false, faultf("write true or false", "%s cannot be %s", t.key, excerpt(t.text))
}

func readTool(t typed) (string, *fault) {
	if !isName(t.text, "._-") {
		return "", faultf("add the command as a tool of this clone, and write that tool's name",
			"%s must be the name of a tool, not %s", t.key, excerpt(t.text))
	}
	return t.text, nil
}

func readRepo(t typed) (string, *fault) {
	if !isName(t.text, "._-") {
		return "", faultf("add the folder as a repository of this clone, and write that repository's name",
			"%s must be the name of a repository, not %s", t.key, excerpt(t.text))
	}
	return t.text, nil
}

func readLine(t typed) (string, *fault) {
	if strings.Contains(t.text, "\n") {
		return "", faultf("move the rest into the body", "%s has more than one line", t.key)
	}
	return t.text, nil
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

func readBlockers(t typed) ([]task.ID, *fault) {
	ids := distinct[task.ID](strings.FieldsFunc(strings.Trim(t.text, "[]"), func(r rune) bool { return r == ',' || unicode.IsSpace(r) }))
	for _, id := range ids {
		if _, bad := readID(string(id)); bad != nil {
			return nil, bad
		}
	}
	return ids, nil
}

func readMarket(t typed) (string, *fault) {
	calendar, err := t.Markets.Get(t.text)
	if err != nil {
		return "", faultOf(keyMarket, err)
	}
	return calendar.Name(), nil
}

func readLabels(t typed) ([]string, *fault) {
	return distinct[string](strings.FieldsFunc(t.text, func(r rune) bool { return r == ',' || r == '\n' })), nil
}

func readPriority(text string) (int, *fault) {
	number, _ := strconv.Atoi(text)
	priority := cmp.Or(number, NamedPriority(text))
	if priority < 1 || priority > 5 {
		return 0, faultf("write a number from 1 (low) to 5 (high), or low, medium, high or critical", "priority cannot be %s", excerpt(text))
	}
	return priority, nil
}

func readAttempts(text string) (int, *fault) {
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 || n > task.MostAttempts {
		return 0, faultf("write a number from 1 to "+strconv.Itoa(task.MostAttempts), "max_attempts cannot be %s", excerpt(text))
	}
	return n, nil
}

func showAttempts(n int) string {
	if n == 0 {
		return ""
	}
	return strconv.Itoa(n)
}

func readDuration(t typed) (time.Duration, *fault) {
	d, err := schedule.ParseDuration(t.text)
	return d, faultOf(t.key, err)
}

func readTime(t typed) (time.Time, *fault) {
	zone := time.UTC
	// Loading a zone is costly, and the times that the board writes end in Z.
	if !strings.HasSuffix(t.text, "Z") {
		zone = t.zoneFor(t.when)
	}
	at, err := schedule.ParseTime(t.text, zone)
	return at, faultOf(t.key, err)
}

func showPriority(priority int) string {
	return strconv.Itoa(cmp.Or(priority, task.Defaults().Priority))
}

func showType(kind task.Type) string { return string(cmp.Or(kind, task.Defaults().Type)) }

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
