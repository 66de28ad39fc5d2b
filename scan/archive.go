package scan

import (
	"cmp"
	"context"
	"path"
	"slices"
	"strings"
	"time"

	"taskboard/gitsync"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// A bundle is a closed task outside the archive, with the steps and follow-ups that go when it does.
type bundle struct {
	id    task.ID
	path  string
	marks task.Marks
	// closed is when it was closed, and looked says that only history knew that.
	closed time.Time
	looked bool
	rows   []store.Row
}

func (b bundle) olderThan(age time.Duration, v gitsync.View) bool {
	return !b.closed.Add(age).After(v.Facts.Now)
}

// moved gives the rows with their new paths. A step keeps its folder, and no file goes where it would be no task.
func (b bundle) moved(p config.Policy) (rows []store.Row) {
	for _, row := range b.rows {
		name := path.Base(row.Path)
		if path.Dir(row.Path) != path.Dir(b.path) {
			name = path.Join(path.Base(path.Dir(row.Path)), name)
		}
		row.Path = config.ArchiveFolder + path.Join(b.closed.In(p.Zone).Format("2006-01"), name)
		if p.IsTask(row.Path) {
			rows = append(rows, row)
		}
	}
	return rows
}

// closedBundles leaves out the steps of open plans, and what is quarantined.
func closedBundles(ctx context.Context, b *gitsync.Clone, v gitsync.View) (bundles []*bundle, err error) {
	rows, _, err := v.List(store.Filter{Statuses: []task.Status{task.Done, task.Canceled}, Outside: config.ArchiveFolder})
	if err != nil {
		return nil, err
	}
	plans, err := plansByStep(v)
	if err != nil {
		return nil, err
	}
	faulty, err := v.Quarantined()
	if err != nil {
		return nil, err
	}
	// byID holds nil for a task that stays.
	byID := map[task.ID]*bundle{}
	for _, f := range faulty {
		byID[f.Task] = nil
	}
	for _, row := range rows {
		if own, known := byID[row.ID]; known && own == nil {
			continue
		}
		id, isStep := plans[row.ID]
		if !isStep {
			id = row.ID
		}
		if _, known := byID[id]; !known {
			byID[id], err = bundleOf(v, id)
			if err != nil {
				return nil, err
			}
			bundles = append(bundles, byID[id])
		}
		if byID[id] != nil {
			byID[id].rows = append(byID[id].rows, row)
		}
	}
	bundles = slices.DeleteFunc(bundles, func(one *bundle) bool { return one == nil })
	return bundles, dateByHistory(ctx, b, v, bundles)
}

// plansByStep gives the plan of each step and follow-up, for the plans that are not in the archive yet.
func plansByStep(v gitsync.View) (map[task.ID]task.ID, error) {
	rows, _, err := v.List(store.Filter{Types: []task.Type{task.Plan}, Statuses: task.Statuses(), Outside: config.ArchiveFolder})
	plans := map[task.ID]task.ID{}
	for _, row := range rows {
		plan, err := v.Find(row.ID)
		if err != nil {
			return nil, err
		}
		for _, id := range plan.StepIDs() {
			plans[id], plans[task.FollowUp(id)] = plan.ID, plan.ID
		}
	}
	return plans, err
}

// bundleOf is nil for an open task. One whose state is as it was imported has the closing date of its source.
func bundleOf(v gitsync.View, id task.ID) (*bundle, error) {
	t, err := v.Find(id)
	if err != nil || !t.Marks.Status.Closed() {
		return nil, err
	}
	one := &bundle{id: id, path: t.Path, marks: t.Marks, closed: t.Closed}
	if t.Marks != (task.Marks{Status: t.Marks.Status}) {
		return one, nil
	}
	comments, err := v.Comments(id)
	origin := slices.IndexFunc(comments, func(c task.Comment) bool { return strings.HasPrefix(c.ID, taskfile.OriginPrefix) })
	if origin >= 0 {
		one.closed = comments[origin].At
	}
	return one, err
}

// dateByHistory dates the tasks that this clone did not see close. Where history does not say either, they count from now.
func dateByHistory(ctx context.Context, b *gitsync.Clone, v gitsync.View, bundles []*bundle) error {
	for _, one := range bundles {
		if !one.closed.IsZero() {
			continue
		}
		changed, err := b.StatusChanged(ctx, v, task.Task{ID: one.id, Path: one.path})
		if err != nil {
			return err
		}
		one.closed, one.looked = cmp.Or(changed, v.Facts.Now), true
	}
	return nil
}
