// Package migrate turns other formats into draft tasks: coordination notes,
// old scheduler settings and the boards and plans of other tools. It owns those formats
// and the coordination folder, and must not know the board's database or git.
//
// What identifies a draft derives from the source alone, so a caller that creates
// only those that Plan.onto finds new can be killed and run again at any point.
package migrate

import (
	"crypto/sha256"
	"encoding/hex"
	"strings"
	"time"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Draft is a valid task that is not on a board yet.
type Draft struct {
	ID     task.ID
	Spec   task.Spec
	Status task.Status
	// Reason is task.Imported for work that another board would start once its blockers and its time allow.
	Reason   string
	Comments []task.Comment
	// Source is the file, or file:line, that the draft was read from.
	Source string
	// origin is the comment that identifies a task of another board.
	origin task.Comment
	// traits and titleAt are set by identify.
	traits  []string
	titleAt int
	// scope names the plan within which the source's id is unique.
	scope string
	// renumbered says that the source may give the item another id, so its traits alone identify it.
	renumbered bool
	// titleSuffices says that an export may lack the trait, and has the title in its place.
	titleSuffices bool
}

// Note is one line of a migration's report.
type Note struct {
	Source  string `json:"source"`
	Message string `json:"message"`
}

// Plan is what a migration would do.
type Plan struct {
	// Drafts have unique ids, and each comes after its blockers. Every blocker
	// and parent is among them.
	Drafts []Draft
	// Notes tell what was resolved or changed on the way.
	Notes []Note
	// Left tells what was not taken, and why.
	Left []Note
	// source is that of notes that concern many tasks.
	source string
}

// options are what a migration needs to know of the board.
type options struct {
	Context taskfile.Context
	// TZ is the zone of cron lines and of dates that name none. Empty is
	// the zone of Context.
	TZ string
	// Now decides whether a deferral is over.
	Now time.Time
	// Assigned says that all tasks go to one assignee, so that parents would run beside their subtasks.
	Assigned bool
}

// digest is eight hex digits. It is part of ids: changing it would make every
// earlier migration run again.
func digest(parts ...string) string {
	sum := sha256.Sum256([]byte(strings.Join(parts, "\x00")))
	return hex.EncodeToString(sum[:4])
}

// File is the task file that d stands for.
func (d Draft) File() taskfile.File {
	return taskfile.File{ID: d.ID, Spec: d.Spec, Status: d.Status, Reason: d.Reason, Comments: d.Comments, Marks: task.Marks{Status: d.Status}}
}
