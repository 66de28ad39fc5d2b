package taskfile

import (
	"slices"
	"strings"

	"taskboard/store/task"
)

// definition merges the id and the keys of the Spec, but for the body, by what
// they mean. It lists the keys in conflict, which keep our value.
func (m *merger) definition() (want File, disputed []task.Key) {
	base, ours, theirs := m.base.Spec, m.ours.Spec, m.theirs.Spec
	want.Spec = ours
	var ok bool
	want.ID, ok = pick(m.base.ID, m.ours.ID, m.theirs.ID)
	if !ok {
		disputed = append(disputed, keyID)
	}
	for _, key := range ours.Diff(theirs) {
		value, ok := pick(Show(base, key), Show(ours, key), Show(theirs, key))
		switch {
		case key == keyBody:
		case m.strict:
			disputed = append(disputed, key)
		case ok && value == Show(ours, key):
		case ok:
			want.Spec = want.Spec.With(theirs, key)
		case isList(key):
			// Items of valid lists make a valid list.
			_ = mergeList(&want.Spec, key, base, ours, theirs, m.context)
		case key == keySteps:
			merged, clean := mergeSteps(base, ours, theirs, m.context, m.text)
			want.Spec.Steps = merged.Steps
			if !clean {
				disputed = append(disputed, key)
			}
		case key == keyExpires && m.added && ours.Expires.Sub(ours.Created) == theirs.Expires.Sub(theirs.Created):
			// Both made the task with one key, and gave it the same length of time.
			if theirs.Created.Before(ours.Created) {
				want.Spec.Expires = theirs.Expires
			}
		case key == keyExpires && m.added && want.ID == task.FollowUp(ours.Parent) && !ours.Expires.IsZero() && !theirs.Expires.IsZero():
			// Each clone has counted the approval's time from its own moment. The earlier end holds.
			if theirs.Expires.Before(ours.Expires) {
				want.Spec.Expires = theirs.Expires
			}
		case key == keyCreated && base.Created.IsZero():
			if theirs.Created.Before(ours.Created) {
				want.Spec.Created = theirs.Created
			}
		default:
			disputed = append(disputed, key)
		}
	}
	return want, disputed
}

// mergeList sets a list in s to the merge of three definitions' items.
func mergeList(s *task.Spec, key task.Key, base, ours, theirs task.Spec, c Context) *fault {
	return assign(s, key, strings.Join(mergeSets(itemsOf(base, key), itemsOf(ours, key), itemsOf(theirs, key)), ","), c)
}

// mergeSets keeps what neither side removed and what either added, in an order
// that does not depend on which side is ours. An item may be repeated.
func mergeSets(base, ours, theirs []string) []string {
	if slices.Compare(ours, theirs) > 0 {
		ours, theirs = theirs, ours
	}
	inBase, inOurs, inTheirs := setOf(base), setOf(ours), setOf(theirs)
	return slices.DeleteFunc(slices.Concat(ours, theirs), func(item string) bool {
		return inBase[item] && (!inOurs[item] || !inTheirs[item])
	})
}

func setOf(items []string) map[string]bool {
	set := make(map[string]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// mergeSteps gives ours with the changes that theirs made to the steps of base.
// Steps merge whole: the same step, or two that touch, changed on both sides is a conflict.
func mergeSteps(base, ours, theirs task.Spec, c Context, text MergeText) (_ task.Spec, clean bool) {
	shown := map[string]string{}
	lines := func(s task.Spec) []byte {
		var list []byte
		for _, step := range s.Steps {
			whole := showStep(step)
			line := task.Digest(whole) + "\n"
			list, shown[line] = append(list, line...), whole
		}
		return list
	}
	order, clean := text(lines(base), lines(ours), lines(theirs))
	var list strings.Builder
	for line := range strings.Lines(string(order)) {
		list.WriteString(shown[line])
	}
	merged := ours
	if !clean || assign(&merged, keySteps, list.String(), c) != nil {
		return ours, false
	}
	return merged, true
}

// Carry makes the change of one key, from before to after, in another
// definition: a list item by item, and the body line by line. It reports false
// if that definition has a change of its own in the way.
func Carry(key task.Key, before, after, onto task.Spec, c Context, text MergeText) (task.Spec, bool) {
	switch now := Show(onto, key); {
	case now == Show(before, key) || now == Show(after, key):
		return onto.With(after, key), true
	case isList(key):
		bad := mergeList(&onto, key, before, after, onto, c)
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
