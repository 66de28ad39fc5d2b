package task

// Untyped gives the task as it was before its status was typed n times, starting from
// a file's state. That is possible only while the edits have changed nothing but its
// marks: no claim was ended, no approval answered, and nothing has happened since.
func (t Task) Untyped(before Filed, n int) (_ Task, possible bool) {
	marks := before.Marks
	if marks == (Marks{}) {
		marks.Status = before.Status
	}
	untouched := t.Seen.Marks == before.Marks && t.Seen.Round == marks.Round+n &&
		t.Marks.Round == t.Seen.Round && t.Marks.Step == marks.Step && t.Marks.Status == t.Seen.Status && t.Marks.Spent.Equal(marks.Spent)
	if !untouched || before.Status != marks.Status || marks.Status == InProgress || marks.Status == InReview || t.Type == Approval {
		return t, false
	}
	t.Marks, t.Reason = marks, before.Reason
	t.Seen.Filed, t.Seen.Round = before, marks.Round
	if before.Marks == (Marks{}) {
		t.Seen.Bare = before.Status
	}
	return t, true
}
