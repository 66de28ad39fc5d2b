package main

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

// treeLoop does $1 tasks as a person's script would, with a work tree at $2.
const treeLoop = `for n in $(seq "$1"); do
	git worktree add -q -b work "$2"
	(cd "$2"; mktemp work-XXXXXXXX; git add -A; git commit -q -m "Task $n"; env true)
	git merge -q --ff-only work
	git worktree remove "$2"
	git branch -q -d work
done`

// treePoll is long, since reading the size of work trees takes time from what is measured.
const treePoll = 2 * time.Second

func code(b *bench, t *table) error {
	history := &stream{at: time.Date(2025, 1, 1, 0, 0, 0, 0, time.UTC)}
	history.commit("Write the code\n")
	for i, it := range unlinked(b.files) {
		history.file(fmt.Sprintf("pkg%d/file%d.txt", i/25, i), strings.Repeat(it.body+"\n", 10))
	}
	source, err := b.repository(fmt.Sprint("code-", b.files), history)
	if err != nil {
		return err
	}
	ours, errOurs := b.clone(source)
	plain, errPlain := b.clone(source)
	if err := errors.Join(errOurs, errPlain); err != nil {
		return err
	}
	state, tree := filepath.Join(b.scratch, "state"), filepath.Join(b.scratch, "tree")
	b.clones = append(b.clones, b.home.in(state))
	board, err := b.codeBoard(ours, state)
	if err != nil {
		return err
	}

	loop := func(tasks int) (time.Duration, int64, error) {
		return plain.growth([]string{tree, plain.path(".git")}, "sh", "-ec", treeLoop, "sh", strconv.Itoa(tasks), tree)
	}
	size, idle := usage(ours.dir)-usage(ours.path(".git")), usage(ours.path(".git"))
	before, _, first := loop(b.landed / 2)
	took, peak, drained := board.growth([]string{state, ours.path(".git")}, "taskboard", "scan", "--drain")
	after, _, second := loop(b.landed - b.landed/2)
	if err := errors.Join(first, drained, second, ours.wantWork(b.landed), plain.wantWork(b.landed)); err != nil {
		return err
	}
	checkout := megabytes(size).of("one checkout")
	t.add("`scan --drain` of "+grouped(b.landed)+" tasks", amount(took.Seconds(), "s"), amount((before+after).Seconds(), "s").of("shell loop"), atMost(1.5))
	t.add("disk, at the most", megabytes(peak), checkout, target{})
	t.add("disk, at the end", megabytes(usage(state)+usage(ours.path(".git"))-idle), checkout, target{})
	t.note("In a repository of %s files whose target is checked out, with `mktemp` as the agent and `true` as the test, one run at a time. "+
		"For each task the loop adds a work tree, commits, tests, merges and removes the tree; it does half its tasks before the drain and half after it. "+
		"Disk is the work trees and the growth of `.git`, read every %v. The tree for tests stays.", grouped(b.files), treePoll)
	return nil
}

// codeBoard gives a board whose tasks each add a file to shop, with its work trees under state.
func (b *bench) codeBoard(shop place, state string) (place, error) {
	source, err := b.repository("code-board", streamOf(nil))
	if err != nil {
		return source, err
	}
	p, err := b.equipped(source)
	if err != nil {
		return p, err
	}
	p.env = append(slices.Clone(p.env), "XDG_STATE_HOME="+state)
	err = errors.Join(p.do("taskboard", "repo", "add", "shop", shop.dir, "--", "true"), p.do("taskboard", "agent", "add", "coder", "--", "mktemp", "work-XXXXXXXX"))
	for n := 0; n < b.landed && err == nil; n++ {
		err = p.do("taskboard", "create", fmt.Sprint("Task ", n), "--work-in", "shop", "--assignee", "@coder")
	}
	return p, err
}

// growth times a command, and gives the most by which the folders together grew meanwhile.
func (p place) growth(dirs []string, argv ...string) (took time.Duration, peak int64, err error) {
	size := func() (total int64) {
		for _, dir := range dirs {
			total += usage(dir)
		}
		return total
	}
	first, ended := size(), make(chan struct{})
	go func() {
		_, took, err = p.timed(argv...)
		close(ended)
	}()
	for running := true; running; peak = max(peak, size()-first) {
		select {
		case <-ended:
			running = false
		case <-time.After(treePoll):
		}
	}
	return took, peak, err
}

// wantWork checks that so many tasks have each left one commit, and one file in the checkout.
func (p place) wantWork(tasks int) error {
	commits, errCommits := p.run("git", "rev-list", "--count", "main")
	files, errFiles := filepath.Glob(p.path("work-*"))
	if err := cmp.Or(errCommits, errFiles); err != nil {
		return err
	}
	if commits != strconv.Itoa(1+tasks) || len(files) != tasks {
		return fmt.Errorf("%d tasks left a history of %s commits and %d new files", tasks, commits, len(files))
	}
	return nil
}
