package watch

import (
	"context"
	"slices"
	"time"

	"taskboard/gitsync"
	"taskboard/store"
	"taskboard/store/board"
	"taskboard/store/task"
)

// leaveGuarded leaves out what an agent may not commit. A file does not say
// who saved it, so a person's decision is never taken from one. What the
// brakes count is put down to a run, if one was alive.
func (s *saves) leaveGuarded(ctx context.Context, found gitsync.Findings) error {
	for _, p := range found.Reserved {
		s.leaveToPerson(p)
	}
	if len(found.Restarts)+len(found.Added) == 0 {
		return nil
	}
	if err := s.ReadReceipts(ctx, s.view); err != nil {
		return err
	}
	runs, err := s.runsBeside(found)
	if err != nil {
		return err
	}
	for _, p := range found.Restarts {
		if s.aliveAt(runs, p.Path) != "" {
			s.leaveToPerson(p)
		}
	}
	for _, t := range found.Added {
		if s.when(t.Path).first.IsZero() {
			continue // it was there before the watcher, and keeps no loop going
		}
		refused, err := s.Admit(ctx, board.Caller{Run: s.aliveAt(runs, t.Path)}, []task.Task{t})
		if err != nil {
			return err
		}
		for _, p := range refused {
			s.leaveToPerson(p)
		}
	}
	return nil
}

func (s *saves) leaveToPerson(p task.Problem) {
	if _, edited := s.files[p.Path]; edited {
		p.Fix = "an agent may have saved this edit, so `git commit` it yourself, or `git restore` the file"
		s.leave(p.Path, p.String())
	}
}

// runsBeside reads the runs that may have been alive while one of the files was saved.
func (s *saves) runsBeside(found gitsync.Findings) ([]task.Run, error) {
	var firsts []time.Time
	for _, p := range found.Restarts {
		firsts = append(firsts, s.when(p.Path).first)
	}
	for _, t := range found.Added {
		if first := s.when(t.Path).first; !first.IsZero() {
			firsts = append(firsts, first)
		}
	}
	if firsts == nil {
		return nil, nil
	}
	// The live ones go first, so that one which ends in between is not missed.
	live, err := s.view.LiveRuns()
	if err != nil {
		return nil, err
	}
	since := slices.MinFunc(firsts, time.Time.Compare).Add(time.Until(s.Now()) - time.Minute)
	ended, err := s.view.Runs(store.RunFilter{EndedSince: since})
	return append(ended, live...), err
}

// aliveAt gives the latest run of this clone that was alive while a file was saved, or "".
func (s *saves) aliveAt(runs []task.Run, name string) task.RunID {
	// Receipts go by the board's clock, in whole seconds.
	ahead, saved := time.Until(s.Now()), s.when(name)
	first, last := saved.first.Add(ahead-time.Second), saved.last.Add(ahead+time.Second)
	var latest task.Run
	for _, r := range runs {
		ran := r.Clone == s.view.Facts.Clone && r.Outcome != task.Skipped && r.Outcome != task.Missed
		alive := ran && r.Started.Before(last) && (r.Outcome == task.Running || r.Ended.After(first))
		if alive && r.Started.After(latest.Started) {
			latest = r
		}
	}
	return latest.ID
}
