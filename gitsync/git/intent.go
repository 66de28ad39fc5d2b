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
	"syscall"

	"taskboard/gitsync/proc"
)

// intentFile exists while a landing is under way or waits to be undone. It holds
// a landing and then, before anything is changed, its plan.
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
	plan    plan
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

func (in *intent) record(p plan) error {
	if err := in.encoder.Encode(p); err != nil {
		return err
	}
	in.plan = p
	return nil
}

func (r *Repo) lockIndex(c checkout) error {
	err := os.Link(r.Home(intentFile), c.indexLock())
	switch {
	case err == nil || sameFile(r.Home(intentFile), c.indexLock()):
		return nil
	case errors.Is(err, fs.ErrExist):
		return lockedError(c.indexLock())
	}
	return fmt.Errorf("locking the index, which needs a file system with hard links: %w", err)
}

// release ends a landing. The intent goes last, as it vouches for the lock.
func (r *Repo) release() error {
	for _, gitDir := range r.gitDirs() {
		c := checkout{gitDir: gitDir}
		if sameFile(c.indexLock(), r.Home(intentFile)) {
			if err := errors.Join(c.dropDraft(), os.Remove(c.indexLock())); err != nil {
				return err
			}
		}
	}
	proc.Step("land.index-unlocked")
	return os.Remove(r.Home(intentFile))
}

// recoverLanding cleans up after a landing whose process died. The caller holds Lock.
func (r *Repo) recoverLanding(ctx context.Context) error {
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
		return r.release()
	}
	if decoder.Decode(&in.plan) != nil {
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
// It touches only what is still exactly as the landing left it, so it can be
// repeated, and is safe after a person has removed the lock and carried on.
func (r *Repo) undo(ctx context.Context, in *intent) error {
	if len(in.plan.Index)+len(in.plan.Files) == 0 {
		return r.release()
	}
	tip, err := r.Tip(in.Branch)
	if err != nil {
		return err
	}
	c, err := r.checkoutOf(in.Branch)
	if err != nil {
		return err
	}
	if tip == in.New || c.none() {
		return r.release()
	}
	if err := r.lockIndex(c); err != nil {
		return err
	}
	back, err := r.reverse(ctx, c, in, tip)
	if err != nil {
		return err
	}
	index, err := c.startDraft(in.file)
	if err != nil {
		return err
	}
	// A file that cannot be put back is only an unstaged edit: no reason to keep git locked.
	errFiles, errIndex := c.apply(back, index)
	if errIndex != nil {
		return errIndex
	}
	return errors.Join(errFiles, r.release())
}

func (r *Repo) reverse(ctx context.Context, c checkout, in *intent, tip Hash) (plan, error) {
	committed := map[string]bool{}
	if err := r.diffCommits(in.Old, tip, func(d difference) { committed[d.Path] = true }); err != nil {
		return plan{}, err
	}
	index, err := readIndex(ctx, c.dir, c.index(), swapPaths(in.plan.Index))
	if err != nil {
		return plan{}, err
	}
	var back plan
	for _, s := range in.plan.Index {
		now := index[s.Path]
		if !committed[s.Path] && !now.Unmerged && now.Version == s.To.Version {
			back.Index = append(back.Index, indexSwap{s.Path, s.To, s.From})
		}
	}
	for _, group := range slices.Backward(in.plan.Files) {
		var swaps []fileSwap
		for _, s := range slices.Backward(group) {
			if committed[s.Path] {
				break
			}
			swaps = append(swaps, fileSwap{s.Path, s.To, s.From})
		}
		back.Files = append(back.Files, swaps)
	}
	return back, nil
}

func swapPaths(swaps []indexSwap) []string {
	paths := make([]string, len(swaps))
	for i, s := range swaps {
		paths[i] = s.Path
	}
	return paths
}
