package task

import "fmt"

// Filed is the state that one version of a task's file shows.
type Filed struct {
	// Status is the `status:` line, Marks the `board` line, Reason blocked_reason.
	Status Status `json:"status,omitzero"`
	Marks  Marks  `json:"marks,omitzero"`
	Reason string `json:"-"`
}

// Seen is what import remembers of a task's file, to tell a person's edit
// from an old version that has come back.
type Seen struct {
	Filed
	// Round is the round that this version stood for.
	Round int `json:"round,omitzero"`
	// Bare is the status of the last version without marks, or the one that
	// the task was created with. It is empty if this clone has seen neither.
	Bare Status `json:"bare,omitzero"`
}

// Lags reports whether the file's state is behind the task's.
func (t Task) Lags() bool {
	if t.Seen.Marks == (Marks{}) {
		return t.Marks != Marks{Status: t.Seen.Status}
	}
	return t.Seen.Marks != t.Marks || t.Seen.Status != t.Marks.Status
}

// Read merges a new version of the file's state into the task, whose
// definition is already that version's. If a person changed the status, it
// also returns the marks that this stands for, to be passed to Request.
func Read(t Task, file Filed, f Facts) (_ Task, request Marks) {
	if file.Status == Blocked && file.Marks.Status != Blocked && file.Reason == "" && len(t.BlockedBy) > 0 {
		file.Status = Todo // the edges say the rest
	}
	last := t.Seen
	if t.replacedThroughout(file) {
		file.Marks = last.Marks
	}
	first, bare := last.Status == "", file.Marks == Marks{}
	t.Seen = Seen{Filed: file, Round: file.Marks.Round, Bare: last.Bare}
	if bare || first && file.Marks.fresh() {
		t.Seen.Bare = file.Status
	}

	own := file.Marks
	switch {
	case first && bare:
		own = Marks{Status: file.Status}
		if file.Status == InProgress {
			own, request = Marks{Status: Todo}, own
		}
	case !first && file.Marks == last.Marks && file.Status == last.Status:
		t.Seen.Round = last.Round
	case !first && file.Marks == last.Marks:
		// Edited again before any write-back: this edit follows the last one.
		from := file.Marks
		from.Status, from.Round = last.Status, last.Round
		request = from.Decided(file.Status, t.Spec)
	case bare && last.Bare == "" && (file.Status == Todo || file.Status == Backlog):
		// So a task begins. It may be a stale copy, and must not run the task again.
	case bare && file.Status != last.Bare:
		request = Marks{Status: last.Bare}.Decided(file.Status, t.Spec)
	case !bare && file.Status != file.Marks.Status:
		request = file.Marks.Decided(file.Status, t.Spec)
	}
	t.Seen.Round = max(t.Seen.Round, request.Round)

	switch {
	case first:
		t.Marks = Marks{}
		t = t.WithMarks(own, file.Reason, f)
	case own == Marks{}:
		if t.Marks == (Marks{Status: file.Status}) {
			t.Reason = file.Reason
		}
	case own.Compare(t.Marks) >= 0:
		t = t.WithMarks(own.Merge(t.Marks), file.Reason, f)
	default:
		if own.rewinds() > t.Marks.rewinds() {
			t = t.rewound(f.Now)
		}
		t.Marks = t.Marks.Merge(own)
	}
	return t, request
}

// replacedThroughout recognises a search and replace of the status, which hits
// the `board` line too: the marks are the last ones seen, but for their status.
func (t Task) replacedThroughout(file Filed) bool {
	last, edited := t.Seen.Marks, t.Seen.Marks
	edited.Status = file.Status
	if last == (Marks{}) || file.Marks != edited || edited.Compare(t.Marks) == 0 {
		return false
	}
	// Another clone's move in the same round looks just like it, and a new round
	// would overtake what was decided since. So if a merge can have brought
	// these marks, they win as they stand.
	switch {
	case edited.Compare(last) < 0, last.fresh(), last.Status == InProgress, last.Status == InReview:
		return true
	case file.Status == Todo:
		return last.Decided(Todo, t.Spec).Again != edited.Again
	case file.Status == Done || file.Status == InReview:
		unreviewed := t.RequireApproval && last.Round == 0 || t.Type == Approval && last.Status != Canceled
		return edited.Again || unreviewed || t.InRepo() || t.OpenBlockers > 0 || t.When.Recurring()
	}
	return file.Status == InProgress
}

