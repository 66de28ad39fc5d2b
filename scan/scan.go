// Package scan is the one loop that starts agents: it ticks, dispatches what
// is due, records how runs end, and passes new inbox entries on. It decides
// nothing about readiness or state, and knows nothing of front ends.
package scan

import (
	"context"
	"errors"
	"log/slog"
	"sync"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/git"
	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/task"
)

// Mode says what the loop picks and when it stops.
type Mode int

// The modes.
const (
	// Once runs what is due at its start, and waits for that.
	Once Mode = iota
	// Drain goes on until nothing is due.
	Drain
	// Serve goes on until its context ends.
	Serve
)

const (
	// longestNap keeps ticks under a minute apart by the wall clock, although timers stop while the machine sleeps.
	longestNap = 15 * time.Second
	// retryNap is the nap after a tick that left something undone.
	retryNap = time.Second
	// networkDelay is how long dispatch waits for the network after the machine
	// slept, that is, after the wall clock outran the timers by more than this.
	networkDelay = 30 * time.Second
)

// Options say how a loop runs.
type Options struct {
	Mode Mode
	// Jobs, if set, caps the clone's runs that are under way together.
	Jobs int
	// Grace is how long runs may go on after the loop's context has ended.
	Grace time.Duration
	// Filter picks the tasks that may start.
	Filter store.Filter
}

// Report is what a loop did. Serve keeps none.
type Report struct {
	// Runs are in the order in which they ended.
	Runs []task.Run
	// Held has, for each assignee whose work could not start, its first task.
	Held []Verdict
	// Landed is the work that it put on a repository's target, in order.
	Landed []Landing
}

// Landing is a task's work as a commit of a repository.
type Landing struct {
	ID     task.ID `json:"id"`
	Repo   string  `json:"repo"`
	Commit string  `json:"commit"`
}

type scanner struct {
	board *gitsync.Clone
	log   *slog.Logger
	Options
	// leaving is closed when the loop is to start nothing more.
	leaving <-chan struct{}
	// only is the task to start outside its schedule, if that is all there is to do.
	only task.ID
	// picked holds, unless it is nil, the only tasks that may still start.
	picked map[task.ID]bool

	// notBefore holds the tasks that are passed over, and until when.
	notBefore map[task.ID]time.Time

	jobs  map[task.ID]*job
	ended chan *job
	// keepers look after the code repositories. passes counts theirs that are under way, and tended says that a tick has seen to them.
	keepers map[string]*keeper
	passes  int
	passed  chan *pass
	tended  bool
	// quit is closed when the loop has stopped.
	quit <-chan struct{}
	// said holds the complaints of the last tick and saying those of this one, so that each is logged once.
	said, saying map[string]bool
	// awake is when the last tick ran by the timers, and wall by the board's clock.
	awake, wall time.Time
	pace        pace
	holdUntil   time.Time
	archiver    archiver
	report      Report
}

// Run reconciles, and then runs the loop. When ctx ends, and the grace after it,
// it stops its agents, records them as interrupted and returns.
func Run(ctx context.Context, b *gitsync.Clone, o Options) (Report, error) {
	if o.Mode == Serve {
		release, err := proc.Share(b.LockPath("scanner"))
		if err != nil {
			return Report{}, err
		}
		defer release()
	}
	if o.Jobs > 0 {
		release, err := proc.Share(jobsLock(b, o.Jobs))
		if err != nil {
			return Report{}, err
		}
		defer release()
	}
	return (&scanner{board: b, Options: o}).loop(ctx)
}

// RunTask starts one task now, outside its schedule, and waits for it.
func RunTask(ctx context.Context, b *gitsync.Clone, id task.ID) (Report, error) {
	return (&scanner{board: b, only: id, picked: map[task.ID]bool{id: true}}).loop(ctx)
}

// serving reports whether a `serve` is running on this clone.
func serving(b *gitsync.Clone) bool { return proc.Held(b.LockPath("scanner")) }

