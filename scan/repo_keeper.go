package scan

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"taskboard/gitsync"
	"taskboard/scan/run"
	"taskboard/store/config"
	"taskboard/store/task"
)

const (
	// Work that has to wait is tried again after landNap, or pushNap if that asks a remote.
	landNap = 2 * time.Second
	pushNap = 20 * time.Second
	// reexamineAfter is when a faulty repository is tried again although nothing in it has changed.
	reexamineAfter = time.Minute
	// restFactor keeps tries that are slow from taking more than a part of the time.
	restFactor = 5
)

// keeper does, off the loop's goroutine, what one repository needs outside of runs: landing, one task
// at a time; tidying; and finding out that a fault is mended. It makes one pass at a time.
type keeper struct {
	name string
	// These belong to the loop.
	busy bool
	// tried names the chores of the last pass, which are not new any more, and again is when `serve` repeats them.
	tried []string
	again time.Time
	// landed counts the landings, each of which may have freed other work.
	landed int
	// behind says that a task waits for a commit to reach the target.
	behind bool

	// These belong to the pass under way: the state in which the repository was last examined, and until when that holds.
	examined string
	trusted  time.Time
	said     string
}

// pass is one round of a keeper's chores.
type pass struct {
	keeper *keeper
	land   []task.Task
	tidy   []task.ID
	// look says to see how the repository is, and reexamine to try its faults again.
	look, reexamine bool
	// chores name all of that, so that a name changes when trying again may help.
	chores []string
	policy config.Policy
	nap    time.Duration

	landed   int
	commits  []Landing
	returned []task.ID
}

func (s *scanner) keeper(name string) *keeper {
	if s.keepers[name] == nil {
		s.keepers[name] = &keeper{name: name}
	}
	return s.keepers[name]
}

// idle reports whether no run, poll or pass is under way.
func (s *scanner) idle() bool { return len(s.jobs) == 0 && s.passes == 0 }

// fetchDue reports whether dispatch has found a target that lacks a commit, which its remote may have.
func (s *scanner) fetchDue() bool {
	for _, k := range s.keepers {
		if k.behind && !k.busy {
			return true
		}
	}
	return false
}

// tend starts the passes that are due, and shortens a nap to the next.
func (s *scanner) tend(ctx context.Context, v gitsync.View, nap time.Duration) (time.Duration, error) {
	passes, err := s.chores(v)
	if err != nil {
		return nap, err
	}
	s.tended = true
	for name, k := range s.keepers {
		p := passes[name]
		if k.busy {
			continue
		}
		if p == nil {
			k.tried = nil
			continue
		}
		slices.Sort(p.chores)
		news := slices.ContainsFunc(p.chores, func(chore string) bool {
			_, found := slices.BinarySearch(k.tried, chore)
			return !found
		})
		if !news && s.Mode != Serve {
			continue
		}
		if !news && time.Now().Before(k.again) {
			nap = min(nap, time.Until(k.again))
			continue
		}
		k.busy, k.tried, k.behind = true, p.chores, false
		s.passes++
		go func() {
			s.makePass(ctx, p)
			s.passed <- p
		}()
	}
	return nap, nil
}

// chores finds what each repository needs.
func (s *scanner) chores(v gitsync.View) (map[string]*pass, error) {
	passes := map[string]*pass{}
	add := func(name string, about ...any) *pass {
		if passes[name] == nil {
			passes[name] = &pass{keeper: s.keeper(name), policy: v.Policy}
		}
		passes[name].chores = append(passes[name].chores, fmt.Sprintln(about...))
		return passes[name]
	}
	waiting, err := v.WaitingToLand(v.Facts.Clone)
	if err != nil {
		return nil, err
	}
	for _, t := range waiting {
		if t.InRepo() && !t.Archived && (s.only == "" || s.only == t.ID) && !s.paused() {
			p := add(t.WorkIn, "land", t.ID, t.Marks, t.OpenBlockers, s.keeper(t.WorkIn).landed)
			p.land = append(p.land, t)
		}
	}
	for _, note := range run.Notes(s.board) {
		t, err := v.Find(note.ID)
		if err != nil {
			return nil, err
		}
		if note.Untidy(t) {
			p := add(note.Repo, "tidy", note.ID, t.Marks)
			p.tidy = append(p.tidy, note.ID)
		}
	}
	faults, err := run.ReadFaults(s.board)
	for name := range faults {
		// A scan has just seen for itself the faults that arise while it runs.
		if (s.Mode == Serve || !s.tended) && !s.paused() {
			p := add(name, "reexamine")
			p.look, p.reexamine = true, true
		}
	}
	for name, k := range s.keepers {
		if k.behind {
			add(name, "look").look = true
		}
	}
	return passes, err
}

