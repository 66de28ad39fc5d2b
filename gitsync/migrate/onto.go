package migrate

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"taskboard/store/task"
)

// destination is the board that a plan is for.
type destination struct {
	// Origins gives the task that has, or once had, each comment whose id starts with taskfile.OriginPrefix.
	Origins map[string]task.ID
	// AsMigrated holds tasks as their migration committed them.
	AsMigrated map[task.ID]task.Spec
	// Find gives the task with an id, as Archived if it was deleted, or else the zero Task.
	Find func(task.ID) (task.Task, error)
	Now  time.Time
}

// Has gives the id under which d was migrated before, or "". Notes and
// schedules have no origin: their ids say where they come from.
func (b destination) Has(d Draft) (task.ID, error) {
	if d.origin.ID != "" {
		return b.Origins[d.origin.ID], nil
	}
	t, err := b.Find(d.ID)
	return t.ID, err
}

// placement is a draft with the id and the links that it has on a board.
type placement struct {
	Draft
	// Before is the task that an earlier migration made of it. Its ID is empty if the draft is new.
	Before task.Task
	// looser says that Before lacks an open blocker or a time that holds the draft back.
	looser bool
}

// Held reports whether the task waits for --release. That never
// starts what the source holds back today, whatever an earlier migration made of it.
func (d placement) Held() bool {
	return d.Reason == task.Imported && (d.Before.ID == "" || isHeld(d.Before) && !d.looser)
}

func isHeld(t task.Task) bool {
	return !t.Archived && t.Marks.Status == task.Backlog && t.Reason == task.Imported
}

// placing is a plan being fitted to a board.
type placing struct {
	destination
	// placed holds the drafts by their ids in the plan, which their links use.
	placed map[task.ID]*placement
	// taken are the ids that drafts have or want.
	taken map[task.ID]bool
	// unmatched holds, by the key of its origin, the sorted origins that are none of the drafts'.
	unmatched map[string][]string
	// byTraits holds the same origins by their traits.
	byTraits map[string][]string
	report   report
}

// onto fits the drafts to a board, in their order, and tells what that changed.
func (p Plan) onto(b destination) ([]placement, []Note, error) {
	x := placing{destination: b, placed: map[task.ID]*placement{}, taken: map[task.ID]bool{}, unmatched: map[string][]string{}, byTraits: map[string][]string{}}
	matched := map[string]bool{}
	for _, d := range p.Drafts {
		x.taken[d.ID], matched[d.origin.ID] = true, true
	}
	for _, origin := range slices.Sorted(maps.Keys(b.Origins)) {
		if key, traits := splitOrigin(origin); !matched[origin] {
			x.byTraits[traits] = append(x.byTraits[traits], origin)
			x.unmatched[key] = append(x.unmatched[key], origin)
		}
	}
	placed := make([]placement, len(p.Drafts))
	for i, d := range p.Drafts {
		placed[i].Draft, x.placed[d.ID] = d, &placed[i]
		if err := x.name(&placed[i]); err != nil {
			return nil, nil, err
		}
	}
	for i := range placed {
		x.link(&placed[i])
	}
	return placed, x.report.notes(p.source), nil
}

// earlier gives the id under which d was migrated before, under any title, or "".
func (x *placing) earlier(d Draft) (task.ID, error) {
	id, err := x.Has(d)
	if id != "" || err != nil {
		return id, err
	}
	key, traits := splitOrigin(d.origin.ID)
	if same := x.byTraits[traits]; d.renumbered && len(same) > 0 {
		x.byTraits[traits] = same[1:]
		return x.Origins[same[0]], nil
	}
	for i, origin := range x.unmatched[key] {
		id := x.Origins[origin]
		t, err := x.Find(id)
		if err != nil {
			return "", err
		}
		if d.wasTitled(x.AsMigrated[id], origin) || d.wasTitled(t.Spec, origin) || d.isExported(x.AsMigrated[id], origin) || d.isExported(t.Spec, origin) {
			x.unmatched[key] = slices.Delete(x.unmatched[key], i, i+1)
			return id, nil
		}
	}
	return "", nil
}

