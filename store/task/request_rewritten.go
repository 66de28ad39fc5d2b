package task

// Typing is what a clone remembers of the statuses that were typed into a task's file, since an amend or squash may yet change them.
type Typing struct {
	// From are the marks before those edits, and To the marks that they have led to.
	From Marks `json:"from,omitzero"`
	To   Marks `json:"to,omitzero"`
	// Told are the last of those marks that the arbiter has heard. They cannot be taken back.
	Told Marks `json:"told,omitzero"`
}

// Typed reports whether the task's marks are what an edit of its file has made them, and no write-back has put them there yet.
func (t Task) Typed() bool { return t.Marks == t.Typing.To && t.Seen.Round > t.Seen.Marks.Round }

// reconcile answers an edit, and remembers what it would take to undo that.
func (x *transition) reconcile() {
	was := x.Task
	x.Change = Request(was, x.e.Request, x.f)
	if x.Task.Marks == was.Marks {
		return
	}
	if was.Marks != was.Typing.To || was.Marks == was.Seen.Marks {
		x.Task.Typing = Typing{From: was.Marks}
	}
	x.Task.Typing.To = x.Task.Marks
}

// ReadAll is Read of several versions in turn. The last request stands for them all.
func ReadAll(t Task, versions []Filed, f Facts) (_ Task, request Marks) {
	for _, version := range versions {
		var asked Marks
		t, asked = Read(t, version, f)
		if asked != (Marks{}) {
			request = asked
		}
	}
	return t, request
}

// ReadRewritten is Read after an amend, squash or reset, given the versions that history now has
// since the last write-back. Other clones count those alone. So, if only edits have happened to the
// task since, this clone takes them back and counts alike: in a higher round, a run made elsewhere would be owed again.
func ReadRewritten(t Task, versions []Filed, f Facts) (_ Task, request Marks) {
	last := versions[len(versions)-1]
	bare := t.Seen.Marks == Marks{}
	asAdded := bare && t.Marks == Marks{Status: t.Seen.Status}
	if !t.Typed() && !asAdded || !bare && last.Marks == (Marks{}) {
		return Read(t, last, f)
	}
	fresh := t
	fresh.Seen = Seen{}
	fresh, request = ReadAll(fresh, versions, f)
	if last.Marks != (Marks{}) {
		fresh.Seen.Bare = t.Seen.Bare
	}
	if fresh.Seen.Round == t.Seen.Round && last.Status == t.Seen.Status {
		return Read(t, last, f)
	}
	if asAdded {
		return fresh, request
	}
	for _, kept := range []Marks{t.Typing.From, t.Typing.Told} {
		if kept != (Marks{Status: kept.Status}) {
			fresh = fresh.WithMarks(fresh.Marks.Merge(kept), fresh.Reason, f)
		}
	}
	fresh.Typing.To = fresh.Marks
	if fresh.Marks.Compare(t.Typing.Told) != 0 || request.Compare(fresh.Marks) > 0 {
		return fresh, request
	}
	// Every other clone meets those marks at the arbiter, so the file's status goes on from them.
	request = Marks{}
	if last.Status != fresh.Marks.Status {
		request = fresh.Marks.Decided(last.Status, t.Spec)
	}
	fresh.Seen.Round = max(fresh.Marks.Round, request.Round)
	return fresh, request
}
