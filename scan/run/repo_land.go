package run

import (
	"cmp"
	"context"
	"errors"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/gitsync/repo"
	"taskboard/store/task"
)

const (
	// mostTries is how often one landing starts over, because the target moved or git was busy, before it waits in the inbox.
	mostTries = 10
	// glanceEvery is how often a landing looks whether it is still wanted, and at a git that was busy.
	glanceEvery = 200 * time.Millisecond
)

var errUnwanted = errors.New("the work no longer waits to land")

// Land lands a task's waiting work, or sends it back to its agent, and gives the task as it is then.
// What the work has to wait for is put in the inbox, and is no error. Any number of processes may call it at once.
func Land(ctx context.Context, b *gitsync.Clone, id task.ID) (task.Task, error) {
	v, err := b.Look(ctx)
	if err != nil {
		return task.Task{}, err
	}
	t, err := v.Find(id)
	if err != nil || !t.Marks.WaitsToLand() || t.Marks.Work.Clone != v.Facts.Clone || !t.InRepo() {
		return t, err
	}
	l := &landing{board: b, task: t, work: t.Marks.Work, limits: LimitsOf(t, v.Policy)}
	l.limits.Log = b.RunLog(l.work.Run)
	obstacle := l.land(ctx)
	if ctx.Err() != nil {
		return t, context.Cause(ctx)
	}
	if err := l.explain(ctx, obstacle); err != nil {
		return t, err
	}
	return b.Read().Find(id)
}

// landing is one try to land one commit.
type landing struct {
	board  *gitsync.Clone
	task   task.Task
	work   task.PassedWork
	limits Limits

	repo *Repo
	note *held
}

func (l *landing) land(ctx context.Context) (err error) {
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	go l.watch(ctx, stop)
	l.repo, err = OpenRepo(ctx, l.board, l.task.WorkIn)
	if err != nil {
		return err
	}
	l.note, err = l.repo.hold(ctx, l.task.ID)
	if err != nil {
		return err
	}
	defer l.note.lock.Release()
	turn, err := l.repo.Git.LockLanding(ctx)
	if err != nil {
		return err
	}
	defer turn.Release()
	l.limits.Lock = turn
	for range mostTries {
		err = l.try(ctx)
		if errors.Is(err, git.ErrBusy) {
			time.Sleep(glanceEvery)
		} else if !errors.Is(err, repo.ErrMoved) {
			break
		}
	}
	return err
}

func (l *landing) wanted(t task.Task) bool {
	return t.Marks.WaitsToLand() && t.Marks.Work.Commit == l.work.Commit && t.WorkIn == l.task.WorkIn
}

// watch ends the tests of a task that is canceled or deleted meanwhile. What keeps its work off the target is task.ActionLand.
func (l *landing) watch(ctx context.Context, stop context.CancelCauseFunc) {
	for {
		select {
		case <-ctx.Done():
			return
		case <-time.After(glanceEvery):
		}
		t, err := l.board.Read().Find(l.task.ID)
		if err == nil && (!l.wanted(t) || t.Archived && !l.task.Archived) {
			stop(errUnwanted)
		}
	}
}

func (l *landing) try(ctx context.Context) error {
	r, id := l.repo, string(l.task.ID)
	v, err := l.board.Look(ctx)
	if err != nil {
		return err
	}
	t, err := v.Find(l.task.ID)
	if err != nil || !l.wanted(t) {
		return err
	}
	tip, err := r.Git.Latest(ctx)
	if err != nil {
		return err
	}
	landed, err := r.Git.Landed(ctx, tip, l.work.Commit, id, string(l.work.Run))
	if err != nil {
		return err
	}
	if landed != "" {
		return r.recordLanded(ctx, l.note, l.work, landed)
	}
	if t.LandingWait(v.Facts) != nil {
		return nil
	}
	m, err := r.Git.Merge(ctx, id, tip, l.work.Commit)
	if err != nil {
		return err
	}
	j, err := r.judge(ctx, l.note, t, m, l.limits)
	if err != nil || j.Verdict == task.TargetFailing {
		return err
	}
	if j.Verdict == task.WorkReturned {
		return l.sendBack(ctx, j.Tested)
	}
	commit := ""
	if !m.Unchanged {
		commit, err = l.squash(ctx, v, t, m)
		if err != nil {
			return err
		}
	}
	return l.move(ctx, tip, commit)
}

func (l *landing) sendBack(ctx context.Context, tested task.Tested) error {
	l.note.Setback = l.board.Masker().Mask(tested.Why)
	if err := l.note.save(); err != nil {
		return err
	}
	if _, err := apply(ctx, l.board, l.task.ID, task.Event{Action: task.ActionReturn, Tested: tested}); err != nil {
		return err
	}
	l.board.Log().Info("returned", "task", l.task.ID, "cause", l.note.Setback)
	proc.Step("code.returned")
	return nil
}

func (l *landing) squash(ctx context.Context, v gitsync.View, t task.Task, m repo.Merged) (string, error) {
	comments, err := v.Comments(t.ID)
	if err != nil {
		return "", err
	}
	masker := l.board.Masker()
	return l.repo.Git.Squash(ctx, m, repo.Message{
		Author: gitsync.Author(task.Actor{Name: l.work.Agent}), Title: masker.Mask(t.Title), Result: masker.Mask(task.Result(comments)),
		Task: string(t.ID), Run: string(l.work.Run),
	})
}

// move wins the task once more, and then moves the target to commit, if there is one.
func (l *landing) move(ctx context.Context, tip, commit string) error {
	r := l.repo
	// Git is to know which work lands, so that a database which is lost now is rebuilt with the trailers to look for.
	_ = l.board.WriteBack(ctx)
	l.note.Landing = l.work
	if err := l.note.save(); err != nil {
		return err
	}
	change, err := apply(ctx, l.board, l.task.ID, task.Event{Action: task.ActionLand, Tested: task.Tested{Commit: l.work.Commit}})
	if err != nil || change.Refused != nil {
		return err
	}
	proc.Step("code.won")
	if commit == "" {
		return r.recordLanded(ctx, l.note, l.work, "")
	}
	if !r.settings.Push {
		ctx = context.WithoutCancel(ctx) // the person's files are not left half moved
	}
	if err := r.Git.Land(ctx, tip, commit); err != nil {
		return err
	}
	ctx = context.WithoutCancel(ctx)
	// The target is now a tree that has passed.
	mended := r.report(ctx, task.NeedsTarget, nil)
	return cmp.Or(r.recordLanded(ctx, l.note, l.work, commit), mended)
}

// explain keeps the task's inbox entry true, and writes only if that changes it.
func (l *landing) explain(ctx context.Context, obstacle error) error {
	t, err := l.board.Read().Find(l.task.ID)
	if err != nil || !l.wanted(t) || t.Archived {
		return err
	}
	had, text := "", ""
	if t.Trouble.Kind == task.NeedsLanding {
		had = t.Trouble.Message
	}
	if obstacle != nil {
		text = task.OneLine(l.board.Masker().Mask(obstacle.Error()), 440) + "; it then lands by itself"
	}
	if text == had {
		return nil
	}
	if text != "" {
		l.board.Log().Warn("waits to land", "task", t.ID, "cause", text)
	}
	_, err = apply(ctx, l.board, t.ID, task.Event{Action: task.ActionLandWait, Text: text, Tested: task.Tested{Commit: l.work.Commit}})
	if errors.Is(err, task.ErrConflict) {
		return nil
	}
	return err
}
