package testscript

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"taskboard/store/task"
)

// request sends a body to a path below /api/v1 with the token. It may be called from any goroutine.
func (b webBoard) request(line, body string) (status int, answer string) {
	verb, path, _ := strings.Cut(line, " ")
	req, err := http.NewRequest(verb, b.origin+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	req.Header.Set("Authorization", "Bearer "+b.token)
	response, err := http.DefaultTransport.RoundTrip(req)
	if err != nil {
		return 0, err.Error()
	}
	defer func() { _ = response.Body.Close() }()
	data, _ := io.ReadAll(response.Body)
	return response.StatusCode, string(data)
}

// replies expects JSON with the status and the text.
func (b webBoard) replies(line, body string, status int, text string) (value any) {
	b.Helper()
	got, answer := b.request(line, body)
	if err := json.Unmarshal([]byte(answer), &value); err != nil || got != status || !strings.Contains(answer, text) {
		b.Errorf("%s %.80s: got %d %.600s, want %d with %s", line, body, got, answer, status, text)
	}
	return value
}

func TestAPIAnswersAsDescribedAndAsCommandsDo(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	w.must("taskboard", "agent", "add", "bot", "--", "echo", "fine")
	b := serveWeb(w)
	_, description := b.request("GET /openapi.json", "")
	var described struct {
		Paths map[string]map[string]struct {
			Responses map[string]struct {
				Content map[string]struct{ Schema *jsonschema.Schema }
			}
		}
		Components struct{ Schemas map[string]*jsonschema.Schema }
	}
	noError(t, json.Unmarshal([]byte(strings.ReplaceAll(description, "#/components/schemas/", "#/$defs/")), &described))
	for _, s := range described.Components.Schemas {
		s.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	for _, c := range []struct{ line, body, text, command string }{
		{"POST /tasks", `{"id":"a","set":{"title":"A <b>","assignee":"@bot","timeout":"5m"},"when":{"kind":"at","value":"2099-01-01T00:00:00","tz":"UTC"}}`, `"timeout":"5m"`, ""},
		{"POST /task-files", `{"id":"b","file":{"text":"LS0tCnRpdGxlOiBCCi0tLQo="},"add":{"blocked_by":["a"]}}`, `"title":"B"`, ""},
		{"POST /tasks", `{"set":{"title":"May I?","type":"approval"}}`, `"in_review"`, ""},
		{"GET /tasks/{id}/why", "", `"id":"a"`, ""},
		{"GET /graph", "", `"from":"a"`, "graph"},
		{"POST /tasks/{id}/run", "", `"agent":"bot"`, ""},
		{"GET /runs/{id}/transcript", "", "fine", ""},
		{"GET /tasks/{id}", "", `"status":"done"`, "show a"},
		{"GET /tasks?status=done&status=todo&limit=1", "", `"total":2`, "list --status done --status todo --limit 1"},
		{"GET /ready", "", `"id":"b"`, "ready"},
		{"GET /inbox", "", "May I?", "inbox"},
		{"GET /runs?since=1d", "", `"task":"a"`, "runs --since 1d"},
		{"GET /log", "", `"commits"`, ""},
		{"GET /digest", "", `"id":"a"`, ""},
		{"GET /tasks/{id}/brief", "", `"brief"`, ""},
		{"GET /me?as=bot", "", `{"name":"bot","person":false}`, ""},
		{"POST /next?as=other", `{"lease":"5m"}`, `"holder":"other"`, ""},
		{"GET /now", "", `"holder":"other"`, ""},
		{"GET /work", "", `"id":"b"`, ""},
		{"GET /scan", "", `"held"`, ""},
		{"POST /scan", "", `"held"`, ""},
		{"POST /pause", `{"agent":"bot"}`, `"paused":true`, ""},
		{"GET /agents", "", `"state":"paused"`, "agent list"},
		{"POST /resume", "", `"paused":false`, ""},
		{"POST /archive", `{"older_than":"30d"}`, `"total":0`, ""},
		{"POST /reconcile", "", `"total":3`, ""},
		{"GET /tools", "", `"total":0`, "tool list"},
		{"DELETE /agents/{name}", "", `"removed":true`, ""},
	} {
		answer := b.replies(strings.NewReplacer("{id}", "a", "{name}", "bot").Replace(c.line), c.body, http.StatusOK, c.text)
		verb, address, _ := strings.Cut(c.line, " ")
		path, _, _ := strings.Cut(address, "?")
		result := described.Paths["/api/v1"+path][strings.ToLower(verb)].Responses["200"].Content["application/json"].Schema
		schema, err := (&jsonschema.Schema{Ref: result.Ref, Defs: described.Components.Schemas}).Resolve(nil)
		if err == nil {
			err = schema.Validate(answer)
		}
		if err != nil {
			t.Errorf("%s does not answer as described: %v", c.line, err)
		}
		if c.command != "" && !reflect.DeepEqual(answer, ask[any](w, strings.Fields(c.command)...)) {
			t.Errorf("%s gives %v, which `%s --json` does not", c.line, answer, c.command)
		}
	}
}

func TestAPIRefusesAndChangesNothing(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	b.replies("POST /tasks", `{"id":"a","set":{"title":"A"}}`, 200, "")
	b.replies("POST /tasks", `{"id":"ask","set":{"title":"May I?","type":"approval"}}`, 200, "")
	b.replies("POST /tasks/a/claim?as=one", "", 200, "")
	tip := b.must("git", "rev-parse", "HEAD")
	for _, c := range []struct {
		line, body string
		status     int
		text       string
	}{
		{"GET /tasks/none", "", 404, `"code":"not_found"`},
		{"GET /nothing", "", 404, "openapi.json"},
		{"POST /agents", `{"name":"x","command":["true"]}`, 405, "takes GET"},
		{"GET /tasks/a/done", "", 405, "takes POST"},
		{"GET /tasks?limit=-1", "", 400, "from 0 to"},
		{"GET /log?limit=9223372036854775807&offset=1", "", 400, "from 0 to"},
		{"GET /tasks?all=perhaps", "", 400, "neither"},
		{"GET /tasks?label=x", "", 400, "labels"},
		{"GET /tasks?text=a&text=b", "", 400, "once"},
		{"GET /digest?since=soon", "", 400, "since"},
		{"GET /events?after=nowhere", "", 400, "no position"},
		{"POST /tasks", `{"title":"A"}`, 400, "go in"},
		{"POST /tasks", `{"set":{"title":"A","priority":1}}`, 400, "JSON string"},
		{"POST /tasks", `{"set":{"title":"A","colour":"red"}}`, 400, "colour"},
		{"POST /tasks", `{"set":{"title":"A"},"add":{"colour":["red"]}}`, 400, "colour"},
		{"POST /tasks", `{"set":{"title":"A"},"when":{"kind":"often","value":"1h","tz":"UTC"}}`, 400, "often"},
		{"POST /tasks", `{"set":{"title":"A"}} {}`, 400, "one JSON object"},
		{"POST /tasks", "{\"set\":{\"title\":\"\xff\"}}", 400, "UTF-8"},
		{"POST /tasks", strings.Repeat(" ", 8<<20+1), 413, "8 MiB"},
		{"POST /archive", "", 400, "older_than"},
		{"POST /tasks/a/comment", "", 400, "`message`"},
		{"POST /tasks/a/done", `{"id":"ask"}`, 400, "no field"},
		{"POST /tasks/a/done?force=true", "", 400, "in the body"},
		{"POST /tasks/a/claim?as=two", "", 409, `"code":"conflict"`},
		{"POST /tasks/ask/approve?as=one", "", 409, "one"},
		{"POST /tasks/ask/approve?as=", "", 400, "one name"},
		{"POST /tasks/ask/approve", `{"if_version":"stale"}`, 409, "conflict"},
	} {
		b.replies(c.line, c.body, c.status, c.text)
	}
	if b.must("git", "rev-parse", "HEAD") != tip {
		t.Error("a refused request has made a commit")
	}

	cookies := b.open("/?arrived=1&token="+b.token, nil, "Authorization", "").Cookies()
	if len(cookies) == 0 {
		t.Fatal("the link sets no cookie")
	}
	cookie := cookies[0].Name + "=" + cookies[0].Value
	for path, want := range map[string]int{"/inbox": 200, "/metrics": 401, "/api/v1/events": 401, "/api/v1/tasks?token=" + b.token: 401} {
		if got := b.open(path, nil, "Authorization", "Bearer wrong", "Cookie", cookie).StatusCode; got != want {
			t.Errorf("%s with only a cookie: status %d, want %d", path, got, want)
		}
	}
}

func TestAPIGivesEachTaskToOneOfManyClients(t *testing.T) {
	t.Parallel()
	const clients = 32
	b := serveWeb(newBoard(t))
	var all sync.WaitGroup
	for i := range clients {
		all.Go(func() {
			b.replies("POST /tasks", `{"set":{"title":"Same title"}}`, 200, `"pending":false`)
			claimed, _ := b.replies(fmt.Sprint("POST /next?as=c", i), "", 200, `"token"`).(map[string]any)
			b.replies(fmt.Sprintf("POST /tasks/%s/done?as=c%d", claimed["id"], i), "", 200, `"pending":false`)
		})
	}
	all.Wait()
	b.replies("GET /tasks?status=done", "", 200, fmt.Sprint(`"total":`, clients))
	b.expectSound()
}

func TestAPIThroughAGeneratedClient(t *testing.T) {
	t.Parallel()
	tools := os.Getenv("TASKBOARD_TEST_OPENAPI")
	node, err := exec.LookPath("node")
	if tools == "" || err != nil {
		lacking(t, "node, and the programs of .ci/openapi.json in the folder that TASKBOARD_TEST_OPENAPI names")
	}
	b := serveWeb(newBoard(t))
	client := newWorld(t)
	_, description := b.request("GET /openapi.json", "")
	script, err := os.ReadFile("testdata/api_client.ts")
	noError(t, err)
	client.write("openapi.json", description)
	client.write("main.ts", string(script))
	client.must(node, filepath.Join(tools, "swagger-typescript-api"), "generate", "--path", "openapi.json", "--output", ".", "--name", "client.ts")
	client.must(node, filepath.Join(tools, "tsc"), "--strict", "--skipLibCheck", "--target", "es2022", "--module", "nodenext", "main.ts")
	got := client.must(node, "main.js", b.origin, b.token)
	if want := "listed 1, held by worker, refused with 409 conflict, in_review, done: Approved.\n\nLooks right"; got != want {
		t.Errorf("the client says %q, want %q", got, want)
	}
}

// readMetrics prints each sample as Prometheus's own Python client reads it.
const readMetrics = `
from prometheus_client.parser import text_string_to_metric_families
for family in text_string_to_metric_families(open("metrics").read()):
    for s in family.samples:
        print(family.type, s.name, *s.labels.values(), float(s.value))
`

func TestMetricsAreReadByPrometheus(t *testing.T) {
	t.Parallel()
	const python = "/usr/bin/python3"
	if exec.Command(python, "-c", "import prometheus_client").Run() != nil {
		lacking(t, "python3-prometheus-client")
	}
	w := newBoard(t)
	w.must("taskboard", "agent", "add", "bot", "--", "true")
	w.must("taskboard", "create", "Ran", "--assignee", "@bot")
	w.must("taskboard", "create", "May I?", "--type", "approval")
	w.must("taskboard", "scan")
	w.must("taskboard", "pause", "bot")
	w.must("taskboard", "create", "Waits")
	reader := newWorld(t)
	reader.write("metrics", serveWeb(w).page(http.StatusOK, "/metrics", nil))
	samples := reader.must(python, "-c", readMetrics) + "\n"
	for _, want := range []string{
		"gauge taskboard_tasks done 1.0", "gauge taskboard_tasks backlog 0.0", "gauge taskboard_tasks in_review 1.0", "gauge taskboard_ready_tasks 1.0",
		"gauge taskboard_pending_changes 0.0", "gauge taskboard_agent_state bot paused 1.0", "gauge taskboard_agent_state bot ready 0.0",
		"gauge taskboard_running bot 0.0", "counter taskboard_runs_total bot succeeded 1.0", "counter taskboard_cost_usd_total bot 0.0",
	} {
		if !strings.Contains(samples, want+"\n") {
			t.Errorf("no sample %q in\n%s", want, samples)
		}
	}
}

func TestAPITakesATaskThroughReview(t *testing.T) {
	t.Parallel()
	b := serveShop(t)
	b.replies("POST /tasks", `{"id":"a","set":{"title":"A","work_in":"shop"}}`, 200, "")
	b.replies("PATCH /tasks/a", `{"set":{"title":"Pie","require_approval":"true"},"add":{"labels":["menu"]}}`, 200, `"labels":["menu"]`)
	b.replies("PATCH /tasks/a", `{"set":{"title":"Late"},"if_version":"stale"}`, 409, "conflict")
	b.replies("PATCH /tasks/a", "", 400, "nothing to change")
	b.replies("POST /tasks/a/claim?as=one", `{"lease":"5m"}`, 200, `"title":"Pie"`)
	lease := *b.show("a").Claim.ExpiresAt
	b.replies("POST /tasks/a/renew?as=two", "", 409, "conflict")
	b.replies("POST /tasks/a/renew?as=one", `{"lease":"2h"}`, 200, `"holder":"one"`)
	if renewed := b.show("a").Claim.ExpiresAt; renewed.Sub(lease) < time.Hour {
		t.Errorf("the lease until %v is renewed until %v", lease, renewed)
	}
	b.replies("POST /tasks/a/release?as=one", "", 200, `"status":"todo"`)

	claimed, _ := b.replies("POST /tasks/a/claim?as=two", "", 200, `"workdir"`).(map[string]any)
	noError(t, os.WriteFile(filepath.Join(fmt.Sprint(claimed["workdir"]), "pie.txt"), []byte("pie 4\n"), 0o644))
	b.replies("GET /tasks/a/diff?stat=true", "", 200, `"state":"draft"`)
	b.replies("POST /tasks/a/done?as=two", "", 200, `"status":"in_review"`)
	b.replies("GET /tasks/a/diff?file=pie.txt", "", 200, "+pie 4")
	b.replies("GET /tasks/a/diff?file=other.txt", "", 404, "has no file")
	b.replies("POST /tasks/a/reject", `{"message":"Too dear"}`, 200, `"status":"todo"`)
	b.replies("GET /tasks/a", "", 200, "Too dear")
	b.replies("POST /tasks/a/cancel", "", 200, `"status":"canceled"`)
	b.replies("POST /tasks/a/reopen", "", 200, `"status":"todo"`)
}

func TestAPIEndsOnlyTheRunThatIsMeant(t *testing.T) {
	t.Parallel()
	b := serveWeb(newBoard(t))
	b.script("slow", "sleep 600")
	naming := func(address string) string {
		return fmt.Sprintf(`{"if_run":%q,"message":"Go left"}`, strings.TrimPrefix(address, "/runs/"))
	}
	first := naming(b.awaitRun("slow", 1, task.Running))
	b.replies("POST /tasks/slow/interrupt", first, 200, "")
	second := naming(b.awaitRun("slow", 2, task.Running))
	b.replies("POST /tasks/slow/interrupt", first, 409, "no longer under way")
	b.replies("POST /tasks/slow/stop", first, 409, "no longer under way")
	if n := b.countComments("slow", "Go left"); n != 1 {
		t.Errorf("the message is there %d times", n)
	}
	b.replies("POST /tasks/slow/stop", second, 200, `"status":"blocked"`)
	b.awaitPage("/now", "No agent is running")
}

func TestAPITellsWhatAFailedSyncDecided(t *testing.T) {
	t.Parallel()
	w, remote := newBoard(t), newWorld(t)
	remote.must("git", "clone", "-q", "--bare", w.dir, "board.git")
	remote.must("git", "clone", "-q", "board.git", "other")
	other := remote.in("other")
	other.write("same.md", "---\nid: theirs\ntitle: Theirs\n---\n")
	other.commit("Add theirs")
	other.must("git", "push", "-q")
	remote.write("board.git/hooks/pre-receive", "#!/bin/sh\nexit 1\n")
	remote.must("chmod", "+x", "board.git/hooks/pre-receive")
	w.write("same.md", "---\nid: ours\ntitle: Ours\n---\n")
	w.commit("Add ours")
	w.must("git", "remote", "add", "origin", remote.path("board.git"))
	serveWeb(w).replies("POST /sync", "", 500, `"},"warnings":["two files were named same.md`)
}
