package board

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-git/go-git/v5/plumbing"

	"taskboard/gitsync"
	"taskboard/gitsync/migrate"
	"taskboard/gitsync/proc"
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
	Known []Migrated     `json:"already_migrated"`
	Notes []migrate.Note `json:"notes"`
	Left  []migrate.Note `json:"left"`
	// Held counts the source's tasks that wait for a person to release them, and Released those that this run released.
	Held     int    `json:"held"`
	Released int    `json:"released"`
	Backup   string `json:"backup,omitzero"`
	DryRun   bool   `json:"dry_run"`
	// Pending is why the commit is still to be made.
	Pending error `json:"-"`
}

// Migrate turns another format into tasks. It can be repeated, and killed at any point.
func (b *Board) Migrate(ctx context.Context, c Caller, s Source) (Migration, error) {
	v, err := b.Look(ctx)
	if err != nil {
		return Migration{}, err
	}
	actor, err := c.Actor(ctx, b.Repo, v.Policy)
	if err != nil {
		return Migration{}, err
	}
	if s.Release && !actor.Person {
		return Migration{}, task.Conflict("only a person can release imported tasks, and %s is an agent", actor.Name)
	}
	return b.migrate(ctx, v, actor, s)
}

func (b *Board) migrate(ctx context.Context, v gitsync.View, actor task.Actor, s Source) (m Migration, err error) {
	options := migrate.Options{Context: v.Context(), TZ: s.TZ, Now: v.Facts.Now}
	notes := filepath.Join(b.Workspace(), "coordination")
	var plan migrate.Plan
	if s.Format == "" {
		plan, err = migrate.Coordination(notes, options)
	} else {
		plan, err = migrate.Read(s.Format, s.Path, options)
	}
	if err != nil {
		return m, err
	}
	m = Migration{Taken: []Migrated{}, Known: []Migrated{}, DryRun: s.DryRun}
	m.Notes, m.Left = append([]migrate.Note{}, plan.Notes...), append([]migrate.Note{}, plan.Left...)
	if len(plan.Drafts) == 0 {
		return m, nil
	}

	past, err := b.pastMigrations(ctx, v, plan.Drafts)
	if err != nil {
		return m, err
	}
	if s.DryRun {
		_, _, err = m.place(v, plan, past, s.Release)
		return m, err
	}
	if s.Format == "" {
		if m.Backup, err = migrate.Backup(notes, v.Facts.Now); err != nil {
			return m, err
		}
	}
	err = b.Write(ctx, func(tx *gitsync.Tx) error {
		fresh, freed, err := m.place(tx.View(), plan, past, s.Release)
		if err == nil {
			err = createDrafts(tx, fresh, actor)
		}
		for i := 0; i < len(freed) && err == nil; i++ {
			err = b.releaseImported(ctx, tx, freed[i], actor)
		}
		return err
	})
	if err != nil {
		return m, err
	}
	proc.Step("migrate.stored")
	m.Pending = b.Settle(ctx)
	for _, d := range plan.Drafts {
		if s.Format == "" && err == nil {
			_, err = migrate.Retire(notes, d)
		}
	}
	return m, err
}

// releaseImported reopens a held task. A deferral that ended meanwhile goes, since a time in the past never comes.
func (b *Board) releaseImported(ctx context.Context, tx *gitsync.Tx, id task.ID, actor task.Actor) error {
	t, err := tx.Find(id)
	if err != nil {
		return err
	}
	due, _ := t.Due()
	if t.When.Kind == schedule.At && due.Before(tx.Facts.Now) {
		t, err = tx.Update(t, t.With(task.Defaults(), "when"), actor)
		if err != nil {
			return err
		}
	}
	_, err = b.Apply(ctx, tx, t, task.Event{Action: task.Reopen, Actor: actor})
	return err
}

// pastMigrations gives every task as a migration committed it: a rebuilt
// database has forgotten the deleted ones. It reads nothing if the database has all the drafts.
func (b *Board) pastMigrations(ctx context.Context, v gitsync.View, drafts []migrate.Draft) (map[task.ID]taskfile.File, error) {
	target, err := targetOf(v, nil)
	unknown := func(d migrate.Draft) bool {
		id, err := target.Has(d)
		return err != nil || id == ""
	}
	if err != nil || v.Tip.IsZero() || !slices.ContainsFunc(drafts, unknown) {
		return nil, err
	}
	out, err := b.Repo.Run(ctx, "rev-list", "--parents", "--grep=^Action: migrate$", v.Tip.String(), "--")
	past := map[task.ID]taskfile.File{}
	for line := range strings.Lines(string(out)) {
		commit, parent, _ := strings.Cut(strings.TrimSpace(line), " ")
		changes, err := b.Repo.Diff(plumbing.NewHash(parent), plumbing.NewHash(commit))
		if err != nil {
			return nil, err
		}
		for _, c := range changes {
			if !c.Old.IsZero() || !v.Policy.IsTask(c.Path) {
				continue
			}
			data, err := b.Repo.Blob(c.New, taskfile.MaxSize)
			if err != nil {
				return nil, err
			}
			if file, _ := taskfile.Parse(c.Path, data, v.Context()); file.ID != "" {
				past[file.ID] = file
			}
		}
	}
	return past, err
}

// targetOf describes the board, with its past, to a migration.
func targetOf(v gitsync.View, past map[task.ID]taskfile.File) (migrate.Board, error) {
	origins, err := v.Commented(migrate.OriginPrefix)
	specs := map[task.ID]task.Spec{}
	for id, file := range past {
		specs[id] = file.Spec
		for _, c := range file.Comments {
			if strings.HasPrefix(c.ID, migrate.OriginPrefix) {
				origins[c.ID] = cmp.Or(origins[c.ID], id)
			}
		}
	}
	return migrate.Board{Origins: origins, AsMigrated: specs, Now: v.Facts.Now, Find: func(id task.ID) (task.Task, error) {
		t, err := v.Find(id)
		if _, once := past[id]; once && t.ID == "" {
			t = task.Task{ID: id, Archived: true}
		}
		return t, err
	}}, err
}

// place fills in the report. It returns the drafts to create, and the tasks to release.
func (m *Migration) place(v gitsync.View, plan migrate.Plan, past map[task.ID]taskfile.File, release bool) (fresh []migrate.Draft, freed []task.ID, err error) {
	target, err := targetOf(v, past)
	if err != nil {
		return nil, nil, err
	}
	placed, notes, err := plan.Onto(target)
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

func createDrafts(tx *gitsync.Tx, drafts []migrate.Draft, actor task.Actor) error {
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

// migrateAtStart runs the migrations that need no asking. A bad source is a warning: it must not stop the board.
func (b *Board) migrateAtStart(ctx context.Context, v gitsync.View) (warnings []string, err error) {
	sources := []Source{{}}
	if path := v.Policy.LegacyConfig; path != "" {
		if !filepath.IsAbs(path) {
			path = filepath.Join(b.Dir(), path)
		}
		sources = append(sources, Source{Format: "scheduler", Path: path})
	}
	for _, s := range sources {
		m, err := b.migrate(ctx, v, task.System(), s)
		switch {
		case errors.Is(err, context.Canceled):
			return nil, err
		case err != nil:
			warnings = append(warnings, "not migrated: "+err.Error())
		case m.Total > 0:
			b.Log.Info("migrated", "tasks", m.Total, "first", m.Taken[0].Source, "backup", m.Backup)
		}
		for _, left := range m.Left {
			warnings = append(warnings, "not migrated: "+left.Source+": "+left.Message)
		}
	}
	return warnings, nil
}
