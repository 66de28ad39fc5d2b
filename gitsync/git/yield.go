package git

import (
	"context"
	"os"
	"time"
)

const (
	// crowdedFile has the time at which writers last queued up behind a person's git.
	crowdedFile = "crowded"
	// crowdedFor is how long that person is then taken to be at work.
	crowdedFor = 10 * time.Second
	// yieldGap is the time that they get between two landings.
	yieldGap = 500 * time.Millisecond
)

// NoteHeldUp notes that a person's git has held up several writers, so that Yield makes room for it.
func (r *Repo) NoteHeldUp() { _ = os.WriteFile(r.Home(crowdedFile), []byte{'\n'}, 0o666) }

// Yield keeps landings apart while the repository is crowded: a person's git
// fails if it meets one, and they take about as long for many commits as for
// one. The caller holds Lock, so that other writers queue up meanwhile.
func (r *Repo) Yield(ctx context.Context) {
	crowded, err := os.Stat(r.Home(crowdedFile))
	if err != nil || time.Since(crowded.ModTime()).Abs() > crowdedFor {
		return
	}
	// tidy writes this file after each landing.
	if landed, err := os.Stat(r.Home(untidyFile)); err == nil {
		select {
		case <-ctx.Done():
		case <-time.After(yieldGap - time.Since(landed.ModTime()).Abs()):
		}
	}
}
