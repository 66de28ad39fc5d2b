package testscript

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type mcpArgs = map[string]any

// mcpClient is the SDK's client, connected to the built binary.
type mcpClient struct {
	world
	session *mcp.ClientSession
}

func connectMCP(w world, client string, flags ...string) mcpClient {
	w.Helper()
	transport := &mcp.CommandTransport{Command: w.command(append([]string{"taskboard", "mcp"}, flags...)...)}
	session, err := mcp.NewClient(&mcp.Implementation{Name: client, Version: "1"}, nil).Connect(w.Context(), transport, nil)
	noError(w, err)
	w.Cleanup(func() {
		if err := session.Close(); err != nil {
			w.Errorf("the server did not end well: %v", err)
		}
	})
	return mcpClient{w, session}
}

func (c mcpClient) call(tool string, args mcpArgs, fails bool) jsonText {
	c.Helper()
	result, err := c.session.CallTool(c.Context(), &mcp.CallToolParams{Name: tool, Arguments: args})
	if err != nil {
		c.Fatalf("%s: %v", tool, err)
	}
	raw := result.Content[0].(*mcp.TextContent).Text
	if result.IsError != fails || len(raw) > 20_000 {
		c.Fatalf("%s gave isError=%v and %d bytes: %.500s", tool, result.IsError, len(raw), raw)
	}
	return jsonText{c, raw}
}

func (c mcpClient) ok(tool string, args mcpArgs) jsonText {
	c.Helper()
	return c.call(tool, args, false)
}

func (c mcpClient) refused(tool string, args mcpArgs, code, words string) {
	c.Helper()
	c.call(tool, args, true).is("error.code", code).has("error.message", words)
}

func TestMCPOutlivesAPurgeOfHistory(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	c := connectMCP(w, "editor")
	c.ok("task_create", mcpArgs{"id": "kept", "title": "Kept"})
	c.ok("task_create", mcpArgs{"id": "secret", "title": "Secret"})
	w.must("sh", "-ec", "git reset -q --hard HEAD~1; git reflog expire --expire=now --all; git gc -q --prune=now")
	c.ok("task_list", nil).is("tasks.*.id", "kept")
	c.ok("task_done", mcpArgs{"id": "kept"}).is("status", "done")
	w.expectSound()
}

func TestMCPWork(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	c := connectMCP(w, "Some Editor")
	c.ok("task_create", mcpArgs{"id": "a", "title": "Fetch", "body": "From the source.", "priority": 5, "labels": "data"}).is("labels.*", "data")
	c.ok("task_create", mcpArgs{"id": "b", "Title": "Sum up", "blockedBy": "a", "assignee": "Some-Editor-tasks", "when": nil}).is("status", "blocked")
	c.ok("task_list", mcpArgs{"ready": true}).is("tasks.*.id", "a").is("total", "1")
	c.ok("task_list", mcpArgs{"mine": true}).is("tasks.*.id", "b")
	c.ok("task_list", mcpArgs{"text": "source", "status": "todo"}).is("tasks.*.id", "a")
	c.ok("task_list", mcpArgs{"limit": 1}).is("total", "2").is("next_offset", "1")
	c.ok("task_list", mcpArgs{"limit": 1, "offset": 1}).is("tasks.*.id", "b").is("next_offset", "")
	c.ok("task_show", mcpArgs{"id": "b"}).is("waiting", "it has an open blocker; see blocked_by")
	c.refused("task_claim", mcpArgs{"id": "b"}, "conflict", "task_show says more. That will pass")

	claimed := c.ok("task_claim", nil).is("id", "a").is("claim.holder", "Some-Editor-tasks").has("brief", "From the source.")
	if primer := w.must("taskboard", "prime"); !strings.Contains(primer, "- a Fetch (as Some-Editor-tasks)") {
		t.Errorf("prime does not know the client's claim:\n%s", primer)
	}
	c.refused("task_claim", mcpArgs{"id": "a"}, "conflict", "You hold it already: task_show")
	other := connectMCP(w, "Some Editor", "--as", "rival")
	other.refused("task_claim", mcpArgs{"id": "a"}, "conflict", "Some-Editor-tasks")
	other.refused("task_claim", nil, "not_found", "task_list")
	other.refused("task_update", mcpArgs{"id": "a", "status": "todo"}, "conflict", "not yours")
	c.refused("task_done", mcpArgs{"id": "a", "token": "k-wrong"}, "conflict", "not the token of the present claim")
	c.ok("task_done", mcpArgs{"id": "a", "message": "42 rows", "token": claimed.at("claim.token")}).is("status", "done")
	if got := w.must("git", "log", "-1", "--format=%an: %s"); got != "Some-Editor-tasks: done a: Fetch" {
		t.Errorf("the commit is %q", got)
	}

	c.ok("task_claim", mcpArgs{"id": "b", "lease": "10m"}).has("brief", "42 rows")
	c.ok("task_update", mcpArgs{"id": "b", "status": "todo", "message": "Out of time"}).is("claim", "null")
	other.ok("task_claim", mcpArgs{"id": "b"})
	other.refused("task_update", mcpArgs{"id": "b", "status": "blocked"}, "invalid", "give it as `message`")
	other.ok("task_update", mcpArgs{"id": "b", "status": "blocked", "message": "No key"}).is("blocked_reason", "No key")
	c.ok("task_comment", mcpArgs{"id": "b", "message": "Here it is", "reopen": true}).is("status", "todo")
	c.ok("task_show", mcpArgs{"id": "b"}).is("comments.*.text", "Out of time No key Here it is")

	c.ok("task_update", mcpArgs{"id": "b", "remove_blocked_by": "a", "add_labels": []string{"x", "y"}}).is("blocked_by", "[]")
	c.ok("task_update", mcpArgs{"id": "b", "add_blocked_by": []string{"a"}, "remove_labels": "x"}).is("blocked_by.*", "a").is("labels.*", "y")
	c.ok("task_update", mcpArgs{"id": "b", "when": mcpArgs{"kind": "cron", "value": "0 7 * * 1-5", "tz": "Europe/Berlin"}, "catch_up": false}).
		is("when.value", "0 7 * * 1-5").is("catchUp", "false").has("warnings.*", "no scanner")
	c.refused("task_claim", mcpArgs{"id": "b"}, "conflict", "a person's `taskboard run b` starts it now. That will pass")
	c.ok("task_update", mcpArgs{"id": "b", "when": mcpArgs{}, "labels": []string{}, "assignee": ""}).is("when", "null").is("labels", "[]").is("assignee", "")
}

