package git

import (
	"context"
	"encoding/gob"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"taskboard/gitsync/proc"
	"taskboard/store/durable"
)

// intentFile exists while a landing is under way or waits to be undone. It holds
// a landing, then its plan, and then, before anything is changed, that the plan is begun.
//
// Our index.lock is a hard link to it. That is the only proof of whose lock it is:
// a pid or a time proves nothing. The gits that a landing starts inherit an flock
// on it, so a recovery can wait for those that outlived a kill.
const intentFile = "intent"

type landing struct {
	Branch   string
	Old, New Hash
}

type intent struct {
	landing
	// plan is empty for as long as none of it can have been carried out.
	plan plan
	// cut says that the machine has stopped since the landing began.
	cut     bool
	file    *os.File
	encoder *gob.Encoder
}

func (r *Repo) newIntent(l landing) (*intent, error) {
	f, err := r.openOwn(intentFile, os.O_WRONLY|os.O_EXCL)
	if err != nil {
		return nil, err
	}
	in := &intent{landing: l, file: f, encoder: gob.NewEncoder(f)}
	if err := errors.Join(flock(f, syscall.LOCK_EX), in.encoder.Encode(l)); err != nil {
		return nil, errors.Join(err, os.Remove(f.Name()), f.Close())
	}
	return in, nil
}

// harden makes the intent durable, so that what follows can be undone after a power cut too.
func (in *intent) harden() error { return durable.Sync(in.file.Name(), filepath.Dir(in.file.Name())) }

// begin notes that a plan which the intent holds is now carried out. Only a kill is sure to keep this note.
func (in *intent) begin(p plan) error {
	in.plan = p
	return in.encoder.Encode(true)
}

func (r *Repo) lockIndex(c checkout) error {
	err := os.Link(r.Home(intentFile), c.indexLock())
	switch {
	case err == nil || r.landingLocks(c):
		return nil
	case errors.Is(err, fs.ErrExist):
		return lockedError(c.indexLock())
	}
	return fmt.Errorf("locking the index, which needs a file system with hard links: %w", err)
}

// landingLocks reports whether c's index is locked by a landing, under way or interrupted.
func (r *Repo) landingLocks(c checkout) bool { return sameFile(c.indexLock(), r.Home(intentFile)) }

// release ends a landing. The intent goes last, as it vouches for the lock, and says that the rest may not be durable.
func (r *Repo) release(in *intent) error {
	folders, gitDirs := r.refFolders(in.Branch), r.gitDirs()
	for _, gitDir := range gitDirs {
		c := checkout{gitDir: gitDir}
		if r.landingLocks(c) {
			if err := os.Remove(c.indexLock()); err != nil {
				return err
			}
			folders = append(folders, gitDir)
		}
	}
	proc.Step("land.index-unlocked")
	for _, gitDir := range gitDirs {
		if err := (checkout{gitDir: gitDir}).dropAside(); err != nil {
			return err
		}
	}
	if !in.plan.empty() {
		c, err := r.checkoutOf(in.Branch)
		if err != nil {
			return err
		}
		folders = append(folders, c.foldersOf(in.plan)...)
	}
	if err := durable.Sync(folders...); err != nil {
		return err
	}
	return os.Remove(r.Home(intentFile))
}

// recoverLanding cleans up after a landing whose process died. The caller holds Lock.
func (r *Repo) recoverLanding(ctx context.Context) error {
	r.dropLocksOfLastBoot()
	f, err := os.OpenFile(r.Home(intentFile), os.O_RDWR, 0)
	if absent(err) {
		return nil
	} else if err != nil {
		return err
	}
	defer func() { _ = f.Close() }()
	if !await(ctx, landingPatience, func() bool { return flock(f, syscall.LOCK_EX|syscall.LOCK_NB) == nil }) {
		return fmt.Errorf("%w: git is still finishing an interrupted commit", ErrBusy)
	}
	// A record that is cut short was never acted on.
	in, decoder := &intent{file: f}, gob.NewDecoder(f)
	if decoder.Decode(&in.landing) != nil {
		return r.release(in)
	}
	info, err := f.Stat()
	in.cut = err == nil && BeforeBoot(info)
	planned := decoder.Decode(&in.plan) == nil
	begun := decoder.Decode(new(bool)) == nil
	locked := slices.ContainsFunc(r.gitDirs(), func(gitDir string) bool { return r.landingLocks(checkout{gitDir: gitDir}) })
	// Git stays free while a landing prepares. If that got no further, what looks like its work is the person's.
	if !planned || !begun && !locked && !in.cut {
		in.plan = plan{}
	}
	if err := errors.Join(r.dropRefLocks(in.landing), r.undo(ctx, in)); err != nil {
		return fmt.Errorf("cleaning up after an interrupted commit: %w", err)
	}
	return nil
}

