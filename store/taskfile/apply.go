package taskfile

import (
	"cmp"
	"slices"

	"taskboard/store/task"
)

// Patch is a change to one file. It keeps its meaning through JSON.
type Patch struct {
	// ID is written if the file has none.
	ID task.ID `json:"id,omitzero"`
	// Keys are set to their values in Spec. An optional key that gets its
	// default is removed.
	Keys []task.Key `json:"keys,omitzero"`
	Spec task.Spec  `json:"spec,omitzero"`
	// Marks, unless zero, replace the file's whatever those are; `status`
	// becomes Marks.Status and `blocked_reason` becomes Reason.
	Marks  task.Marks `json:"marks,omitzero"`
	Reason string     `json:"reason,omitzero"`
	// Comments are appended unless their id is there. Notes are passed over.
	Comments []task.Comment `json:"comments,omitzero"`
}

// Apply changes the lines that p concerns and no others, and drops from a recurring task what
// task.Surplus names. Applied again, it changes nothing. If the file would fill up, its oldest
// comments leave for pages; last is the path of the task's newest page, if it has one.
// It fails with a task.ErrInvalid if the file has a fault, or if the result
// would have one or would not read back as p says.
func Apply(data []byte, p Patch, c Context, last string) ([]byte, []Page, error) {
	d, old, problems := load("", data, c)
	if err := problems.Err(); err != nil {
		return nil, nil, err
	}
	want, err := p.result(old, c)
	if err != nil {
		return nil, nil, err
	}
	if want.ID != old.ID {
		d.front.putText(keyID, string(want.ID))
	}
	d.putDefinition(old.Spec, want.Spec, c)
	d.front.putState(old, want)
	for _, comment := range p.Comments {
		if comment.Kind != task.KindNote && !slices.ContainsFunc(d.blocks, func(b block) bool { return b.ID == comment.ID }) {
			comment.Text = tidy(comment.Text)
			d.add(writeComment(comment), comment)
		}
	}
	if want.Spec.When.Recurring() {
		d.dropSurplus()
	}
	pages := d.page(want.ID, last)
	result := d.bytes()
	want.Comments = commentsOf(d.blocks)
	got, problems := Parse("", result, c)
	if err := problems.Err(); err != nil {
		return nil, nil, err
	}
	if part := firstDifference(got, want); part != "" {
		return nil, nil, task.Invalid("%s cannot be written so that it reads back the same; change it in the file by hand", part)
	}
	return result, pages, nil
}

// result is what the frontmatter and body of f should say after the patch.
func (p Patch) result(f File, c Context) (File, error) {
	f.ID = cmp.Or(f.ID, p.ID)
	if p.Marks != (task.Marks{}) {
		f.Marks, f.Status, f.Reason = p.Marks, p.Marks.Status, tidy(p.Reason)
	}
	for _, key := range p.Keys {
		if key == keyWhen {
			f.Spec.When = p.Spec.When
		} else if err := Set(&f.Spec, key, Show(p.Spec, key), c); err != nil {
			return f, err
		}
	}
	return f, nil
}

// putDefinition writes the keys in which want differs from old, which is what
// the document says now.
func (d *document) putDefinition(old, want task.Spec, c Context) {
	for _, key := range old.Diff(want) {
		d.putSpec(key, want)
	}
	if old.When.TZ == want.When.TZ {
		return
	}
	// A time with no offset must not move with the schedule's zone.
	now := d.read(c)
	for _, key := range now.Spec.Diff(want) {
		if fieldOf(key).Shape == Time || key == keySteps {
			d.putSpec(key, want)
		}
	}
}

// firstDifference names a part in which two files differ, notes aside, or is "".
func firstDifference(a, b File) task.Key {
	written := func(f File) []task.Comment {
		return slices.DeleteFunc(slices.Clone(f.Comments), func(c task.Comment) bool { return c.Kind == task.KindNote })
	}
	same := func(x, y task.Comment) bool { return x.ID == y.ID && x.Text == y.Text }
	switch keys := a.Spec.Diff(b.Spec); {
	case keys != nil:
		return keys[0]
	case a.ID != b.ID:
		return keyID
	case a.Status != b.Status:
		return keyStatus
	case a.Reason != b.Reason:
		return keyReason
	case a.Marks.String() != b.Marks.String():
		return keyBoard
	case !slices.EqualFunc(written(a), written(b), same):
		return "a comment"
	}
	return ""
}