func TestMCPDelegationFromAPulledClaim(t *testing.T) {
	t.Parallel()
	c := connectMCP(newBoard(t), "client")
	c.ok("task_create", mcpArgs{"id": "job", "title": "Job"})
	c.ok("task_claim", nil)
	c.ok("task_create", mcpArgs{"id": "part", "title": "Part", "assignee": "@helper"})
	c.ok("task_update", mcpArgs{"id": "job", "add_blocked_by": "part", "status": "todo"}).is("status", "blocked").is("claim", "null")
	c.must("taskboard", "done", "part", "--as", "helper", "-m", "42 rows")
	c.ok("task_claim", nil).is("id", "job").has("brief", "42 rows")
}

func TestMCPRefusals(t *testing.T) {
	t.Parallel()
	w := newWorld(t)
	// Git's user is a person everywhere else.
	c := connectMCP(w, "client", "--as", "pat")
	c.refused("task_list", nil, "invalid", "taskboard init")
	w.must("taskboard", "init", "tasks")
	c.ok("task_create", mcpArgs{"id": "ask", "title": "Buy", "type": "approval", "then": "@pat"}).is("status", "in_review")
	c.ok("task_create", mcpArgs{"id": "work", "title": "Draft", "require_approval": true})

	before := w.in("tasks").must("git", "rev-parse", "HEAD")
	c.refused("task_update", mcpArgs{"id": "ask", "status": "done"}, "conflict", "only a person")
	c.refused("task_done", mcpArgs{"id": "ask"}, "conflict", "person")
	c.refused("task_update", mcpArgs{"id": "work", "require_approval": false}, "conflict", "ask a person. Trying again will not help")
	for words, args := range map[string]mcpArgs{
		"did you mean `blocked_by`":     {"title": "T", "dependsOn": "work"},
		"are the same argument":         {"title": "T", "blockedBy": "work", "blocked_by": "ask"},
		"did you mean `body`":           {"title": "T", "description": "x"},
		"did you mean `when`":           {"title": "T", "cron": "* * * * *"},
		"did you mean `tz`":             {"title": "T", "when": mcpArgs{"timezone": "UTC"}},
		"set when.tz":                   {"title": "T", "when": mcpArgs{"kind": "every", "value": "1h"}},
		"weekly":                        {"title": "T", "when": mcpArgs{"kind": "weekly", "value": "1", "tz": "UTC"}},
		"an object with kind, value":    {"title": "T", "when": "daily"},
		"needs the argument `title`":    {"body": "x"},
		"`priority` must be a whole":    {"title": "T", "priority": "high"},
		"from 1 (low) to 5":             {"title": "T", "priority": 9},
		"`title` must be a string":      {"title": []string{"T"}},
		"`require_approval` must be tr": {"title": "T", "require_approval": "maybe"},
		"unknown blocker":               {"title": "T", "blocked_by": "nothing"},
	} {
		c.refused("task_create", args, "invalid", words)
	}
	c.refused("task_update", mcpArgs{"id": "work"}, "invalid", "nothing to change")
	c.refused("task_comment", mcpArgs{"id": "work", "text": "x"}, "invalid", "did you mean `message`")
	c.refused("task_show", mcpArgs{"id": "nothing"}, "not_found", "task_list")
	c.refused("task_list", mcpArgs{"offset": -1}, "invalid", "not negative")
	if after := w.in("tasks").must("git", "rev-parse", "HEAD"); after != before {
		t.Error("a refused call made a commit")
	}
}