func (s *scanner) loop(ctx context.Context) (Report, error) {
	s.log, s.jobs, s.ended = s.board.Log(), map[task.ID]*job{}, make(chan *job)
	s.keepers, s.passed = map[string]*keeper{}, make(chan *pass)
	s.notBefore = map[task.ID]time.Time{}
	s.report = Report{Runs: []task.Run{}, Held: []Verdict{}, Landed: []Landing{}}
	reconciled, err := Reconcile(ctx, s.board, false)
	err = s.board.Recover(ctx, err, func() (err error) {
		reconciled, err = Reconcile(ctx, s.board, false)
		return err
	})
	if err != nil {
		return s.report, err
	}
	for _, warning := range reconciled.Warnings {
		s.log.Warn(warning)
	}

	s.leaving = ctx.Done()
	ctx, cancel := outlast(ctx, s.Grace)
	defer cancel()
	notifier := &notifier{board: s.board, kick: make(chan struct{}, 1)}
	var background sync.WaitGroup
	done := make(chan struct{})
	background.Go(func() { notifier.run(ctx, done) })
	running, stop := context.WithCancel(ctx)
	s.quit = running.Done()
	err = s.ticks(running, notifier)
	stop()
	s.archiver.pass.Wait()
	for len(s.jobs) > 0 {
		s.collect(<-s.ended)
	}
	for s.passes > 0 {
		s.collectPass(<-s.passed)
	}
	_ = s.settle(ctx) // it has said why, and nothing is lost
	close(done)
	background.Wait()
	return s.report, err
}

func (s *scanner) ticks(ctx context.Context, notifier *notifier) error {
	var changes <-chan struct{}
	leaving := s.leaving
	for watching := false; ctx.Err() == nil; {
		if s.isLeaving() && s.idle() {
			return nil
		}
		s.said, s.saying = s.saying, map[string]bool{}
		v, nap, err := s.tick(ctx)
		err = s.board.Recover(ctx, err, func() (err error) {
			v, nap, err = s.tick(ctx)
			return err
		})
		if s.Mode != Serve && s.idle() {
			return err
		}
		if err != nil && ctx.Err() == nil {
			s.complain("the tick failed", "error", err)
			nap = retryNap
		}
		notifier.wake()

		if !watching {
			// One more tick covers what changed before the watch began.
			watching, nap = true, 0
			changes, err = s.board.Changes(ctx, v.Branch)
			if err != nil {
				s.log.Warn("cannot watch the board, so it is polled", "error", err)
			}
		}
		if changes == nil {
			nap = min(nap, retryNap)
		}
		timer := time.NewTimer(nap)
		select {
		case <-ctx.Done():
		case <-leaving:
			leaving = nil
			if s.Grace > 0 && !s.idle() {
				s.log.Info("stopping when the runs under way have ended", "at most", s.Grace)
			}
		case <-timer.C:
		case <-changes:
		case j := <-s.ended:
			s.collect(j)
		case p := <-s.passed:
			s.collectPass(p)
		}
		timer.Stop()
	}
	return nil
}

