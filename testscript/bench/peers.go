package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
)

// peer gives the scratch folder of another board, or says that its program is absent.
func (b *bench) peer(program string) (place, error) {
	p := b.home.in(filepath.Join(b.scratch, program))
	p.limit = b.limit
	p.env = append(slices.Clone(p.env), "TASKRC="+p.path("taskrc"))
	if _, err := exec.LookPath(program); err != nil {
		return p, fmt.Errorf("%w: `%s` is not on PATH", errSkipped, program)
	}
	return p, nil
}

func uuid(at int) string {
	return fmt.Sprintf("%08x-0000-4000-8000-000000000000", uint32(at+1)*2654435761)
}

// taskwarriorImport loads the graph into an empty Taskwarrior. A body is an annotation there.
func (b *bench) taskwarriorImport() contender {
	g := typical(b.size())
	p, absent := b.peer("task")
	return contender{
		at: p, absent: absent, argv: always("task", "import", "tasks.json"),
		before: func(int) error {
			const entry = "20250101T000000Z"
			tasks := make([]map[string]any, len(g))
			for at, it := range g {
				tasks[at] = map[string]any{
					"uuid": uuid(at), "description": it.title, "status": "pending", "entry": entry, "priority": "LLMHH"[it.priority-1 : it.priority],
					"annotations": []map[string]string{{"entry": entry, "description": it.body}},
				}
				if it.blockers != nil {
					tasks[at]["depends"] = it.named(uuid)
				}
			}
			b.loaded["task"] = fmt.Errorf("%w: `task import` was stopped after %v", errSkipped, b.limit)
			data, err := json.Marshal(tasks)
			return errors.Join(err, os.RemoveAll(p.dir), p.write("tasks.json", string(data)), os.Mkdir(p.path("data"), 0o777),
				p.write("taskrc", "data.location="+p.path("data")+"\nconfirmation=off\nverbose=nothing\nhooks=off\n"))
		},
		check: func(int, string) error {
			data, err := os.ReadFile(p.path("data/pending.data"))
			count := fmt.Sprint(strings.Count(string(data), "\n"))
			if err != nil {
				// Version 3 keeps a database instead.
				count, err = p.run("task", "status:pending", "count")
			}
			if err == nil && count != fmt.Sprint(len(g)) {
				err = fmt.Errorf("it holds %s tasks, not %d", count, len(g))
			}
			b.loaded["task"] = err
			return err
		},
	}
}

// filled gives the folder of another board that holds the graph. load, which puts it there, runs unless it has been tried.
func (b *bench) filled(program string, load contender) (place, error) {
	if load.absent != nil {
		return load.at, load.absent
	}
	if _, tried := b.loaded[program]; !tried {
		_, b.loaded[program] = load.sample(0)
	}
	return load.at, b.loaded[program]
}

func backlogID(at int) string { return fmt.Sprintf("TASK-%d", at+1) }

// backlog gives a Backlog.md project that holds the graph, committed. Its look at other branches and remotes is off.
func (b *bench) backlog() (place, error) {
	p, err := b.peer("backlog")
	if loaded, tried := b.loaded["backlog"]; err != nil || tried {
		return p, errors.Join(err, loaded)
	}
	s := streamOf(nil)
	s.file("backlog/config.yml", "project_name: \"bench\"\ndefault_status: \"To Do\"\nstatuses: [\"To Do\", \"In Progress\", \"Done\"]\nlabels: []\n"+
		"date_format: yyyy-mm-dd\nremote_operations: false\nauto_commit: false\ncheck_active_branches: false\ntask_prefix: \"task\"\n")
	for at, it := range typical(b.size()) {
		s.file(fmt.Sprintf("backlog/tasks/task-%d - %s.md", at+1, strings.ReplaceAll(it.title, " ", "-")), fmt.Sprintf(
			"---\nid: %s\ntitle: %s\nstatus: To Do\nassignee: []\ncreated_date: '2025-01-01 00:00'\nlabels: []\ndependencies: [%s]\npriority: %s\n---\n\n"+
				"## Description\n\n<!-- SECTION:DESCRIPTION:BEGIN -->\n%s\n<!-- SECTION:DESCRIPTION:END -->\n",
			backlogID(at), it.title, strings.Join(it.named(backlogID), ", "), []string{"low", "low", "medium", "high", "high"}[it.priority-1], it.body))
	}
	source, err := b.repository(fmt.Sprintf("backlog-%d", b.size()), s)
	if err == nil {
		err = b.home.do("git", "clone", "-q", source.dir, p.dir)
	}
	b.loaded["backlog"] = err
	return p, err
}

// peers compares reading and taking one task. No target depends on it.
func peers(b *bench, t *table) error {
	ours, err := b.writable()
	if err != nil {
		return err
	}
	warrior, noWarrior := b.filled("task", b.taskwarriorImport())
	issues, noBeads := b.filledBeads()
	backlog, noBacklog := b.backlog()
	g := typical(b.size())
	free := g.ready()
	shown := free[len(free)-1]
	times, err := b.race(
		contender{at: ours, argv: always("taskboard", "show", g[shown].id, "--json"), check: prints(g[shown].body)},
		contender{at: warrior, absent: noWarrior, argv: always("task", uuid(shown), "export"), check: prints(g[shown].body)},
		contender{at: backlog, absent: noBacklog, argv: always("backlog", "task", "view", backlogID(shown), "--plain"), check: prints(g[shown].body)},
		writing(ours, "claim", func(round int) []string { return []string{g[free[round]].id} }),
		contender{
			at: warrior, absent: noWarrior, check: prints("Started 1 task"),
			argv: func(round int) []string { return []string{"task", "rc.verbose=affected", uuid(free[round]), "start"} },
		},
		contender{
			at: backlog, absent: noBacklog, check: prints("In Progress"),
			argv: func(round int) []string {
				return []string{"backlog", "task", "edit", backlogID(free[round]), "--status", "In Progress", "--plain"}
			},
		},
		contender{at: issues, absent: noBeads, argv: always("bd", "show", beadsID(shown), "--json"), check: prints(g[shown].body)},
		contender{at: issues, absent: noBeads, argv: func(round int) []string { return b.beads().claim(free[round]) }, check: prints(`"in_progress"`)},
	)
	if err != nil {
		return err
	}
	t.add("`show`", t.time(times[0]), t.time(times[1]).of("`task UUID export`"), target{})
	t.add("`show`", t.time(times[0]), t.time(times[2]).of("`backlog task view`"), target{})
	t.add("`show`", t.time(times[0]), t.time(times[6]).of("`bd show`"), target{})
	t.add("`claim`", t.time(times[3]), t.time(times[4]).of("`task UUID start`"), target{})
	t.add("`claim`", t.time(times[3]), t.time(times[5]).of("`backlog task edit --status`"), target{})
	t.add("`claim`", t.time(times[3]), t.time(times[7]).of("`bd update`"), target{})
	t.note("%s tasks. Only Taskboard commits its change to git.", grouped(len(g)))
	return nil
}