// dropRefLocks removes what `git update-ref` leaves if it is killed as well. The
// branch's lock is ours if it names our commit. HEAD's is empty, and is taken
// right after it; a git that is merely waiting for the branch soon lets go of it.
func (r *Repo) dropRefLocks(l landing) error {
	lock := r.refLock(l.Branch)
	ours, err := os.Stat(lock)
	if err != nil || firstLine(lock) != l.New.String() {
		return nil
	}
	c, err := r.checkoutOf(l.Branch)
	if err != nil {
		return err
	}
	head := filepath.Join(c.gitDir, "HEAD.lock")
	if !c.none() {
		await(context.Background(), 2*busyPatience, func() bool { return !exists(head) })
		info, err := os.Stat(head)
		if err == nil && info.Size() == 0 && info.ModTime().Sub(ours.ModTime()).Abs() < busyPatience {
			if err := remove(head); err != nil {
				return err
			}
		}
	}
	return remove(lock)
}

// undo takes back what a landing did to the work tree, unless its ref has moved.
// Then it completes what a power cut has lost, since the ref may have reached the disk first.
// It touches only what is still exactly as the landing left it, so it can be
// repeated, and is safe after a person has removed the lock and carried on.
func (r *Repo) undo(ctx context.Context, in *intent) error {
	if in.plan.empty() {
		return r.release(in)
	}
	tip, err := r.Tip(in.Branch)
	if err != nil {
		return err
	}
	c, err := r.checkoutOf(in.Branch)
	if err != nil {
		return err
	}
	if tip == in.New && (!in.cut || in.plan.Whole) || c.none() {
		return r.release(in)
	}
	if err := r.lockIndex(c); err != nil {
		return err
	}
	todo, since := in.plan, in.New
	if tip != in.New {
		todo, since = in.plan.reversed(), in.Old
	}
	todo, err = r.stillOpen(ctx, c, todo, since, tip)
	if err != nil {
		return err
	}
	index, err := c.startDraft(in.file)
	if err != nil {
		return err
	}
	if err := c.setAside(in, todo, index); err != nil {
		return err
	}
	// A file that cannot be put back is only an unstaged edit: no reason to keep git locked.
	errFiles, errIndex := c.apply(todo)
	if errIndex != nil {
		return errIndex
	}
	return errors.Join(errFiles, r.release(in))
}

// stillOpen leaves out of a plan the paths that have been committed since, and the entries that are not as it expects.
func (r *Repo) stillOpen(ctx context.Context, c checkout, p plan, since, tip Hash) (open plan, err error) {
	committed := map[string]bool{}
	if err := r.diffCommits(since, tip, func(d difference) { committed[d.Path] = true }); err != nil {
		return plan{}, err
	}
	index, err := readIndex(ctx, c.dir, c.index(), swapPaths(p.Index))
	if err != nil {
		return plan{}, err
	}
	for _, s := range p.Index {
		now := index[s.Path]
		if !committed[s.Path] && !now.Unmerged && now.Version == s.From.Version {
			open.Index = append(open.Index, s)
		}
	}
	for _, group := range p.Files {
		if i := slices.IndexFunc(group, func(s fileSwap) bool { return committed[s.Path] }); i >= 0 {
			group = group[:i]
		}
		open.Files = append(open.Files, group)
	}
	return open, nil
}

func swapPaths(swaps []indexSwap) []string {
	paths := make([]string, len(swaps))
	for i, s := range swaps {
		paths[i] = s.Path
	}
	return paths
}

// dropLocksOfLastBoot removes the locks on refs that no living process can have taken. A power cut can leave
// them empty, or without the intent, so that nothing else proves whose they are. One that stays is reported as any other.
func (r *Repo) dropLocksOfLastBoot() {
	locks := []string{filepath.Join(r.CommonDir, "reftable", "tables.list.lock")}
	for _, gitDir := range r.gitDirs() {
		locks = append(locks, filepath.Join(gitDir, "HEAD.lock"))
	}
	_ = filepath.WalkDir(filepath.Join(r.CommonDir, "refs"), func(path string, _ fs.DirEntry, _ error) error {
		if strings.HasSuffix(path, ".lock") {
			locks = append(locks, path)
		}
		return nil
	})
	for _, lock := range locks {
		info, err := os.Lstat(lock)
		if err == nil && BeforeBoot(info) {
			_ = os.Remove(lock)
		}
	}
}
