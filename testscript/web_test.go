package testscript

import (
	"bufio"
	"encoding/json"
	"fmt"
	"html"
	"io"
	"net/http"
	"net/url"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"

	"taskboard/cmd/api"
)

// webBoard is a board with `serve --web` running on it.
type webBoard struct {
	world
	process             *exec.Cmd
	link, origin, token string
}

func serveWeb(w world, flags ...string) webBoard {
	w.Helper()
	cmd := w.command(append([]string{"taskboard", "--json", "serve", "--web", "0"}, flags...)...)
	out, err := cmd.StdoutPipe()
	if err == nil {
		err = cmd.Start()
	}
	noError(w, err)
	w.Cleanup(func() {
		_ = cmd.Process.Signal(syscall.SIGTERM)
		_ = cmd.Wait()
	})
	var printed struct{ URL string }
	noError(w, json.NewDecoder(out).Decode(&printed))
	origin, token, found := strings.Cut(printed.URL, "/?token=")
	if !found || !strings.HasPrefix(origin, "http://127.0.0.1:") && !slices.Contains(flags, origin) {
		w.Fatalf("the link is %q", printed.URL)
	}
	return webBoard{w, cmd, printed.URL, origin, token}
}

// plant commits a task for each pair of an id and frontmatter, which may go on with a body.
func (b webBoard) plant(pairs ...string) {
	for i := 0; i < len(pairs); i += 2 {
		front, body, _ := strings.Cut(pairs[i+1], "\n\n")
		b.write(pairs[i]+".md", fmt.Sprintf("---\nid: %s\n%s\n---\n%s\n", pairs[i], front, body))
	}
	b.commit("Add tasks")
}

// open sends a request with the token, and a form unless that is nil. Headers come in pairs.
func (b webBoard) open(path string, form url.Values, headers ...string) *http.Response {
	b.Helper()
	method := http.MethodGet
	if form != nil {
		method = http.MethodPost
	}
	req, err := http.NewRequest(method, b.origin+path, strings.NewReader(form.Encode()))
	noError(b, err)
	req.Header.Set("Content-Type", "application/x-www-form-urlencoded")
	req.Header.Set("Authorization", "Bearer "+b.token)
	for i := 0; i < len(headers); i += 2 {
		req.Header.Set(headers[i], headers[i+1])
	}
	req.Host = req.Header.Get("Host")
	response, err := http.DefaultTransport.RoundTrip(req)
	noError(b, err)
	b.Cleanup(func() { _ = response.Body.Close() })
	return response
}

// page follows a redirect, and gives the page, which must have the status and hold the texts.
func (b webBoard) page(status int, path string, form url.Values, texts ...string) string {
	b.Helper()
	response := b.open(path, form)
	if response.StatusCode == http.StatusSeeOther {
		response = b.open(response.Header.Get("Location"), nil)
	}
	data, _ := io.ReadAll(response.Body)
	if response.StatusCode != status {
		b.Fatalf("%s: status %d, want %d\n%s", path, response.StatusCode, status, data)
	}
	for _, text := range texts {
		if !strings.Contains(string(data), text) {
			b.Fatalf("%s lacks %q:\n%s", path, text, data)
		}
	}
	return string(data)
}

// webHidden gives a page's hidden fields, as a browser would send them.
func webHidden(page string) url.Values {
	form := url.Values{}
	for _, m := range regexp.MustCompile(`type="hidden" name="(version|was\.[^"]*)" value="([^"]*)"`).FindAllStringSubmatch(page, -1) {
		form.Set(m[1], html.UnescapeString(m[2]))
	}
	return form
}

func webForm(base url.Values, pairs ...string) url.Values {
	form, _ := url.ParseQuery(base.Encode())
	for i := 0; i < len(pairs); i += 2 {
		form.Set(pairs[i], pairs[i+1])
	}
	return form
}

