package gitsync

import (
	"reflect"
	"testing"

	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

func TestAPolicyEditImportsOnlyTheFilesThatItAffects(t *testing.T) {
	f := newFixture(t, "format: 1\n")
	files := map[task.ID]string{
		"plain":   "created: 2027-01-05T09:00:00Z\n",
		"local":   "expires: 2099-01-05 09:00\n",
		"trading": "onlyWhenMarketOpen: true\n",
		"moon":    "market: MOON\n",
		"waits":   "blocked_by: [plain]\n",
	}
	for id, more := range files {
		f.commit(string(id)+".md", taskText(string(id), more))
	}
	state := func() (tasks map[task.ID]task.Task, stored []store.File) {
		tasks = map[task.ID]task.Task{}
		for id := range files {
			tasks[id] = f.task(id)
		}
		return tasks, must(f.Read().Files())
	}
	state()
	read := 0
	f.progress = func(Stage, int, int) { read++ }
	const moon = "markets: {MOON: {timezone: UTC, hours: ['09:00-17:00']}}\n"
	for _, step := range []struct {
		policy string
		read   int
		// changed is a task that must not stay as it was.
		changed task.ID
	}{
		{"format: 2\n", len(files), ""},
		{"format: 2\npeople: [ada]\nlimits: {attempts: 3}\n", 0, ""},
		{"format: 2\nmarket: NYSE\n", 1, "trading"},
		{"format: 2\nmarket: NYSE\ntimezone: Asia/Tokyo\n", 2, "local"},
		{"format: 2\nmarket: NYSE\ntimezone: Asia/Tokyo\n" + moon, 2, "moon"},
		{"format: 2\nmarket: NYSE\ntimezone: Asia/Tokyo\nignore: [plain.md]\n" + moon, 0, "waits"},
		{"format: 2\nmarket: NYSE\ntimezone: Asia/Tokyo\n" + moon, 1, "plain"},
		{"format: 2\ntimezone: Nowhere\n", 0, ""},
		{"format: 2\n", 3, "moon"},
	} {
		before, _ := state()
		f.commit(config.PolicyFile, step.policy)
		read = 0
		tasks, stored := state()
		if read != step.read {
			t.Errorf("%d files were imported, not %d, for\n%s", read, step.read, step.policy)
		}
		if step.changed != "" && reflect.DeepEqual(before[step.changed], tasks[step.changed]) {
			t.Errorf("%s did not follow\n%s", step.changed, step.policy)
		}
		f.check(f.Reread(t.Context()))
		if wantTasks, wantStored := state(); !reflect.DeepEqual(tasks, wantTasks) || !reflect.DeepEqual(stored, wantStored) {
			t.Errorf("the board is\n%+v\n%+v\nand after reading every file\n%+v\n%+v\nfor\n%s", tasks, stored, wantTasks, wantStored, step.policy)
		}
	}
}
