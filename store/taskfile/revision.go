package taskfile

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// A file's revision rises whenever the board changes its definition. It tells a
// copy from before that change from an edit that takes the change back. It is a
// YAML comment, so every release and every other tool reads the file the same.
const revisionPrefix = "# revision "

var revisionLine = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?m)^` + revisionPrefix + `(\d{1,9})[ \t\r]*\n`)
})

// Revision gives a file's revision, which is 0 if it names none.
func Revision(data []byte) (revision int) {
	text, _, _ := decode(data)
	if !strings.Contains(text, revisionPrefix) {
		return 0
	}
	_, front, _, _ := cutFrontmatter(text)
	for _, found := range revisionLine().FindAllStringSubmatch(front, -1) {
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
	front = revisionLine().ReplaceAllString(front, "")
	if revision > 0 {
		front += revisionPrefix + strconv.Itoa(revision) + eolOf(open)
	}
	stamped := enc.encode(open + front + rest)
	if len(stamped) > MaxSize || isOversize(front) {
		return data
	}
	return stamped
}

// Merge combines two versions of a task file as mergeContent does, and their revisions, which never conflict.
func Merge(base, ours, theirs []byte, c Context, text MergeText) (merged []byte, conflicts []string) {
	was, a, b := Revision(base), Revision(ours), Revision(theirs)
	if max(was, a, b) == 0 {
		return mergeContent(base, ours, theirs, c, text)
	}
	revision, _ := pick(was, a, b)
	switch {
	case min(a, b) < was:
		revision = min(a, b) // a stale copy stays one
	case a != was && b != was:
		revision = max(a, b) + 1 // a copy of either side lacks the other's change
	}
	merged, conflicts = mergeContent(WithRevision(base, 0), WithRevision(ours, 0), WithRevision(theirs, 0), c, text)
	return WithRevision(merged, revision), conflicts
}
