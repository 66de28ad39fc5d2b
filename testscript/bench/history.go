package main

import (
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
)

const (
	// routinePeriod is how often the routine runs. Each run makes two commits, and a person one after every runsPerEdit.
	routinePeriod = 5 * time.Minute
	runsPerEdit   = 25
	// besideRoutine is the number of other tasks. It is small so that a long history is quick to generate.
	besideRoutine = 20
	// cloneMemory is the most that `init` may take, in MB.
	cloneMemory = 100
)

// past is a history of one routine, and what is in it.
type past struct {
	stream
	commits, ofRoutine, runs int
}

// pastOf gives a history of that many commits, which ends now.
func pastOf(commits int) *past {
	g := unlinked(besideRoutine)
	periods := commits*runsPerEdit/(2*runsPerEdit+1) + 1
	h := &past{commits: 1, ofRoutine: 1}
	h.at = time.Now().UTC().Truncate(routinePeriod).Add(-time.Duration(periods)*routinePeriod - time.Minute)
	h.commit("Plan the work\n")
	h.file(".taskboard.yaml", "format: 2\nbranch: main\ntimezone: UTC\n")
	for at, it := range g {
		h.file(it.file(), g.text(at))
	}
	priority := 3
	routine := func(status string) {
		h.file("routine.md", fmt.Sprintf("---\nid: routine\ntitle: Check the feeds\npriority: %d\nassignee: \"@checker\"\nwhen: {every: 5m}\n\nstatus: %s\n\n"+
			"board: {status: %[2]s, round: %d, step: %d}\n---\nLook for news.\n", priority, status, h.runs, h.commits))
	}
	routine("todo")
	for due := h.at; h.commits+2 <= commits; due = due.Add(routinePeriod) {
		h.at, h.runs = due, h.runs+1
		receipt := func(action, outcome string) string {
			return fmt.Sprintf("%[1]s routine: Check the feeds\n\nTask: routine\nAction: %[1]s\nRun: r-%012x\nOutcome: %s\nAgent: checker\nClone: 00000000\nOccurrence: %[4]s\nStarted: %[4]s\n",
				action, uint64(h.runs)*0x9e3779b97f4b&(1<<48-1), outcome, due.Format(time.RFC3339))
		}
		h.commit(receipt("start", "running"))
		routine("in_progress")
		action, outcome := "done", "succeeded"
		if h.runs%100 == 0 {
			action, outcome = "fail", "failed"
		}
		h.commit(receipt(action, outcome) + "Ended: " + h.at.Add(time.Minute).Format(time.RFC3339) + "\nTokens-In: 1200\nTokens-Out: 80\nCost-USD: 0.01\n")
		routine("todo")
		h.commits, h.ofRoutine = h.commits+2, h.ofRoutine+2
		if h.runs%runsPerEdit != 0 || h.commits == commits {
			continue
		}
		h.commit("Change a priority\n")
		h.commits++
		at := h.runs / runsPerEdit % (len(g) + 1)
		if at == len(g) {
			priority, h.ofRoutine = 1+priority%5, h.ofRoutine+1
			routine("todo")
		} else {
			g[at].priority = 1 + g[at].priority%5
			h.file(g[at].file(), g.text(at))
		}
	}
	if h.commits < commits {
		h.commit("Add a note\n")
		h.file("README.md", "A board with one routine.\n")
		h.commits++
	}
	return h
}

// aged gives a repository with such a history. It is never kept, since it must end now.
func (b *bench) aged(commits int) (place, *past, error) {
	h := pastOf(commits)
	p := b.home.in(fmt.Sprintf("%s/aged-%d", b.scratch, len(b.clones)))
	b.clones = append(b.clones, p)
	if err := b.home.do("git", "init", "-q", p.dir); err != nil {
		return p, h, err
	}
	err := p.load(&h.stream)
	h.stream = stream{}
	if err != nil {
		return p, h, err
	}
	return p, h, p.do("git", "reset", "-q", "--hard")
}

func history(b *bench, t *table) error {
	t.note("One task runs every five minutes, up to now, with two commits a run; after every %d runs a person edits one of %d tasks. All commands have `--json`.", runsPerEdit, besideRoutine+1)
	for _, commits := range []int{b.commits, b.commits * growth} {
		if err := b.readsAfter(t, commits); err != nil {
			return err
		}
	}
	return b.freshClones(t)
}