// fresh reports whether nothing has happened to the task yet.
func (m Marks) fresh() bool { return m.Round == 0 && m.Step == 0 }

// Request applies a status that a person set by hand. It overrides a claim but
// obeys blockers. A request that does not stand is answered by a comment whose
// id depends on the request alone, so that it is answered once in all clones.
func Request(t Task, request Marks, f Facts) Change {
	t.Restarts, t.SelfScheduled = 0, false
	x := &transition{Change: Change{Task: t, Action: ActionReconcile}, e: Event{Actor: Actor{Person: true}}, f: f}
	answer := func(format string, args ...any) {
		x.remarkOnce("The file was edited to say `status: "+string(request.Status)+"`. "+fmt.Sprintf(format, args...), request.String())
	}
	// outrank keeps marks in force against the request, which is in git for good.
	outrank := func(m Marks, reason string) {
		m.Round = max(m.Round, request.Round) + 1
		x.Task = t.WithMarks(m.Merge(request), reason, f)
	}
	stay := func(status Status, why string) Change {
		outrank(t.Marks, t.Reason)
		answer("It stays %s: %s.", status, why)
		return x.Change
	}

	to, from := request.Status, t.Marks.Status
	merged := request.Merge(t.Marks)
	// A file that arrives in_progress asks at round 0, and nothing can have overtaken it.
	if request.Round > 0 && request.Compare(t.Marks) <= 0 {
		x.Task.Marks = merged
		if to != from {
			answer("That edit was made on an older version, and the task has since become %s.", from)
		}
		return x.Change
	}
	if request.Round == 0 {
		merged = request
	}

	refusal := x.mayMove(to)
	overrides := t.Verify != "" && t.Type != Approval && (to == Done || to == InReview) && from != InReview && from != Done
	switch {
	case refusal != nil && to != from:
		return stay(from, refusal.Error())
	case t.Type == Plan && to != from && (to == InProgress || to == InReview || to == Done && from != InReview):
		return stay(t.Status(), "a plan begins when it is due, and finishes when its steps are done")
	case t.OpenBlockers > 0 && (to == InProgress || to == InReview || to == Done):
		return stay(t.Status(), t.blockersOpen())
	case to == Done && from == InReview && t.Marks.HasWork() && t.Seen.Marks.Work == t.Marks.Work:
		outrank(t.allowed(), "")
		answer("That approves its change, and it is done once that has landed in %s.", t.WorkIn)
		return x.Change
	case t.InRepo() && (to == Done || to == InReview) && from != Done && (from != InReview || t.Marks.HasWork()):
		return stay(t.Status(), "it is done only when its work has passed the tests of "+t.WorkIn+" and landed, or a person forces that")
	case to == Done && t.RequireApproval && from != InReview && from != Done:
		outrank(t.Marks.Decided(InReview, t.Spec), "")
		answer("It requires approval, so it is in_review.")
	case to == Done && t.When.Recurring():
		if turn, _ := Ready(t, f); !turn.Planned.IsZero() {
			x.spend(turn)
		}
		next := x.Task.Marks.Decided(Todo, t.Spec)
		next.Again = false
		outrank(next, "")
		answer("It recurs, so it is todo again; `status: canceled` ends it.")
	default:
		reason := ""
		if to == Blocked {
			reason = t.Seen.Reason
		}
		x.adopt(merged, reason)
		x.redeliver()
		if to == Done && from != Done {
			x.approved("was approved")
		} else if to == Canceled && from != Canceled {
			x.verdict("was canceled")
		}
	}
	if overrides {
		x.remarkOnce("It was finished by an edit of the file: verify "+t.Verify+" did not check the result.", request.String(), "verify")
	}
	return x.Change
}