func TestWebLeadsToATasksChildren(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	b.plant("whole", "title: Whole", "part", "title: Part\nparent: whole")
	b.page(http.StatusOK, "/tasks/whole", nil, `href="/?parent=whole"`)
	b.page(http.StatusOK, "/?parent=whole", nil, `id="card-part"`, ">1 task<")
}

func TestWebGuards(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	port := b.origin[strings.LastIndex(b.origin, ":")+1:]

	sent := b.open("//inbox?token="+b.token, nil, "Authorization", "")
	home, err := sent.Location()
	if err != nil || !strings.HasSuffix(home.Host, ".localhost:"+port) || len(sent.Cookies()) > 0 {
		t.Fatalf("the link leads to %v (%v) and sets %v", home, err, sent.Cookies())
	}
	if b.open("/", nil, "Authorization", "").Header.Get("Location") != "" {
		t.Error("the board's own name is told without the token")
	}
	welcome := b.open(home.RequestURI(), nil, "Authorization", "", "Host", home.Host)
	cookies := welcome.Cookies()
	if to := welcome.Header.Get("Location"); to != "/inbox" || len(cookies) != 1 {
		t.Fatalf("the link leads to %q and sets %v", to, cookies)
	}
	if c := cookies[0]; c.Name != "taskboard-"+port || !c.HttpOnly || c.SameSite != http.SameSiteLaxMode {
		t.Errorf("the cookie is %v", c)
	}
	if policy := welcome.Header.Get("Content-Security-Policy"); !strings.Contains(policy, "default-src 'none'") || strings.Contains(policy, "unsafe") {
		t.Errorf("the policy is %q", policy)
	}

	create, cookie := webForm(nil, "title", "Intruder"), cookies[0].Name+"="+cookies[0].Value
	for _, c := range []struct {
		want    int
		path    string
		form    url.Values
		headers []string
	}{
		{200, "/", nil, []string{"Authorization", "", "Cookie", cookie, "Host", home.Host}},
		{401, "/", nil, []string{"Authorization", "Bearer " + cookies[0].Value}},
		{403, "/", nil, []string{"Host", "other.localhost:" + port}},
		{200, "/", nil, []string{"Host", "localhost:" + port}},
		{200, "/", nil, []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate"}},
		{401, "/", nil, []string{"Authorization", ""}},
		{401, "/events", nil, []string{"Authorization", "Bearer wrong"}},
		{401, "/?token=wrong", nil, []string{"Authorization", "", "Cookie", cookie + "x"}},
		{401, "/new", create, []string{"Authorization", ""}},
		{403, "/", nil, []string{"Host", "rebound.example:" + port}},
		{403, "/?token=" + b.token, nil, []string{"Host", "localhost.example"}},
		{403, "/events", nil, []string{"Sec-Fetch-Site", "same-site"}},
		{403, "/new", create, []string{"Origin", "http://127.0.0.1:1"}},
		{403, "/new", create, []string{"Origin", "null"}},
		{403, "/new", create, []string{"Sec-Fetch-Site", "cross-site", "Sec-Fetch-Mode", "navigate"}},
		{413, "/new", webForm(create, "body", strings.Repeat("x", 4<<20)), nil},
		{400, "/new", webForm(create, "priority", "9"), nil},
		{400, "/?status=lost", nil, nil},
		{400, "/runs?days=0", nil, nil},
		{404, "/tasks/nothing", nil, nil},
		{404, "/nothing", nil, nil},
	} {
		if got := b.open(c.path, c.form, c.headers...).StatusCode; got != c.want {
			t.Errorf("%s with %q: status %d, want %d", c.path, c.headers, got, c.want)
		}
	}
	b.page(200, "/", nil, "The board is empty")
	b.page(200, "/inbox", nil, "Nothing needs you")
	b.page(200, "/graph", nil, "No open task waits")
	b.page(200, "/schedule", nil, "Nothing is scheduled")
	b.page(200, "/runs", nil, "No runs")
}

func TestWebDecisionsAreTiedToWhatWasShown(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	b.plant("buy", "title: Buy 10\nstatus: todo\ntype: approval\nthen: '@trader'")
	shown := webHidden(b.page(200, "/inbox", nil, "Buy 10", "@trader"))
	b.must("taskboard", "update", "buy", "--title", "Buy 1000")

	b.page(409, "/tasks/buy", webForm(shown, "action", "approve", "message", "my note"), "changed since it was shown", "Buy 1000", "my note</textarea>")
	b.page(409, "/tasks/buy", webForm(shown, "action", "reject"))
	b.page(409, "/tasks/buy", webForm(shown, "status", "done"))
	b.page(400, "/tasks/buy", webForm(nil, "action", "approve"), "no version")
	b.page(400, "/tasks/buy", webForm(shown, "action", "start"))
	approve := webForm(webHidden(b.page(200, "/inbox", nil, "Buy 1000")), "action", "approve")
	serveWeb(b.world, "--as", "robot").page(409, "/tasks/buy", approve, "only a person")

	b.page(200, "/tasks/buy", approve, "Approved “Buy 1000”.")
	if d := b.show("buy"); d.Status != "done" || len(d.Blocks) != 1 || d.Comments[0].Author != "pat" {
		t.Errorf("after the approval: %+v", d)
	}

	b.plant("ask", "title: Which one?\nstatus: todo\ntype: human_input")
	answer := webForm(webHidden(b.page(200, "/inbox?task=ask", nil, "Which one?")), "action", "done", "message", "The red\r\none")
	b.page(400, "/tasks/ask", webForm(nil, "status", "blocked", "version", answer.Get("version")), "needs a reason")
	b.write(".git/index.lock", "")
	b.page(200, "/tasks/ask", answer, "the commit is pending")
	noError(t, os.Remove(b.path(".git/index.lock")))
	if d := b.show("ask"); d.Status != "done" || d.Comments[0].Text != "The red\none" {
		t.Errorf("after the answer: %+v", d)
	}
}

func TestWebEditsSendOnlyWhatChanged(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	blank := webForm(webHidden(b.page(200, "/new", nil)), "title", "Brief", "body", "One\r\nTwo", "when.value", "0 7 * * *", "when.tz", "UTC")
	b.page(400, "/new", blank, "choose which", "One\nTwo</textarea>")
	b.page(200, "/new", webForm(blank, "when.kind", "cron"), "Saved.", "0 7 * * *")
	id := string(ask[api.List[api.Row]](b.world, "list").Tasks[0].ID)
	if n := strings.Count(b.page(200, "/schedule", nil, "Brief"), "07:00 UTC</title>"); n != 6 && n != 7 {
		t.Errorf("a daily task has %d marks in the coming week", n)
	}

	editor := "/tasks/" + id + "/edit"
	mine := webForm(webHidden(b.page(200, editor, nil)), "title", "My brief", "body", "One\r\nTwo", "priority", "3")
	b.must("taskboard", "update", id, "--priority", "5", "--title", "Their brief")
	again := b.page(409, editor, mine, `value="My brief"`, `value="5" selected`, "Their brief</pre>")
	b.page(200, editor, webForm(webHidden(again), "title", "My brief", "body", "One\r\nTwo", "priority", "5"))
	if changed := b.must("git", "show", "--format=%an", "--numstat"); !strings.HasPrefix(changed, "pat\n\n2\t2\t") { // the title, and the revision
		t.Errorf("the edit's commit is %q", changed)
	}
	b.page(200, editor, webForm(webHidden(b.page(200, editor, nil)), "when.kind", ""))
	if d := b.show(id); d.Title != "My brief" || d.Priority != 5 || d.Body != "One\nTwo" || d.When != nil {
		t.Errorf("after the edits: %+v", d)
	}
}

func TestWebShowsTaskTextAsText(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	const hostile = `"></textarea></title><xss onload=x>`
	b.plant("a", "title: '"+hostile+"'\nstatus: todo\ntype: approval\nlabels: ['<xss>']\nacceptance: '"+hostile+"'\n\n**bold** "+hostile,
		"b", "title: '"+hostile+"'\nstatus: todo\nblocked_by: [a]\nwhen: {kind: every, value: 1h, tz: UTC}")
	b.must("taskboard", "comment", "a", "--as", "<xss>", "-m", hostile)
	for _, path := range []string{"/", "/?q=%3Cxss&label=%3Cxss%3E", "/inbox", "/graph", "/graph?task=a", "/schedule", "/runs?agent=%3Cxss", "/tasks/a", "/tasks/b", "/tasks/a/edit"} {
		if page := b.page(200, path, nil, "&lt;xss"); strings.Contains(page, "<xss") {
			t.Errorf("%s has task text as markup:\n%s", path, page)
		}
	}
	b.page(200, "/tasks/a", nil, "<strong>bold</strong>")
	b.page(404, "/tasks/%3Cxss%3E", nil, "&lt;xss&gt;")
}

func TestWebBoundsWhatItShows(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	tasks := []string{"c0", "title: Head\nstatus: todo\nlabels: [first]\nassignee: '@new:bot'"}
	for i := 1; i <= 130; i++ {
		tasks = append(tasks, fmt.Sprint("c", i), fmt.Sprintf("title: Link\nstatus: todo\nblocked_by: [c%d]", i-1),
			fmt.Sprint("f", i), "title: Fan\nstatus: todo\nblocked_by: [c0]")
	}
	b.plant(tasks...)
	for _, c := range []struct {
		path, each string
		want       int
		says       string
	}{
		{"/", `class="card"`, 31, "230 more"},
		{"/?status=blocked&page=3", `class="card"`, 20, "241–260 of 260"},
		{"/?q=hea", `class="card"`, 1, "Head"},
		{"/?label=first&assignee=bot&type=work", `class="card"`, 1, "Head"},
		{"/?assignee=me", `class="card"`, 0, "No task matches"},
		{"/graph?task=c60", `class="node`, 17, "part of the graph"},
		{"/graph", `class="node`, 20, "+119"},
	} {
		if got := strings.Count(b.page(200, c.path, nil, c.says), c.each); got != c.want {
			t.Errorf("%s shows %d, want %d", c.path, got, c.want)
		}
	}

	b.must("taskboard", "update", "f1", "--status", "canceled", "--priority", "5")
	b.with("TASKBOARD_NOW=2100-01-01T00:00:00Z").must("taskboard", "update", "f2", "--status", "canceled")
	if page := b.page(200, "/?status=canceled", nil, "card-f1", "card-f2"); strings.Index(page, "card-f2") > strings.Index(page, "card-f1") {
		t.Error("the task that closed last is not on top")
	}
}

func TestWebStreamsChangesAndStopsWithAStreamOpen(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	w.write("../bin/claude", "#!/bin/sh\necho '{\"type\":\"result\",\"session_id\":\"s\",\"result\":\"Counted.\",\"total_cost_usd\":1.25}'\n")
	w = w.with("PATH=" + w.path("../bin") + ":" + binDir + ":" + os.Getenv("PATH"))
	w.must("taskboard", "agent", "add", "counter", "--preset", "claude")
	b := serveWeb(w)
	events := bufio.NewScanner(b.open("/events", nil).Body)
	b.must("taskboard", "create", "Count", "--id", "count", "--assignee", "@counter")
	for events.Scan() {
		if strings.HasPrefix(events.Text(), "data: ") && strings.Contains(b.page(200, "/tasks/count", nil), "Counted.") {
			break
		}
	}
	b.page(200, "/tasks/count", nil, "Succeeded", "$1.25", "<b>pat</b> create")
	b.page(200, "/runs?days=7", nil, "counter: $1.25</title>", "succeeded: 1</title>")

	_ = b.process.Process.Signal(syscall.SIGTERM)
	if err := b.process.Wait(); err != nil {
		t.Errorf("serve ended with %v", err)
	}
}
