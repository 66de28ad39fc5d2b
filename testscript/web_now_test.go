package testscript

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"regexp"
	"strings"
	"testing"
	"time"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// awaitPage loads a page until it holds a text.
func (b webBoard) awaitPage(path, text string) string {
	b.Helper()
	for deadline := time.Now().Add(time.Minute); ; time.Sleep(50 * time.Millisecond) {
		page := b.page(http.StatusOK, path, nil)
		if strings.Contains(page, text) {
			return page
		}
		if time.Now().After(deadline) {
			b.Fatalf("%s never held %q:\n%s", path, text, page)
		}
	}
}

func TestWebNowShowsAndSteersAgents(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	gate := t.TempDir() + "/go"
	w.must("taskboard", "agent", "add", "slow", "--daily-runs", "1", "--", "sh", "-c", `until [ -e "$0" ]; do sleep 0.05; done; echo "<b>All good"`, gate)
	b := serveWeb(w)
	b.page(200, "/now", nil, "No agent is running", ">Idle<", "Today 0 of 1 run")
	b.page(200, "/now", webForm(nil, "action", "pause", "agent", "slow"), "slow is paused.", `aria-label="Resume slow"`)
	b.plant("job", "title: The <job>\nstatus: todo\nassignee: \"@slow\"", "mine", "title: Mine\nstatus: todo")
	b.must("taskboard", "claim", "mine")
	b.page(200, "/now?action=resume", nil, "No agent is running", ">Paused<", `id="held-mine"`)

	b.page(200, "/now", webForm(nil, "action", "resume", "agent", "slow"), "slow is resumed.")
	page := b.awaitPage("/now", `id="live-r-`)
	run := ask[api.Runs](w, "runs").Runs[0].ID
	if !strings.Contains(page, fmt.Sprintf(`href="/runs/%s" data-stop>The &lt;job&gt;`, run)) || strings.Contains(page, `id="held-job"`) {
		t.Errorf("the run is not listed once, with its link:\n%s", page)
	}
	b.page(200, "/now", webForm(nil, "action", "pause"), "What is running goes on", "All agents are paused:", "Resume all")
	b.must("touch", gate)
	b.awaitPage("/now", "&lt;b&gt;All good")
	page = b.page(200, "/now", webForm(nil, "action", "resume"), "Out of budget", "1 done, 0 failed")
	if strings.Contains(page, "--daily") {
		t.Errorf("the page names a flag:\n%s", page)
	}
	b.page(400, "/now", webForm(nil, "action", "pause", "agent", "nobody"), "no agent nobody")
	b.page(400, "/now", webForm(nil, "action", "dance"), "pause, resume or seen")
}

func TestWebNowShowsARestAndWhatWaitsToLand(t *testing.T) {
	t.Parallel()
	b := serveShop(t)
	b.script("tired", "exit 75")
	b.awaitRun("tired", 1, task.Limited)
	b.awaitPage("/now", `id="agent-tired" data-standing="resting"`)
	b.page(200, "/now", nil, ">Resting<", "resting until", `aria-label="Resume tired"`)

	// An edit that is not committed keeps the work from landing.
	b.write("../shop/prices.txt", "tea 9\n")
	b.script("edit", `echo 'pie 4' >>prices.txt`, "--work-in", "shop")
	b.awaitPage("/now", `id="landing-edit"`)
	b.awaitPage("/now", "prices.txt")
	b.page(200, "/now", nil, `Waits to land <span class="count">1<`, `href="/tasks/edit/diff"`)
}

