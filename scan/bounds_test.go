package scan_test

import (
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

// leftovers counts what must not grow with a board's age.
func (r *rig) leftovers() map[string]int {
	counts := map[string]int{
		"alerts":   len(must(r.Read().Alerts(time.Unix(0, 0)))),
		"outbox":   len(must(r.Read().Outbox())),
		"notified": len(must(r.Read().Notified())),
	}
	r.check(filepath.WalkDir(r.Home(), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			counts["files in ."+strings.TrimPrefix(filepath.Dir(path), r.Home())]++
		}
		return err
	}))
	return counts
}

func TestASecondStretchLeavesNoMoreThanTheFirst(t *testing.T) {
	t.Parallel()
	start := utc("2027-01-01 00:00:00")
	r := newRig(t, start, map[string]config.Tool{"worker": sh("echo done")}, nil)
	r.create("ada", "weekly", cron("0 6 * * 1", "UTC"), keys{"type": "plan", "assignee": "@worker", "steps": "[One]"})
	held := must(proc.TryLock(r.LockPath("held")))
	defer held.Release()

	var stretches []map[string]int
	for day := range 70 {
		now := start.AddDate(0, 0, day).Add(6 * time.Hour)
		if now.Weekday() == time.Tuesday {
			// What a killed scanner leaves, an alert that lapses, and one about yesterday's step.
			r.check(os.WriteFile(r.LockPath("run", stamp(now)), nil, 0o666))
			step := task.ID("weekly." + now.AddDate(0, 0, -1).Format("20060102-1504") + ".1")
			for _, alert := range []store.Alert{{Subject: stamp(now), Until: now}, {Subject: string(step), Task: step}} {
				alert.Attention = task.Attention{Kind: task.NeedsSync, Message: "Look."}
				r.check(r.Note(func(tx *store.Tx) error { _, err := tx.SetAlert(alert); return err }))
			}
		}
		r.scanAt(now)
		if day%35 == 34 {
			stretches = append(stretches, r.leftovers())
		}
	}
	if len(r.runs()) != 10 || stretches[0]["files in ./logs"] == 0 || !proc.Held(r.LockPath("held")) {
		t.Errorf("want 10 runs, their newest logs and the lock that is held; got %v and %v", r.lines(), stretches[0])
	}
	if !maps.Equal(stretches[0], stretches[1]) {
		t.Errorf("after five weeks %v\nafter ten weeks  %v", stretches[0], stretches[1])
	}
}
