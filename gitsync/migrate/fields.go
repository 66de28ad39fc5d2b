package migrate

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"taskboard/store/schedule"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// maxName is the length of an id that is made from other text.
const maxName = 64

// slug keeps what ids and names may hold, with a dash for each run of the rest.
func slug(text string) string {
	words := strings.FieldsFunc(text, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && !strings.ContainsRune("._-", r)
	})
	return strings.Trim(strings.Join(words, "-"), "._-")
}

// validID is key itself where it can be. Otherwise a hash keeps apart the keys
// that differ only in what an id cannot hold.
func validID(key string) task.ID {
	if taskfile.ValidID(task.ID(key)) {
		return task.ID(key)
	}
	hash, stem := digest(key), cmp.Or(slug(key), "task")
	return task.ID(stem[:min(len(stem), maxName-len(hash)-1)] + "-" + hash)
}

// status closes it, or else leaves it in backlog with the old status as a label.
func (p *planner) status(it *item, written string) {
	switch fold(written) {
	case "":
		it.Reason = task.Imported
		return
	case "done", "closed", "completed", "complete", "finished", "resolved":
		it.Status = task.Done
		return
	case "canceled", "cancelled", "deleted", "tombstone", "archived", "wontdo", "wontfix", "rejected", "abandoned":
		it.Status = task.Canceled
		p.tally("statuses that became canceled", written)
	case "backlog", "draft", "deferred", "pinned":
		p.tally("open statuses, kept as was: labels", written)
	case "open", "todo", "pending", "ready", "inprogress", "inreview", "review", "blocked", "hooked":
		it.Reason = task.Imported
		if fold(written) == "blocked" {
			p.rest(it, "its status is blocked")
		}
		p.tally("open statuses, kept as was: labels", written)
	default:
		it.Reason = task.Imported
		p.tally("unknown statuses, taken as open and kept as was: labels", written)
	}
	it.Spec.Labels = append(it.Spec.Labels, "was:"+strings.Join(strings.Fields(strings.ToLower(written)), "_"))
}

// labelType keeps another tool's kind of task, such as bug, as a label.
func (it *item) labelType(kind string) {
	if kind != "" && kind != "task" {
		it.Spec.Labels = append(it.Spec.Labels, "type:"+kind)
	}
}

// priority reads written on a scale that gives 1 to 5 for the values it knows.
func (p *planner) priority(it *item, written string, scale func(string) int) {
	if n := scale(written); 1 <= n && n <= 5 {
		it.Spec.Priority = n
	} else if written != "" {
		it.keep("priority", written)
		p.tally("unknown priorities, taken as 3 and kept in the body", written)
	}
}

// assign gives it to the first of the names.
func (p *planner) assign(it *item, names []string) {
	if len(names) == 0 {
		return
	}
	var err error
	it.Spec.Assignee, err = taskfile.ParseAssignee(oneLine(names[0]))
	if err != nil {
		it.Spec.Assignee, _ = taskfile.ParseAssignee(slug(names[0]))
		it.keep("assignee", names[0])
		p.tally("assignees that are not valid names, kept in the body", names[0]+" became "+cmp.Or(string(it.Spec.Assignee), "nobody"))
	}
	if len(names) > 1 {
		it.keep("further assignees", strings.Join(names[1:], ", "))
		p.note(it, "several assignees", "it has %d assignees, and those after the first are kept in the body", len(names))
	}
}

func (p *planner) parseTime(text string) (time.Time, error) {
	at, err := schedule.ParseTime(text, p.zone)
	return at.UTC().Truncate(time.Second), err
}

// date gives the zero time for a date that is absent or cannot be read.
func (p *planner) date(it *item, key, written string) time.Time {
	at, err := p.parseTime(written)
	if err == nil {
		return at
	}
	if written != "" {
		it.keep(key, written)
		p.note(it, "unreadable date", "%s %q is not an ISO 8601 date, and is kept in the body", key, shorten(written, maxWord))
	}
	return time.Time{}
}

// comment adds a comment. Its id sorts in the source's order, which times
// given to the minute would not keep.
func (p *planner) comment(it *item, kind task.CommentKind, author, written, text string) {
	text = clean(text)
	if text == "" {
		return
	}
	at := p.date(it, "date of comment "+strconv.Itoa(len(it.Comments)+1), written)
	if at.IsZero() {
		at = cmp.Or(it.Spec.Created, time.Unix(0, 0).UTC())
	}
	it.Comments = append(it.Comments, task.Comment{
		ID:     fmt.Sprintf("c-%04d%s", len(it.Comments), digest(it.key, author, text)),
		Author: cmp.Or(shorten(oneLine(strings.TrimPrefix(author, "@")), maxWord), "unknown"),
		At:     at, Kind: kind, Text: text,
	})
	if n := len(it.Comments); n > 1 && at.Before(it.Comments[n-2].At) {
		slices.SortStableFunc(it.Comments, func(a, b task.Comment) int { return a.At.Compare(b.At) })
	}
}
