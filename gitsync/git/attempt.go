package git

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"syscall"

	"taskboard/gitsync/proc"
	"taskboard/store/durable"
)

// An attempt is one try at a landing, in the order that Land gives.
type attempt struct {
	repo *Repo
	in   checkout
	idle []checkout
	manner
	// givesWay says that it ends if its lookout sees a git command.
	givesWay bool
	lookout  *lookout

	intent *intent
	ref    *refUpdate
	// base is the index that the plan goes by, or nil. While it is open, no later one can have its inode.
	base *os.File
	// held are the other files that the landing replaces.
	held  []*os.File
	todo  plan
	sites []*site
	// begun says that the work tree may have been changed.
	begun bool
}

func (a *attempt) run(ctx context.Context, l landing, changes []difference) (err error) {
	r := a.repo
	a.intent, err = r.newIntent(l)
	if err != nil {
		return err
	}
	proc.Step("land.intent-written")
	a.ref, err = startRefUpdate(cmp.Or(a.in.dir, r.Dir), a.intent)
	if err != nil {
		return errors.Join(err, r.release(a.intent), a.intent.file.Close())
	}
	defer a.letGo()
	err = a.prepare(ctx, changes)
	if err == nil {
		err = a.lock()
	}
	if err == nil {
		err = a.land(changes)
	}
	if err != nil {
		_ = a.ref.end()
		return errors.Join(err, r.undo(context.WithoutCancel(ctx), a.intent), a.intent.file.Close())
	}
	defer r.objects.releasePacks(Hash{})
	return errors.Join(r.release(a.intent), a.ref.end(), a.intent.file.Close())
}

// prepare holds none of git's locks, and changes nothing that git or a person sees.
func (a *attempt) prepare(ctx context.Context, changes []difference) (err error) {
	var looking sync.WaitGroup
	defer looking.Wait()
	if a.givesWay {
		looking.Go(func() { a.lookout = newLookout(a.in.dir) })
	}
	if a.in.none() {
		return nil
	}
	a.base, err = os.Open(a.in.index())
	if err != nil && !absent(err) {
		return err
	}
	if len(changes) == 0 {
		return nil
	}
	index, err := a.in.startDraft(a.intent.file)
	if err != nil {
		return err
	}
	defer func() { _ = index.finish(nil) }()
	p := planner{repo: a.repo, in: a.in, old: a.intent.Old, manner: a.manner}
	a.todo, err = p.run(ctx, changes)
	if err != nil {
		// What another command had half done may have looked like an obstacle.
		return cmp.Or(ctx.Err(), a.repo.foreignLock(a.intent.Branch, a.in), a.checkBase(), err)
	}
	a.sites = p.sites
	if err := a.intent.encoder.Encode(a.todo); err != nil {
		return err
	}
	proc.Step("land.plan-written")
	a.hold()
	return a.in.setAside(a.intent, a.todo, index)
}

// hold keeps the replaced files from being freed while git is locked. Where the
// file system tells the disk of free blocks at once, that takes longer than all the rest.
func (a *attempt) hold() {
	const most = 128
	paths := []string{filepath.Join(a.repo.CommonDir, heads+a.intent.Branch)}
	for _, s := range slices.Concat(a.todo.Files...) {
		if s.From.Present && len(paths) < most {
			paths = append(paths, filepath.Join(a.in.dir, s.Path))
		}
	}
	for _, path := range paths {
		f, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NOFOLLOW|syscall.O_NONBLOCK, 0)
		if err == nil {
			a.held = append(a.held, f)
		}
	}
}

// letGo frees them, and the old index, while the caller goes on.
func (a *attempt) letGo() {
	go func() {
		for _, f := range append(a.held, a.base) {
			_ = f.Close()
		}
	}()
}

func (a *attempt) checkBase() error {
	was, _ := a.base.Stat() // nil if there was no index
	now, err := os.Stat(a.in.index())
	if a.in.none() || was == nil && absent(err) || os.SameFile(was, now) {
		return nil
	}
	return fmt.Errorf("%w: another command has just written %s", ErrBusy, a.in.index())
}

// lock takes git's locks, and sees that all is still as prepare found it.
func (a *attempt) lock() error {
	r, branch := a.repo, a.intent.Branch
	if err := a.ref.step("prepare"); err != nil {
		return r.whyNotLocked(a.intent.landing, a.in, err)
	}
	proc.Step("land.ref-locked")
	if a.givesWay && a.lookout.seesGit() {
		return fmt.Errorf("%w: a command has just started in %s", ErrBusy, a.in.dir)
	}
	if err := r.lockIndexes(a.in, a.idle); err != nil {
		return err
	}
	proc.Step("land.index-locked")
	now, err := r.checkoutOf(branch)
	if err != nil {
		return err
	}
	if now != a.in {
		return fmt.Errorf("%w: a checkout is under way", ErrBusy)
	}
	if err := cmp.Or(r.underWay(branch, a.in), a.checkBase()); err != nil || !a.whole {
		return err
	}
	return a.in.inUse()
}

func (a *attempt) land(changes []difference) error {
	c := a.in
	a.begun = true
	if a.sites != nil {
		if err := a.intent.begin(a.todo); err != nil {
			return err
		}
		if err := errors.Join(c.apply(a.todo)); err != nil {
			return err
		}
		proc.Step("land.index-replaced")
		c.makeSubmoduleDirs(changes)
		c.remember(a.sites)
	}
	// No hook of ours would complete the plan before the person's next commit.
	if a.whole {
		if err := durable.Sync(c.foldersOf(a.todo)...); err != nil {
			return err
		}
	}
	if err := a.ref.step("commit"); err != nil {
		return err
	}
	proc.Step("land.ref-moved")
	if a.whole {
		c.outwaitReaders()
	}
	return nil
}

// setAside makes the intent, the next index and the new files durable, side by side so that they share the wait for the disk.
func (c checkout) setAside(in *intent, todo plan, index *indexWriter) error {
	var all sync.WaitGroup
	var errIntent error
	all.Go(func() { errIntent = in.harden() })
	all.Go(func() { c.writeAside(todo.Files) })
	err := index.finish(todo.Index)
	if err == nil && len(todo.Index) > 0 {
		err = durable.Sync(c.draft())
	}
	all.Wait()
	return errors.Join(err, errIntent)
}

// apply carries out as much as it can of a plan that has been set aside. The index is locked.
func (c checkout) apply(todo plan) (errFiles, errIndex error) {
	errFiles = c.swapFiles(todo.Files, todo.Whole)
	if len(todo.Index) == 0 {
		return errFiles, nil
	}
	proc.Step("land.files-written")
	return errFiles, os.Rename(c.draft(), c.index())
}
