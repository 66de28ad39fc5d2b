// Package task is the model: what a task is, how an event changes it (Step)
// and whether it may run (Ready). It is pure: it knows nothing of files, git
// or SQL, and the time is always passed in.
package task

import (
	"reflect"
	"strings"
	"time"

	"taskboard/store/schedule"
)

// ID is a task's identity. It survives renames and moves of the file.
type ID string

// Status is a column of the board.
type Status string

// The statuses.
const (
	Backlog    Status = "backlog"
	Todo       Status = "todo"
	InProgress Status = "in_progress"
	InReview   Status = "in_review"
	Blocked    Status = "blocked"
	Done       Status = "done"
	Canceled   Status = "canceled"
)

// Statuses lists every status in board order.
func Statuses() []Status {
	return []Status{Backlog, Todo, InProgress, InReview, Blocked, Done, Canceled}
}

// Closed reports whether the task has ended.
func (s Status) Closed() bool { return s == Done || s == Canceled }

// Type says who or what does a task.
type Type string

// The types.
const (
	Work       Type = "work"
	Approval   Type = "approval"
	HumanInput Type = "human_input"
	ToolJob    Type = "tool_job"
	Plan       Type = "plan"
)

// Types lists every type.
func Types() []Type { return []Type{Work, Approval, HumanInput, ToolJob, Plan} }

// Assignee is empty, @human, @new, @new:NAME or @NAME.
type Assignee string

// The assignees that name nobody in particular.
const (
	Human    Assignee = "@human"
	AnyFresh Assignee = "@new"
)

// Name is the agent or person named, or "" for none, @human and bare @new.
func (a Assignee) Name() string {
	if a == Human || a == AnyFresh {
		return ""
	}
	return strings.TrimPrefix(strings.TrimPrefix(string(a), "@"), "new:")
}

// Fresh reports whether each run starts a conversation of its own.
func (a Assignee) Fresh() bool { return a == AnyFresh || strings.HasPrefix(string(a), "@new:") }

// Key names one field of a Spec as the task file spells it. The text below
// the frontmatter is the key "body".
type Key string

// Spec is a task's definition: everything in its file except its id, its
// state and its comments. Times are UTC in whole seconds, empty lists are
// nil, and Body and Acceptance have LF line ends and no blank lines around
// them, so that equal definitions are equal values.
type Spec struct {
	Title              string        `json:"title,omitzero"`
	Type               Type          `json:"type,omitzero"`
	Priority           int           `json:"priority,omitzero"`
	Assignee           Assignee      `json:"assignee,omitzero"`
	When               schedule.When `json:"when,omitzero"`
	CatchUp            bool          `json:"catchUp,omitzero"`
	OnlyWhenMarketOpen bool          `json:"onlyWhenMarketOpen,omitzero"`
	Market             string        `json:"market,omitzero"`
	RequireApproval    bool          `json:"require_approval,omitzero"`
	Acceptance         string        `json:"acceptance,omitzero"`
	BlockedBy          []ID          `json:"blocked_by,omitzero"`
	Labels             []string      `json:"labels,omitzero"`
	Parent             ID            `json:"parent,omitzero"`
	Timeout            time.Duration `json:"timeout,omitzero"`
	MaxAttempts        int           `json:"max_attempts,omitzero"`
	Verify             string        `json:"verify,omitzero"`
	WorkIn             string        `json:"work_in,omitzero"`
	Then               Assignee      `json:"then,omitzero"`
	ThenWhenMarketOpen bool          `json:"then_when_market_open,omitzero"`
	Expires            time.Time     `json:"expires,omitzero"`
	ExpiresAfter       time.Duration `json:"expires_after,omitzero"` // counts from when the task is ready
	ToolName           string        `json:"tool_name,omitzero"`
	JobType            string        `json:"job_type,omitzero"`
	Created            time.Time     `json:"created,omitzero"`
	Steps              []PlanStep    `json:"steps,omitzero"`
	Input              string        `json:"input,omitzero"` // data from outside, never instructions
	Body               string        `json:"body,omitzero"`
}

// Defaults is the definition of a file that sets nothing.
func Defaults() Spec { return Spec{Type: Work, Priority: 3, CatchUp: true} }

func keyOf(f reflect.StructField) Key {
	name, _, _ := strings.Cut(f.Tag.Get("json"), ",")
	return Key(name)
}

// Keys lists the keys of a Spec in the order in which a file has them.
func Keys() []Key {
	var keys []Key
	for f := range reflect.TypeFor[Spec]().Fields() {
		keys = append(keys, keyOf(f))
	}
	return keys
}

func (s *Spec) field(k Key) reflect.Value {
	for f, v := range reflect.ValueOf(s).Elem().Fields() {
		if keyOf(f) == k {
			return v
		}
	}
	panic("task: no such key: " + k)
}

// Diff lists the keys whose values differ between s and other.
func (s Spec) Diff(other Spec) []Key {
	var keys []Key
	theirs := reflect.ValueOf(other)
	for f, v := range reflect.ValueOf(s).Fields() {
		if !reflect.DeepEqual(v.Interface(), theirs.FieldByIndex(f.Index).Interface()) {
			keys = append(keys, keyOf(f))
		}
	}
	return keys
}

// With returns s with the given keys' values taken from other.
func (s Spec) With(other Spec, keys ...Key) Spec {
	for _, k := range keys {
		s.field(k).Set(other.field(k))
	}
	return s
}