// paused is true too if the states cannot be read. Dispatch says what is wrong with them.
func (s *scanner) paused() bool {
	states, err := s.board.States()
	return err != nil || states.Paused != ""
}

func (s *scanner) makePass(ctx context.Context, p *pass) {
	began, k := time.Now(), p.keeper
	local, err := s.board.Local()
	settings, known := local.Repos[k.name]
	switch {
	case err != nil:
	case known:
		err = s.maintain(ctx, p)
	default:
		err = cmp.Or(run.ReportFault(ctx, s.board, k.name, task.NeedsRepo, nil), run.ReportFault(ctx, s.board, k.name, task.NeedsTarget, nil))
	}
	err = errors.Join(err, s.land(ctx, p))
	p.nap = max(landNap, min(restFactor*time.Since(began), reexamineAfter))
	if settings.Push {
		p.nap = max(p.nap, pushNap)
	}
	if err != nil && ctx.Err() == nil && err.Error() != k.said {
		k.said = err.Error()
		s.log.Warn("a repository was not kept up", "repo", k.name, "error", s.board.Masker().Mask(k.said))
	}
}

// land lands a pass's work, one task at a time.
func (s *scanner) land(ctx context.Context, p *pass) (err error) {
	for _, waiting := range p.land {
		if s.isLeaving() || s.paused() {
			break
		}
		t, failure := run.Land(ctx, s.board, waiting.ID)
		err = errors.Join(err, failure)
		switch {
		case failure != nil || t.Marks.HasWork():
		case t.Marks.Status == task.Todo && t.Marks.Again:
			p.returned = append(p.returned, t.ID)
		default:
			p.landed++
			if t.Marks.Landed != "" && t.Marks.Landed != waiting.Marks.Landed {
				p.commits = append(p.commits, Landing{t.ID, p.keeper.name, t.Marks.Landed})
			}
		}
	}
	return err
}

// maintain does a pass's chores other than landing.
func (s *scanner) maintain(ctx context.Context, p *pass) error {
	if len(p.tidy) == 0 && !p.look {
		return nil
	}
	k := p.keeper
	r, err := run.OpenRepo(ctx, s.board, k.name)
	if err != nil {
		return err
	}
	var untidy error
	for _, id := range p.tidy {
		untidy = errors.Join(untidy, r.Tidy(ctx, id))
	}
	if !p.look {
		return untidy
	}
	state, err := r.State(ctx)
	if err != nil {
		k.examined = ""
	} else if p.reexamine && (state != k.examined || time.Now().After(k.trusted)) {
		began := time.Now()
		err = r.Reexamine(ctx, run.LimitsOf(task.Task{}, p.policy))
		k.examined, k.trusted = state, time.Now().Add(max(reexamineAfter, restFactor*time.Since(began)))
	}
	return errors.Join(untidy, err)
}

// collectPass takes note of a pass that has ended.
func (s *scanner) collectPass(p *pass) {
	k := p.keeper
	s.passes--
	k.busy, k.again, k.landed = false, time.Now().Add(p.nap), k.landed+p.landed
	if s.Mode != Serve {
		s.report.Landed = append(s.report.Landed, p.commits...)
	}
	for _, id := range p.returned {
		if s.picked != nil {
			s.picked[id] = true
		}
	}
}
