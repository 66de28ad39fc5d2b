package migrate

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/store/board"
	"taskboard/store/schedule"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Source says what to migrate. The zero value is the workspace's coordination/ folder.
type Source struct {
	Format, Path string
	// TZ is for times that have no zone. The default is the policy's.
	TZ     string
	DryRun bool
	// Release sets the source's held tasks to todo. Only a person may.
	Release bool
	// Assignee, WorkIn and Labels go to every task that this run takes or releases.
	Assignee, WorkIn string
	Labels           []string
}

// Migrated is one task that a migration took.
type Migrated struct {
	ID     task.ID     `json:"id"`
	Title  string      `json:"title"`
	Status task.Status `json:"status"`
	Source string      `json:"source"`
}

// Migration is what a migration took and left.
type Migration struct {
	Taken []Migrated `json:"tasks"`
	Total int        `json:"total"`
	// Known are the tasks that the board has, or once had, and that were left as they are.
	Known []Migrated `json:"already_migrated"`
	Notes []Note     `json:"notes"`
	Left  []Note     `json:"left"`
	// Held counts the source's tasks that wait for a person to release them, and Released those that this run released.
	Held     int    `json:"held"`
	Released int    `json:"released"`
	Backup   string `json:"backup,omitzero"`
	DryRun   bool   `json:"dry_run"`
	// Pending is why the commit is still to be made.
	Pending error `json:"-"`
}

// Into turns another format into tasks. It can be repeated, and killed at any point.
func Into(ctx context.Context, b *gitsync.Clone, c board.Caller, s Source) (Migration, error) {
	v, err := b.Look(ctx)
	if err != nil {
		return Migration{}, err
	}
	actor, err := b.Actor(ctx, c, v.Policy)
	if err != nil {
		return Migration{}, err
	}
	if s.Release && !actor.Person {
		return Migration{}, task.Conflict("only a person can release imported tasks, and %s is an agent", actor.Name)
	}
	return run(ctx, b, v, actor, s)
}

func run(ctx context.Context, b *gitsync.Clone, v gitsync.View, actor task.Actor, s Source) (m Migration, err error) {
	notes := filepath.Join(b.Workspace(), "coordination")
	plan, err := s.plan(notes, v)
	if err != nil || len(plan.Drafts) == 0 {
		return plan.migration(s), err
	}
	past, err := pastMigrations(ctx, b, v, plan.Drafts)
	if err != nil {
		return m, err
	}
	if s.DryRun {
		m = plan.migration(s)
		_, _, err = m.place(v, plan, past, s.Release)
		return m, err
	}
	var backup string
	if s.Format == "" {
		backup, err = backUp(notes, v.Facts.Now)
		if err != nil {
			return m, err
		}
	}
	err = b.Write(ctx, func(tx *gitsync.Tx) error {
		// A release asks the arbiter, after which this runs again.
		m = plan.migration(s)
		fresh, freed, err := m.place(tx.View(), plan, past, s.Release)
		if err != nil {
			return err
		}
		if err := createDrafts(tx, fresh, actor); err != nil {
			return err
		}
		for _, id := range freed {
			if err := releaseImported(tx, id, s, actor); err != nil {
				return err
			}
		}
		return nil
	})
	if err != nil {
		return m, err
	}
	proc.Step("migrate.stored")
	m.Backup, m.Pending = backup, b.WriteBack(ctx)
	if s.Format != "" {
		return m, nil
	}
	for _, d := range plan.Drafts {
		if _, err := retire(notes, d); err != nil {
			return m, err
		}
	}
	return m, nil
}

// plan reads the source, or with no format the folder of notes.
func (s Source) plan(notes string, v gitsync.View) (plan Plan, err error) {
	o := options{Context: v.Context(), TZ: s.TZ, Now: v.Facts.Now, Assigned: s.Assignee != ""}
	if s.Format == "" {
		plan, err = readNotes(notes, o)
	} else {
		plan, err = readSource(s.Format, s.Path, o)
	}
	if err != nil {
		return Plan{}, err
	}
	for i, d := range plan.Drafts {
		plan.Drafts[i].Spec, err = s.given(d.Spec, o.Context)
		if err != nil {
			return Plan{}, err
		}
	}
	return plan, nil
}

// migration is the report before any draft is placed. Its lists are never null in JSON.
func (p Plan) migration(s Source) Migration {
	return Migration{Taken: []Migrated{}, Known: []Migrated{}, Notes: append([]Note{}, p.Notes...), Left: append([]Note{}, p.Left...), DryRun: s.DryRun}
}

// releaseImported reopens a held task. A deferral that ended meanwhile goes, since a time in the past never comes.
func releaseImported(tx *gitsync.Tx, id task.ID, s Source, actor task.Actor) error {
	t, err := tx.Find(id)
	if err != nil {
		return err
	}
	spec, err := s.given(t.Spec, tx.View().Context())
	if err != nil {
		return err
	}
	due, _ := t.Due()
	if t.When.Kind == schedule.At && due.Before(tx.Facts.Now) {
		spec = spec.With(task.Defaults(), "when")
	}
	t, err = tx.Update(t, spec, actor)
	if err != nil {
		return err
	}
	_, err = tx.Apply(t, task.Event{Action: task.ActionReopen, Actor: actor})
	return err
}