func TestWebNowRemembersTheLastVisit(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	b.plant("job", "title: Job\nstatus: todo")
	b.must("taskboard", "done", "job", "-m", "Finished")
	load := func(cookie string, form url.Values) (page, next string) {
		response := b.open("/now", form, "Cookie", "taskboard-visit="+cookie)
		data, _ := io.ReadAll(response.Body)
		return string(data), response.Cookies()[0].Value
	}
	page, first := load("nonsense", nil)
	var since, now int64
	if _, err := fmt.Sscanf(first, "%d:%d:true", &since, &now); err != nil || now-since != 12*3600 || !strings.Contains(page, "done-job") {
		t.Fatalf("a first visit leaves %q (%v) and shows\n%s", first, err, page)
	}
	// The last visit ended an hour ago. A reload belongs to the same visit.
	cookie := fmt.Sprintf("%d:%d:true", since, now-3600)
	for range 2 {
		page, cookie = load(cookie, nil)
		if !strings.HasPrefix(cookie, fmt.Sprint(now-3600, ":")) || !strings.Contains(page, "Since your last visit") || !strings.Contains(page, "done-job") {
			t.Fatalf("a later visit leaves %q and shows\n%s", cookie, page)
		}
	}
	b.must("taskboard", "reopen", "job")
	page, _ = load(cookie, nil)
	if strings.Contains(page, "done-job") {
		t.Errorf("a refresh shows the digest from before a change:\n%s", page)
	}
	_, cookie = load(cookie, webForm(nil, "action", "seen", "at", time.Unix(now, 0).UTC().Format(time.RFC3339)))
	if !strings.HasPrefix(cookie, fmt.Sprint(now, ":")) {
		t.Errorf("marking as seen leaves %q", cookie)
	}
}

func TestWebStartsATemplateOnceAndOpensItsCost(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	w.must("taskboard", "agent", "add", "quick", "--", "echo", "done")
	w.write("../ship.md", "---\nid: ship\ntitle: Ship <it>\ntype: plan\nstatus: backlog\nsteps:\n  - {title: Build, assignee: \"@quick\"}\n  - {title: Allow, type: approval}\n---\n")
	w.must("taskboard", "create", "--file", "../ship.md")
	w.must("taskboard", "create", "Aside", "--assignee", "@quick")
	b := serveWeb(w)
	b.page(200, "/tasks/ship", nil, "2 steps", `id="step-ship.2"`, `action="/tasks/ship/start"`)
	keys := regexp.MustCompile(`name="key" value="([^"]+)"`)
	form := webForm(nil, "key", keys.FindStringSubmatch(b.page(200, "/plans", nil, "Ship &lt;it&gt;", ">Start<"))[1])
	leadsTo := func() string {
		to, _, _ := strings.Cut(b.open("/tasks/ship/start", form).Header.Get("Location"), "?")
		return to
	}
	started := leadsTo()
	if again := leadsTo(); again != started || !strings.HasPrefix(started, "/tasks/t-") {
		t.Fatalf("a double click leads to %q and %q", started, again)
	}
	id := strings.TrimPrefix(started, "/tasks/")
	b.awaitPage(started, "1 of 2 done")
	b.page(200, "/plans", nil, `Open plans <span class="count">1<`, `<progress max="2" value="1"`, `href="/runs?task=`+id)
	b.awaitPage("/runs", ">Aside<")

	run := ask[api.Runs](w, "runs", id).Runs[0]
	day := regexp.MustCompile(`href="(/runs\?day=[-0-9]+)"`).FindStringSubmatch(b.page(200, "/runs", nil, "By plan", `href="/runs?task=`+id))[1]
	b.page(200, day, nil, `href="/runs/`+string(run.ID))
	b.page(200, "/runs?agent=quick", nil, ">Aside<", ">Build<")
	if page := b.page(200, "/runs?task="+id, nil, `href="/runs/`+string(run.ID)); strings.Contains(page, ">Aside<") {
		t.Errorf("a plan's runs include another task's:\n%s", page)
	}
	b.page(200, "/runs?day=2001-01-01", nil, "No runs on Mon 1 Jan 2001")
	b.page(400, "/runs?day=yesterday", nil, "a day is a date")
	b.page(404, "/runs?task=nothing", nil)
	b.page(400, "/plans?show=other", nil)
	b.page(400, "/tasks/ship/start", url.Values{}, "no key")

	form.Set("key", keys.FindStringSubmatch(b.page(200, "/tasks/ship", nil))[1])
	if leadsTo() == started {
		t.Error("a later click starts nothing")
	}
}
