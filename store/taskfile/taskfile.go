// Package taskfile owns the task file: it parses, validates,
// writes, patches and merges one file at a time. It is pure, and knows nothing
// of other files, git, the database or the clock.
package taskfile

import (
	"cmp"
	"reflect"
	"time"

	"taskboard/store/market"
	"taskboard/store/schedule"
	"taskboard/store/task"
)

// MaxSize is the size of the largest task file, in bytes.
const MaxSize = 1 << 20

const maxFrontmatter = 64 << 10

// Context is what the board's policy adds to the reading of a file.
type Context struct {
	// Zone is for a `created` or `expires` with no offset in a task with no
	// `tz`. Nil is UTC.
	Zone    *time.Location
	Markets market.Set
	// Market is the market of a task that names none.
	Market string
	// Format1 says that the board has format 1, where the keys of format 2 are people's own.
	Format1 bool
}

// Equal reports whether every file is sure to read alike in both contexts.
func (c Context) Equal(other Context) bool {
	// A zone remembers the time at which it was loaded, so only its name counts.
	sameZone := c.Zone.String() == other.Zone.String()
	c.Zone, other.Zone = nil, nil
	return sameZone && reflect.DeepEqual(c, other)
}

// zoneFor gives the zone of a time with no offset in a task with this schedule.
func (c Context) zoneFor(when schedule.When) *time.Location {
	var own *time.Location
	if when.TZ != "" {
		own, _ = schedule.Zone(when.TZ) // a bad one is a fault of `when`
	}
	return cmp.Or(own, c.Zone, time.UTC)
}

// File is what a task file says.
type File struct {
	// ID is empty if the file has none.
	ID   task.ID
	Spec task.Spec
	// Status is the `status` line as typed, which may differ from Marks.Status.
	Status task.Status
	// Marks are zero if there is no `board` line.
	Marks task.Marks
	// Reason is `blocked_reason`.
	Reason string
	// Comments are in file order, each id once. Every paragraph that a person
	// typed among them is a task.KindNote.
	Comments []task.Comment
	// Paged says that older comments have left the file for pages.
	Paged bool
	// Overfull says that more would leave with the next write.
	Overfull bool
	// Foreign are the keys of other tools that have a value.
	Foreign []task.ForeignKey
	// Format2Keys are the keys that format 2 brought, whether they have effect or not.
	Format2Keys []Use

	// words are the values that format 1 has no word for.
	words []Use
	lines []keyLine
}

type keyLine struct {
	key  task.Key
	line int
}

// Line is the line on which a key stands, "id" and "status" included, or 1 if
// the file does not have it.
func (f File) Line(k task.Key) int {
	for _, l := range f.lines {
		if l.key == k {
			return l.line
		}
	}
	return 1
}
