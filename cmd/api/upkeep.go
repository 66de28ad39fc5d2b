package api

import (
	"context"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/migrate"
	"taskboard/hooks"
	"taskboard/scan"
	"taskboard/scan/advice"
	"taskboard/store"
	"taskboard/store/task"
)

// Equipped is a board that is ready for use.
type Equipped struct {
	Board string `json:"board"`
	Stored
}

// Equip installs the hooks and the merge driver, and migrates the notes beside the board.
func (b *Board) Equip(ctx context.Context) (Equipped, error) {
	if err := hooks.Install(ctx, b.Dir()); err != nil {
		return Equipped{}, err
	}
	return repaired(ctx, b, func() (Equipped, error) {
		done, err := scan.Reconcile(ctx, b.clone, false)
		if err == nil {
			// The board works without it, and the first claim tries again.
			if heldBack := b.clone.Introduce(ctx); heldBack != nil {
				done.Warnings = append(done.Warnings, heldBack.Error())
			}
		}
		return Equipped{b.Dir(), storedOf(done.Pending, done.Warnings)}, err
	})
}

// Reconciled counts the board's tasks.
type Reconciled struct {
	Total int `json:"total"`
	Stored
}

// Reconcile brings database and files in line, trusting nothing that is stored about the files.
func (b *Board) Reconcile(ctx context.Context, _ struct{}) (Reconciled, error) {
	return repaired(ctx, b, func() (Reconciled, error) {
		done, err := scan.Reconcile(ctx, b.clone, true)
		if err != nil {
			return Reconciled{}, err
		}
		_, total, err := b.clone.Read().List(store.Filter{All: true, Limit: 1})
		if err != nil {
			return Reconciled{}, err
		}
		faulty, err := b.clone.Read().FaultyFiles()
		for _, f := range faulty {
			done.Warnings = append(done.Warnings, "quarantined: "+f.Faults()[0].String())
		}
		return Reconciled{total, storedOf(done.Pending, done.Warnings)}, err
	})
}

// Syncing names a remote, or leaves that to git's configuration.
type Syncing struct {
	Remote string `json:"remote,omitzero"`
	// Attended says that a person at a terminal can answer git's questions.
	Attended bool `json:"-"`
	// Forget is the id of a clone that is gone, for which none is to wait any longer.
	Forget string `json:"forget,omitzero"`
}

// Synced is what a sync has done. Its warnings count even beside an error.
type Synced struct {
	Remote string `json:"remote"`
	Branch string `json:"branch"`
	Commit string `json:"commit"`
	Pulled bool   `json:"pulled"`
	Merged bool   `json:"merged"`
	Pushed bool   `json:"pushed"`
	Stored
}

// Sync fetches, merges and pushes the board's branch.
func (b *Board) Sync(ctx context.Context, s Syncing) (Synced, error) {
	return repaired(ctx, b, func() (Synced, error) {
		done, err := b.clone.Sync(ctx, gitsync.SyncOptions(s))
		return Synced{done.Remote, done.Branch, done.Tip.String(), done.Pulled, done.Merged, done.Pushed, storedOf(done.Pending, done.Notes)}, err
	})
}

// KeepSynced syncs after each commit and at an interval, until ctx ends.
func (b *Board) KeepSynced(ctx context.Context, remote string, interval time.Duration) {
	b.clone.KeepSynced(ctx, remote, interval)
}

// Source is what to migrate: with no Format, the notes beside the board.
type Source struct {
	Format  string `json:"from,omitzero"`
	Path    string `json:"path,omitzero"`
	TZ      string `json:"tz,omitzero"`
	DryRun  bool   `json:"dry_run,omitzero"`
	Release bool   `json:"release,omitzero"`
	// Assignee, WorkIn and Labels go to every task that is taken or released.
	Assignee string   `json:"assignee,omitzero"`
	WorkIn   string   `json:"work_in,omitzero"`
	Labels   []string `json:"labels,omitzero"`
}

// MigrateFormats names what a Source's Format can be.
func MigrateFormats() []string { return migrate.Formats() }

// Migrated is what a migration took and left.
type Migrated struct {
	migrate.Migration
	Stored
}

// Migrate turns a source into tasks.
func (b *Board) Migrate(ctx context.Context, s Source) (Migrated, error) {
	return repaired(ctx, b, func() (Migrated, error) {
		// Damage has to show first: after a repair all of this runs again, the backup too.
		if err := b.clone.CheckDatabase(); err != nil {
			return Migrated{}, err
		}
		m, err := migrate.Into(ctx, b.clone, b.caller, migrate.Source(s))
		return Migrated{m, storedOf(m.Pending, nil)}, err
	})
}

// Checked is what Check found.
type Checked struct {
	OK       bool          `json:"ok"`
	Checked  int           `json:"checked"`
	Problems task.Problems `json:"problems"`
	Error    *Error        `json:"error,omitzero"`
}

// Check validates the files in dir, which needs no database. Faults that the commit base has already do not count.
func Check(ctx context.Context, dir, base string, o Options) (Checked, error) {
	found, err := gitsync.Check(ctx, dir, base, o.Clock)
	faults := found.Problems.Err()
	c := Checked{OK: faults == nil, Checked: found.Tasks, Problems: append(task.Problems{}, found.Problems...)}
	if faults != nil {
		c.Error = new(ErrorOf(faults, advice.Shell))
	}
	return c, err
}