func TestMCPResultsAreBounded(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	for i := range 120 {
		w.write(fmt.Sprintf("%d.md", i), fmt.Sprintf("---\nid: t-%d\nstatus: todo\ntitle: %s\n---\n", i, strings.Repeat("長", 400)))
	}
	w.commit("Many")
	c := connectMCP(w, "client")
	var ids []string
	for offset := "0"; offset != ""; {
		page := c.ok("task_list", mcpArgs{"limit": 1000, "offset": offset}).is("total", "120").has("tasks.0.cut.title", "part=title")
		ids, offset = append(ids, strings.Fields(page.at("tasks.*.id"))...), page.at("next_offset")
	}
	slices.Sort(ids)
	if len(ids) != 120 || len(slices.Compact(ids)) != 120 {
		t.Errorf("the pages hold %q", ids)
	}

	body := strings.Repeat("é\"\\ 語\n", 10_000) + "The end."
	c.ok("task_create", mcpArgs{"id": "big", "title": "Big", "body": body, "acceptance": strings.Repeat("a", 30_000)}).has("cut.acceptance", "part=acceptance")
	for i := range 4 {
		c.ok("task_comment", mcpArgs{"id": "big", "message": strconv.Itoa(i) + strings.Repeat(" word", 6000)})
	}
	c.ok("task_show", mcpArgs{"id": "big"}).has("cut.body", "part=body").has("cut.comments", "part=comments").has("comments.-1.text", "3 word").is("title", "Big")
	c.ok("task_claim", mcpArgs{"id": "big"}).has("cut.brief", "part=brief").has("brief", "Task big").has("claim.token", "k-")
	whole := func(part string) (text string) {
		for offset := "0"; offset != ""; {
			page := c.ok("task_show", mcpArgs{"id": "big", "part": part, "offset": offset})
			text, offset = text+page.at("text"), page.at("next_offset")
		}
		return text
	}
	if whole("body") != body {
		t.Error("the pages do not add up to the body")
	}
	jsonText{t, whole("comments")}.is("*.author", strings.TrimSpace(strings.Repeat("client-tasks ", 4)))
	if !strings.Contains(whole("brief"), "The end.") {
		t.Error("the pages of the brief lack the end of the body")
	}
}

// mcpMessages is a whole conversation, for a client that waits for no answer.
func mcpMessages(calls ...string) string {
	text := `{"jsonrpc":"2.0","id":0,"method":"initialize","params":{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"pipe","version":"1"}}}
{"jsonrpc":"2.0","method":"notifications/initialized"}
`
	for i, call := range calls {
		text += fmt.Sprintf(`{"jsonrpc":"2.0","id":%d,%s}`+"\n", i+1, call)
	}
	return text
}

func TestMCPOnTheWire(t *testing.T) {
	t.Parallel()
	cmd := newBoard(t).command("taskboard", "mcp", "--json")
	cmd.Stdin = strings.NewReader(mcpMessages(`"method":"tools/list"`,
		`"method":"tools/call","params":{"name":"task_create","arguments":{"id":"a","title":"A"}}`,
		`"method":"no/such/method"`,
		`"method":"tools/call","params":{"name":"task_claim"}`))
	out, err := cmd.Output()
	lines := strings.Split(strings.TrimSpace(string(out)), "\n")
	if err != nil || len(lines) != 5 {
		t.Fatalf("%v, with stdout\n%s", err, out)
	}
	for i, line := range lines {
		jsonText{t, line}.is("jsonrpc", "2.0").is("id", strconv.Itoa(i))
	}
	jsonText{t, lines[1]}.is("result.tools.*.name", "task_claim task_comment task_create task_done task_list task_show task_update")
	jsonText{t, lines[4]}.has("result.content.0.text", `"holder":"pipe-tasks"`)
	t.Logf("the definitions take %d bytes", len(lines[1]))
	if len(lines[1]) >= 6000 {
		t.Error("that is over 6 KB")
	}
}