// destinationOf describes the board, with its past, to a migration.
func destinationOf(v gitsync.View, past map[task.ID]taskfile.File) (destination, error) {
	origins, err := v.Commented(taskfile.OriginPrefix)
	specs := map[task.ID]task.Spec{}
	for id, file := range past {
		specs[id] = file.Spec
		for _, c := range file.Comments {
			if strings.HasPrefix(c.ID, taskfile.OriginPrefix) {
				origins[c.ID] = cmp.Or(origins[c.ID], id)
			}
		}
	}
	return destination{Origins: origins, AsMigrated: specs, Now: v.Facts.Now, Find: func(id task.ID) (task.Task, error) {
		t, err := v.Find(id)
		if _, once := past[id]; once && t.ID == "" {
			t = task.Task{ID: id, Archived: true}
		}
		return t, err
	}}, err
}

// place fills in the report. It returns the drafts to create, and the tasks to release.
func (m *Migration) place(v gitsync.View, plan Plan, past map[task.ID]taskfile.File, release bool) (fresh []Draft, freed []task.ID, err error) {
	target, err := destinationOf(v, past)
	if err != nil {
		return nil, nil, err
	}
	placed, notes, err := plan.onto(target)
	for _, d := range placed {
		entry := Migrated{d.ID, d.Spec.Title, d.Status, d.Source}
		if d.Held() && release {
			entry.Status, freed = task.Todo, append(freed, d.ID)
		} else if d.Held() {
			m.Held++
		}
		if d.Before.ID != "" {
			m.Known = append(m.Known, entry)
		} else {
			m.Taken, fresh = append(m.Taken, entry), append(fresh, d.Draft)
		}
	}
	m.Total, m.Released, m.Notes = len(fresh), len(freed), append(m.Notes, notes...)
	return fresh, freed, err
}

func createDrafts(tx *gitsync.Tx, drafts []Draft, actor task.Actor) error {
	var ids []task.ID
	for _, d := range drafts {
		if _, err := tx.Create(d.File(), "migrate", actor); err != nil {
			return fmt.Errorf("%s: %w", d.Source, err)
		}
		ids = append(ids, d.ID)
	}
	// A task of the board that names a missing blocker may close a cycle with these.
	problems, err := tx.CheckGraph(ids)
	for _, id := range ids {
		if p, bad := problems[id]; bad {
			return task.Invalid("cannot migrate %s: %s", id, p)
		}
	}
	return err
}

// AtStart runs the migrations that need no asking. A bad source is a warning: it must not stop the board.
func AtStart(ctx context.Context, b *gitsync.Clone, v gitsync.View) (warnings []string, err error) {
	sources := []Source{{}}
	if path := v.Policy.LegacyConfig; path != "" {
		if !filepath.IsAbs(path) {
			path = filepath.Join(b.Dir(), path)
		}
		sources = append(sources, Source{Format: "scheduler", Path: path})
	}
	for _, s := range sources {
		m, err := run(ctx, b, v, task.System(), s)
		switch {
		case errors.Is(err, context.Canceled):
			return nil, err
		case err != nil:
			warnings = append(warnings, "not migrated: "+err.Error())
		case m.Total > 0:
			b.Log().Info("migrated", "tasks", m.Total, "first", m.Taken[0].Source, "backup", m.Backup)
		}
		for _, left := range m.Left {
			warnings = append(warnings, "not migrated: "+left.Source+": "+left.Message)
		}
	}
	return warnings, nil
}

// pastMigrations gives every task as a migration committed it: a rebuilt
// database has forgotten the deleted ones. It reads nothing if the database has all the drafts.
func pastMigrations(ctx context.Context, b *gitsync.Clone, v gitsync.View, drafts []Draft) (map[task.ID]taskfile.File, error) {
	target, err := destinationOf(v, nil)
	unknown := func(d Draft) bool {
		id, err := target.Has(d)
		return err != nil || id == ""
	}
	if err != nil || v.Tip.IsZero() || !slices.ContainsFunc(drafts, unknown) {
		return nil, err
	}
	return b.Migrated(ctx, v)
}

// given returns spec with the assignee, repository and labels that were asked for all tasks.
func (s Source) given(spec task.Spec, context taskfile.Context) (task.Spec, error) {
	if s.Assignee == "" && s.WorkIn == "" && s.Labels == nil {
		return spec, nil
	}
	if s.Assignee != "" {
		var err error
		spec.Assignee, err = taskfile.ParseAssignee(s.Assignee)
		if err != nil {
			return spec, task.Invalid("--assignee: %v", err)
		}
	}
	if s.WorkIn != "" {
		spec.WorkIn = s.WorkIn
	}
	spec.Labels = slices.Clone(spec.Labels)
	for _, label := range s.Labels {
		if !slices.Contains(spec.Labels, label) {
			spec.Labels = append(spec.Labels, label)
		}
	}
	spec, problems := taskfile.Normalize(spec, context)
	return spec, problems.Err()
}
