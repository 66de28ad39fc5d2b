package api

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/scan/agent"
	"taskboard/store"
	"taskboard/store/secret"
	"taskboard/store/task"
)

// followEvery is how often a transcript that is followed is looked at.
const followEvery = 25 * time.Millisecond

// TranscriptPosition is a place in the transcript of a run.
type TranscriptPosition struct {
	// ID is a run's id, or names a task for its latest run.
	ID string `json:"id"`
	// After is the `seq` of the last event that the caller has.
	After int64 `json:"after,omitzero"`
}

// Transcript is about a megabyte of a run's events, at most.
type Transcript struct {
	Run    task.Run      `json:"run"`
	Events []agent.Event `json:"events"`
	// Next is where to read on. More says that there are events there already, and Ended that there never will be.
	Next  TranscriptPosition `json:"next"`
	More  bool               `json:"more"`
	Ended bool               `json:"ended"`
	Zone  *time.Location     `json:"-"`
}

// Transcript reads a run's events from a position.
func (b *Board) Transcript(ctx context.Context, at TranscriptPosition) (Transcript, error) {
	return query(ctx, b, func(v View) (Transcript, error) {
		run, err := v.runNamed(ctx, at.ID)
		if err != nil {
			return Transcript{}, err
		}
		return v.transcript(run, at.After)
	})
}

func (v View) transcript(run task.Run, after int64) (Transcript, error) {
	t := Transcript{Run: run, Next: TranscriptPosition{string(run.ID), after}, Zone: v.Policy.Zone}
	t, err := v.board.readOn(t, v.board.clone.Masker())
	switch {
	case !errors.Is(err, fs.ErrNotExist):
		return t, err
	case run.Clone != v.Facts.Clone:
		return t, task.NotFound("run %s was made by another clone, %s, and its transcript is only there", run.ID, run.Clone)
	case run.Outcome != task.Running:
		return t, task.NotFound("run %s (%s) has no transcript: it was too old to keep, or could not be written", run.ID, run.Outcome)
	}
	return t, nil
}

func (v View) runNamed(ctx context.Context, ref string) (task.Run, error) {
	if err := v.board.clone.ReadReceipts(ctx, v.View); err != nil {
		return task.Run{}, err
	}
	id := task.RunID(ref)
	if id.Valid() {
		runs, err := v.Runs(store.RunFilter{ID: id})
		if err != nil {
			return task.Run{}, err
		}
		if len(runs) > 0 {
			return runs[0], nil
		}
	}
	t, err := v.Get(ref)
	if err != nil && id.Valid() {
		return task.Run{}, task.NotFound("no run %q", ref)
	}
	if err != nil {
		return task.Run{}, err
	}
	run, err := v.LatestRun(t.ID)
	if err == nil && run.ID == "" {
		err = task.NotFound("no agent has been started for %s yet, so it has no transcript", t.ID)
	}
	return run, err
}

// readOn gives the stretch after t. Since t.Run is older than what it reads, a run that has ended there has no more to say.
func (b *Board) readOn(t Transcript, m secret.Masker) (Transcript, error) {
	page, err := agent.ReadTranscript(b.clone.RunLog(t.Run.ID), t.Next.After, m)
	t.Events, t.More = append([]agent.Event{}, page.Events...), page.More
	t.Ended = !page.More && (t.Run.Outcome != task.Running || page.Last.Kind == agent.EventEnd)
	// A scanner that died has not written the end.
	if t.Ended && page.Last.Kind != agent.EventEnd && t.Next.After <= page.Last.Seq {
		end := agent.End(t.Run)
		end.Seq, end.Text = page.Last.Seq+1, m.Mask(end.Text)
		t.Events = append(t.Events, end)
	}
	if len(t.Events) > 0 {
		t.Next.After = t.Events[len(t.Events)-1].Seq
	}
	return t, err
}

// ReadTranscript gives each stretch from a position to show, up to the last event so far.
// With follow it goes on until the run has ended, in whatever way, or ctx has.
func (b *Board) ReadTranscript(ctx context.Context, at TranscriptPosition, follow bool, show func(Transcript) error) error {
	t, err := b.Transcript(ctx, at)
	masker := b.clone.Masker()
	var size int64
	for err == nil {
		if err := show(t); err != nil {
			return err
		}
		switch {
		case t.Ended, !t.More && !follow, ctx.Err() != nil:
			return nil
		case t.More || b.awaitWrite(ctx, t.Run.ID, &size):
			t, err = b.readOn(t, masker)
		case ctx.Err() != nil:
			return nil
		default:
			// Looking at the board finds the run's end, or records that it died.
			t, err = b.Transcript(ctx, t.Next)
		}
	}
	return err
}

// awaitWrite reports whether a transcript has changed from this size, which it updates. It gives up once the run's processes are gone.
func (b *Board) awaitWrite(ctx context.Context, id task.RunID, size *int64) bool {
	for {
		select {
		case <-ctx.Done():
			return false
		case <-time.After(followEvery):
		}
		if !proc.Held(b.clone.RunLock(id)) {
			return false
		}
		info, err := os.Stat(b.clone.RunLog(id))
		if err == nil && info.Size() != *size {
			*size = info.Size()
			return true
		}
	}
}