// name finds the task that d became earlier, or else an id that is free.
func (x *placing) name(d *placement) error {
	id, err := x.earlier(d.Draft)
	if err != nil {
		return err
	}
	wanted := d.ID
	d.ID = cmp.Or(id, wanted)
	t, err := x.Find(d.ID)
	if id != "" {
		d.Before = t
		if !t.Archived && t.Title != d.Spec.Title {
			x.report.about(d.Draft, "titled otherwise", "not taken: the board has it already, titled %q", t.Title)
		}
		return err
	}
	key, traits := splitOrigin(d.origin.ID)
	for err == nil && (t.ID != "" || d.ID != wanted && x.taken[d.ID]) {
		d.ID = validID(string(d.ID) + "-" + traits)
		t, err = x.Find(d.ID)
	}
	x.taken[d.ID] = true
	if earlier := x.unmatched[key]; len(earlier) > 0 {
		x.report.about(d.Draft, "id imported before", "taken under this id as another task than %s, which had the same id in its source; if it is that task reworded, cancel one", x.Origins[earlier[0]])
	} else if d.ID != wanted {
		x.report.about(d.Draft, "id in use", "renamed, because the board has another task %s", wanted)
	}
	if d.origin.ID != "" {
		d.origin.At = cmp.Or(d.origin.At, x.Now)
		d.Comments = append(slices.Clone(d.Comments), d.origin)
	}
	return err
}

// link makes a new draft's links follow the ids, and keeps as text those that
// the board would refuse. A task migrated before is never changed.
func (x *placing) link(d *placement) {
	isNew := d.Before.ID == ""
	if parent := x.placed[d.Spec.Parent]; parent != nil {
		d.Spec.Parent = parent.ID
		if !isNew && !d.Before.Archived && parent.Before.ID == "" {
			x.report.about(d.Draft, "late parent", "its parent %s is new, and not linked; `taskboard update %s --parent %[1]s` does that", parent.ID, d.ID)
		}
	}
	d.looser = !d.Spec.When.IsZero() && d.Before.When.IsZero()
	blockers := d.Spec.BlockedBy
	d.Spec.BlockedBy = nil
	for _, id := range blockers {
		switch blocker := x.placed[id]; {
		case !isNew:
			d.looser = d.looser || blocker.pending() && !slices.Contains(d.Before.BlockedBy, blocker.ID)
			if !d.Before.Archived && blocker.Before.ID == "" {
				x.report.about(d.Draft, "late blocker", "its blocker %s is new, and not linked; `taskboard update %s --add-blocked-by %[1]s` does that", blocker.ID, d.ID)
			}
		case blocker.Before.Archived:
			x.unlink(d, "deleted", blocker)
		case blocker.Before.When.Recurring():
			x.unlink(d, "recurring", blocker)
		default:
			d.Spec.BlockedBy = append(d.Spec.BlockedBy, blocker.ID)
		}
	}
	if d.Spec.Type == task.Plan && d.Spec.BlockedBy == nil {
		d.Spec.Type = task.Work
	}
	if isHeld(d.Before) && !d.Held() {
		x.report.about(d.Draft, "held back in the source", "--release passes over it, because its source would not start it; `taskboard reopen %s` releases it", d.ID)
	}
}

// pending reports whether the item is open in its source, and not done here.
func (d placement) pending() bool { return !d.Status.Closed() && !d.Before.Satisfies() }

func (x *placing) unlink(d *placement, why string, other *placement) {
	blocker := other.ID
	if other.pending() && d.rest("it waits for "+string(blocker)+", which could not be linked") {
		x.report.about(d.Draft, "not ready in the source", "--release leaves it in backlog, because it waits for %s", blocker)
	}
	if line := fmt.Sprintf("- %s blocker: %s", why, blocker); strings.Contains(d.Spec.Body, section(keptTitle, "- ")) {
		d.Spec.Body += "\n" + line
	} else {
		d.Spec.Body = paragraphs(d.Spec.Body, section(keptTitle, line))
	}
	x.report.about(d.Draft, why+" blocker", "its blocker %s is %s on this board; the link is kept as text", blocker, why)
}
