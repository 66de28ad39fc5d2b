package gitsync

import (
	"context"
	"os"
	"path/filepath"

	"github.com/fsnotify/fsnotify"
)

// Changes signals, until ctx ends, when the board may have changed: by any
// process, or by a commit that no hook reported. Signals merge while nobody reads.
func (cl *Clone) Changes(ctx context.Context, branch string) (<-chan struct{}, error) {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return nil, err
	}
	_ = os.MkdirAll(cl.store.SignalDir(), 0o777)
	if err := watcher.Add(cl.store.SignalDir()); err != nil {
		_ = watcher.Close()
		return nil, err
	}
	// A repository has one of these, and a tick makes up for a folder that git has pruned.
	for _, refs := range []string{filepath.Dir(filepath.Join("refs", "heads", branch)), "reftable"} {
		_ = watcher.Add(filepath.Join(cl.repo.CommonDir, refs))
	}
	changes := make(chan struct{}, 1)
	go func() {
		defer func() { _ = watcher.Close() }()
		for {
			select {
			case <-ctx.Done():
				return
			case event := <-watcher.Events:
				if filepath.Ext(event.Name) == ".lock" {
					continue
				}
			case <-watcher.Errors:
			}
			select {
			case changes <- struct{}{}:
			default:
			}
		}
	}()
	return changes, nil
}
