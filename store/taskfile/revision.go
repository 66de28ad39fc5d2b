package taskfile

import (
	"regexp"
	"strconv"
	"strings"

	"taskboard/store/task"
)

// A file's revision rises whenever the board changes its definition. It tells a
// copy from before that change from an edit that takes the change back. It is a
// YAML comment, so every release and every other tool reads the file the same.
const revisionPrefix = "# revision "

var revisionLine = regexp.MustCompile(`(?m)^` + revisionPrefix + `(\d{1,9})[ \t\r]*\n`)

// Revision gives a file's revision, which is 0 if it names none.
func Revision(data []byte) (revision int) {
	text, _, _ := decode(data)
	if !strings.Contains(text, revisionPrefix) {
		return 0
	}
	_, front, _, _ := cutFrontmatter(text)
	for _, found := range revisionLine.FindAllStringSubmatch(front, -1) {
		n, _ := strconv.Atoi(found[1])
		revision = max(revision, n)
	}
	return revision
}

// WithRevision ends the frontmatter with the revision, or with none for 0. A
// file that has no frontmatter, or no room, stays as it is.
func WithRevision(data []byte, revision int) []byte {
	text, enc, bad := decode(data)
	if bad != nil {
		return data
	}
	open, front, rest, bad := cutFrontmatter(text)
	if bad != nil {
		return data
	}
	front = revisionLine.ReplaceAllString(front, "")
	if revision > 0 {
		front += revisionPrefix + strconv.Itoa(revision) + eolOf(open)
	}
	stamped := enc.encode(open + front + rest)
	if len(stamped) > MaxSize || isOversize(front) {
		return data
	}
	return stamped
}

// MergeRevised is Merge for files that may have revisions, which never conflict.
func MergeRevised(base, ours, theirs []byte, c Context, text MergeText) (merged []byte, conflicts []string) {
	was, a, b := Revision(base), Revision(ours), Revision(theirs)
	if max(was, a, b) == 0 {
		return Merge(base, ours, theirs, c, text)
	}
	revision, _ := pick(was, a, b)
	switch {
	case min(a, b) < was:
		revision = min(a, b) // a stale copy stays one
	case a != was && b != was:
		revision = max(a, b) + 1 // a copy of either side lacks the other's change
	}
	merged, conflicts = Merge(WithRevision(base, 0), WithRevision(ours, 0), WithRevision(theirs, 0), c, text)
	return WithRevision(merged, revision), conflicts
}

// Carry makes the change of one key, from before to after, in another
// definition: a list item by item, and the body line by line. It reports false
// if that definition has a change of its own in the way.
func Carry(key task.Key, before, after, onto task.Spec, c Context, text MergeText) (task.Spec, bool) {
	switch now := Show(onto, key); {
	case now == Show(before, key) || now == Show(after, key):
		return onto.With(after, key), true
	case isList(key):
		items := mergeSets(itemsOf(before, key), itemsOf(after, key), itemsOf(onto, key))
		bad := assign(&onto, key, strings.Join(items, ","), c)
		return onto, bad == nil
	case key == keySteps:
		return mergeSteps(before, onto, after, c, text)
	case key == keyBody:
		lines := func(s task.Spec) []byte { return []byte(strings.TrimRight(s.Body, "\n") + "\n") }
		merged, clean := text(lines(before), lines(onto), lines(after))
		if !clean {
			return onto, false
		}
		bad := assign(&onto, key, string(merged), c)
		return onto, bad == nil
	}
	return onto, false
}