func total(n int) func(int, string) error {
	return func(round int, out string) error {
		if strings.HasSuffix(out, fmt.Sprintf(`"total":%d}`, n)) {
			return nil
		}
		return prints(fmt.Sprintf(`"total":%d,`, n))(round, out)
	}
}

func (b *bench) readsAfter(t *table, commits int) error {
	p, h, err := b.aged(commits)
	if err != nil {
		return err
	}
	if err := p.do("taskboard", "init", "."); err != nil {
		return err
	}
	if err := p.do("taskboard", "create", "Something new", "--id", "fresh"); err != nil {
		return err
	}
	command := func(check func(int, string) error, args ...string) contender {
		return contender{at: p, argv: always(append([]string{"taskboard", "--json"}, args...)...), check: check}
	}
	rows := []named{
		{"`log`", command(total(commits+1), "log")},
		{"`log`, last page", command(prints("Plan the work"), "log", "--offset", fmt.Sprint(commits-10))},
		{"`log` of the routine", command(total(h.ofRoutine), "log", "routine")},
		{"`log` of a new task", command(total(1), "log", "fresh")},
		{"`runs`", command(total(h.runs), "runs")},
		{"`runs` of the routine", command(total(h.runs), "runs", "routine")},
		{"`digest`", command(prints(`"checker":{"runs":`), "digest")},
	}
	return p.whileServing(1, func(client *http.Client, link *url.URL) error {
		page := func(path, text string) contender {
			return contender{argv: always("GET", path), check: prints(text), call: func() (string, error) { return p.get(client, link, path) }}
		}
		rows = append(rows, named{"the routine's page", page("/tasks/routine", grouped(h.runs))}, named{"a new task's page", page("/tasks/fresh", "<b>bench</b> create")})
		contenders := []contender{{at: p, argv: always("taskboard", "--version"), check: prints("taskboard")}}
		for _, row := range rows {
			contenders = append(contenders, row.contender)
		}
		times, err := b.race(contenders...)
		if err != nil {
			return err
		}
		for i, row := range rows {
			t.add(row.name+", "+grouped(commits)+" commits", t.time(times[i+1]), t.time(times[0]).of("`--version`"), atMost(3))
		}
		return nil
	})
}

func (p place) get(client *http.Client, link *url.URL, path string) (string, error) {
	request, err := http.NewRequestWithContext(p.ctx, http.MethodGet, "http://"+link.Host+path, nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+link.Query().Get("token"))
	response, err := client.Do(request)
	if err != nil {
		return "", err
	}
	body, err := io.ReadAll(response.Body)
	if response.StatusCode != http.StatusOK {
		err = fmt.Errorf("%s: %s", path, response.Status)
	}
	return string(body), errors.Join(err, response.Body.Close())
}

// freshClones measures `init` in a clone that has no sidecar yet.
func (b *bench) freshClones(t *table) error {
	sizes := []int{2 * b.commits / growth, 2 * b.commits}
	var inits []contender
	for _, commits := range sizes {
		source, h, err := b.aged(commits)
		if err != nil {
			return err
		}
		fresh := b.home.in(source.dir + "-clone")
		b.clones = append(b.clones, fresh)
		inits = append(inits, contender{
			at: fresh, argv: always("taskboard", "init", "."),
			before: func(int) error { return b.cloneAnew(source, fresh) },
			check: func(round int, _ string) error {
				out, err := fresh.run("taskboard", "runs", "--json")
				return errors.Join(err, total(h.runs)(round, out))
			},
		})
	}
	brief := *b
	brief.samples, brief.budget = min(b.samples, 3), 5*b.budget
	times, err := brief.race(inits...)
	if err != nil {
		return err
	}
	peak, err := inits[1].peak()
	if err != nil {
		return err
	}
	measure := "`init` in a fresh clone, " + grouped(sizes[1]) + " commits"
	t.add(measure, t.time(times[1]), t.time(times[0]).of(grouped(sizes[0])+" commits"), atMost(1.2*growth))
	t.add("its peak memory", megabytes(peak), figure{}, under(cloneMemory, "MB"))
	return nil
}

func (b *bench) cloneAnew(source, p place) error {
	if err := os.RemoveAll(p.dir); err != nil {
		return err
	}
	return b.home.do("git", "clone", "-q", source.dir, p.dir)
}