// tick does all that is to be done now, and says how long nothing more will be.
func (s *scanner) tick(ctx context.Context) (v gitsync.View, nap time.Duration, err error) {
	v, err = s.board.Look(ctx)
	if err != nil {
		return v, retryNap, err
	}
	if err := s.stopTaken(ctx, v); err != nil {
		return v, retryNap, err
	}
	nap = s.untilRestEnds(v, longestNap)
	if s.board.Arbitrated(v.Policy) {
		nap = min(nap, v.Policy.Limits.RunLease/2)
	}
	busy := false
	hold := s.holdAfterSleep()
	if hold > 0 {
		nap = min(nap, hold)
	} else if !s.isLeaving() {
		busy, nap, err = s.work(ctx, v, nap)
	}
	if err != nil {
		return v, retryNap, err
	}
	if busy {
		nap = retryNap
	}
	// A run that is starting commits before its agent does anything, and takes the rest of the outbox along.
	if s.starting() || !s.pace.take() {
		nap = min(nap, batchFor)
	} else if errors.Is(s.settle(ctx), git.ErrBusy) {
		nap = retryNap
	}
	if err := s.prune(ctx, v); err != nil {
		s.complain("old logs and records were not removed", "error", err)
	}
	if s.Mode == Serve && !s.isLeaving() {
		s.archiver.startIfDue(ctx, s.board, v)
	}
	next, err := v.NextWake(v.Facts.Now)
	if !next.IsZero() {
		nap = min(nap, next.Sub(s.board.Now()))
	}
	return v, nap, err
}

// work starts the passes and the runs that are due.
func (s *scanner) work(ctx context.Context, v gitsync.View, nap time.Duration) (busy bool, _ time.Duration, err error) {
	nap, err = s.tend(ctx, v, nap)
	if err != nil {
		return false, nap, err
	}
	busy, err = s.dispatch(ctx, v)
	if err == nil && s.fetchDue() {
		nap, err = s.tend(ctx, v, nap)
	}
	return busy, nap, err
}

// holdAfterSleep says how much longer dispatch waits because the machine has just woken.
func (s *scanner) holdAfterSleep() time.Duration {
	awake, wall := time.Now(), s.board.Now().Round(0)
	if !s.awake.IsZero() && s.Mode == Serve && wall.Sub(s.wall)-awake.Sub(s.awake) > networkDelay {
		s.log.Info("the machine slept or its clock jumped; dispatch waits for the network", "for", networkDelay)
		s.holdUntil = wall.Add(networkDelay)
	}
	s.awake, s.wall = awake, wall
	hold := s.holdUntil.Sub(wall)
	if hold <= 0 || hold > networkDelay {
		s.holdUntil = time.Time{}
		return 0
	}
	return hold
}

func (s *scanner) settle(ctx context.Context) error {
	err := s.board.WriteBack(ctx)
	if err != nil {
		s.complain("a commit is pending", "cause", err)
	}
	return err
}

// complain logs a warning, unless the last tick made the same one.
func (s *scanner) complain(message, key string, value any) {
	text := message + slog.AnyValue(value).String()
	if !s.said[text] && !s.saying[text] {
		s.log.Warn(message, key, value)
	}
	if s.saying != nil {
		s.saying[text] = true
	}
}

func (s *scanner) starting() bool {
	for _, j := range s.jobs {
		if j.starting.Load() {
			return true
		}
	}
	return false
}

// collect takes note of a job that has stored its end.
func (s *scanner) collect(j *job) {
	delete(s.jobs, j.task.ID)
	takenOver := j.outcome.Unserved() && j.to.pool != "" && s.only == ""
	if (j.woke || j.outcome.GoesOn || takenOver) && s.picked != nil {
		s.picked[j.task.ID] = true
	}
	if j.run == nil {
		return
	}
	s.pace.ran(j.run.Took)
	if s.Mode != Serve {
		s.report.Runs = append(s.report.Runs, j.run.Receipt)
	}
}

// isLeaving reports whether the loop has been asked to stop.
func (s *scanner) isLeaving() bool {
	select {
	case <-s.leaving:
		return true
	default:
		return false
	}
}

// outlast gives a context that ends a grace after ctx does.
func outlast(ctx context.Context, grace time.Duration) (context.Context, context.CancelFunc) {
	if grace == 0 {
		return context.WithCancel(ctx)
	}
	longer, cancel := context.WithCancel(context.WithoutCancel(ctx))
	forget := context.AfterFunc(ctx, func() {
		select {
		case <-time.After(grace):
			cancel()
		case <-longer.Done():
		}
	})
	return longer, func() {
		forget()
		cancel()
	}
}
