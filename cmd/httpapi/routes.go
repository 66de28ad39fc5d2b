package httpapi

import (
	"context"
	"net/http"
	"reflect"
	"strings"

	"taskboard/cmd/api"
)

// route gives one method of api.Board an address. Serving it and describing it both follow from its types.
type route struct {
	// verb and path are those of HTTP. A wildcard of the path is the input's field of that name.
	verb, path string
	// method is the name of the method of api.Board.
	method, summary string
	in, out         reflect.Type
	// call takes a pointer to an `in`.
	call func(*api.Board, context.Context, any) (any, error)
	// waits says that it may wait for agents or the network, and so ends when the server does.
	waits bool
}

func to[In, Out any](pattern, method string, call func(*api.Board, context.Context, In) (Out, error), summary string) route {
	verb, path, _ := strings.Cut(pattern, " ")
	return route{
		verb: verb, path: path, method: method, summary: summary, in: reflect.TypeFor[In](), out: reflect.TypeFor[Out](),
		call: func(b *api.Board, ctx context.Context, in any) (any, error) { return call(b, ctx, *in.(*In)) },
	}
}

func waiting(r route) route {
	r.waits = true
	return r
}

// hasBody reports whether the input comes as JSON, and not as parameters.
func (r route) hasBody() bool { return r.verb == http.MethodPost || r.verb == http.MethodPatch }

func (r route) inPath(f field) bool { return strings.Contains(r.path, "{"+f.name+"}") }

// needs reports whether the body must have a field. A new task gets an id if it has none.
func (r route) needs(f field) bool { return !f.optional && !r.inPath(f) && f.name != "id" }

func routes() []route {
	type board = api.Board
	return []route{
		to("GET /tasks", "List", (*board).List, "List or search tasks"),
		to("POST /tasks", "Create", (*board).Create, "Add a task"),
		to("POST /task-files", "CreateFile", (*board).CreateFile, "Add a task from the text of a task file"),
		to("GET /tasks/{id}", "Show", (*board).Show, "Read a task with its comments and children"),
		to("PATCH /tasks/{id}", "Update", (*board).Update, "Change a task's definition or status"),
		to("GET /tasks/{id}/why", "Why", (*board).Why, "Say why a task is not running"),
		to("GET /tasks/{id}/brief", "Brief", brief, "Read what a task's holder is told"),
		to("GET /tasks/{id}/diff", "Diff", (*board).Diff, "Read a task's change to its repository"),
		to("POST /tasks/{id}/claim", "Claim", (*board).Claim, "Take a task"),
		to("POST /tasks/{id}/renew", "Renew", (*board).Renew, "Extend a claim"),
		to("POST /tasks/{id}/release", "Release", (*board).Release, "Give up a claim"),
		to("POST /tasks/{id}/comment", "Comment", (*board).Comment, "Add a comment"),
		to("POST /tasks/{id}/done", "Done", (*board).Done, "Finish a task, or answer a question"),
		to("POST /tasks/{id}/approve", "Approve", (*board).Approve, "Accept reviewed work, or grant a request"),
		to("POST /tasks/{id}/reject", "Reject", (*board).Reject, "Send reviewed work back, or refuse a request"),
		to("POST /tasks/{id}/reopen", "Reopen", (*board).Reopen, "Start a new round"),
		to("POST /tasks/{id}/cancel", "Cancel", (*board).Cancel, "Close a task undone"),
		to("POST /tasks/{id}/stop", "Stop", (*board).Stop, "End a task's run"),
		to("POST /tasks/{id}/interrupt", "Interrupt", (*board).Interrupt, "End a task's run, and have the next go on with a message"),
		waiting(to("POST /tasks/{id}/run", "Run", (*board).Run, "Start a task now, and wait for it")),
		to("POST /next", "ClaimNext", (*board).ClaimNext, "Take the best ready task"),

		to("GET /ready", "Ready", (*board).Ready, "List what can be claimed now"),
		to("GET /inbox", "Inbox", (*board).Inbox, "List what needs a person"),
		to("GET /work", "Work", (*board).Work, "List what is under way, and what the caller would claim next"),
		to("GET /graph", "Graph", (*board).Graph, "Say which tasks wait for which"),
		to("GET /log", "Log", (*board).Log, "Say who changed what"),
		to("GET /digest", "Digest", (*board).Digest, "Sum up recent work"),
		to("GET /now", "Now", (*board).Now, "Say who runs what, who is held back and what waits to land"),
		to("GET /me", "Me", me, "Say who the caller is"),

		to("GET /runs", "Runs", (*board).Runs, "List receipts, and add up their cost"),
		to("GET /runs/{id}/transcript", "Transcript", (*board).Transcript, "Read a run's events from a position"),
		to("GET /scan", "Plan", (*board).Plan, "Say what a scan would start"),
		waiting(to("POST /scan", "Scan", (*board).Scan, "Run what is due, and wait for it")),
		waiting(to("POST /pause", "Pause", (*board).Pause, "Start no new runs")),
		to("POST /resume", "Resume", (*board).Resume, "End a pause or a rest"),

		to("POST /archive", "Archive", (*board).Archive, "Move closed tasks to the archive"),
		to("POST /reconcile", "Reconcile", (*board).Reconcile, "Bring database and files in line"),
		waiting(to("POST /sync", "Sync", (*board).Sync, "Fetch, merge and push the board")),

		to("GET /agents", "Agents", (*board).Agents, "List this clone's agents"),
		to("DELETE /agents/{name}", "RemoveAgent", (*board).RemoveAgent, "Remove an agent"),
		to("POST /agents/{name}/reset", "ResetAgent", (*board).ResetAgent, "Have an agent start a new conversation"),
		waiting(to("POST /agents/{name}/test", "TestAgent", (*board).TestAgent, "Try an agent on a scratch board")),
		to("GET /tools", "Tools", (*board).Tools, "List this clone's tools"),
		to("DELETE /tools/{name}", "RemoveTool", (*board).RemoveTool, "Remove a tool"),
		to("GET /repos", "Repos", (*board).Repos, "List this clone's code repositories"),
		to("DELETE /repos/{name}", "RemoveRepo", (*board).RemoveRepo, "Forget a code repository"),
		to("GET /triggers", "Triggers", (*board).Triggers, "List this clone's triggers"),
		to("DELETE /triggers/{name}", "RemoveTrigger", (*board).RemoveTrigger, "Remove a trigger"),
		to("GET /notify", "Notifier", (*board).Notifier, "Read the notify command"),
		waiting(to("POST /notify/test", "TestNotifier", (*board).TestNotifier, "Send a test message")),
		to("DELETE /notify", "RemoveNotifier", (*board).RemoveNotifier, "Remove the notify command"),
	}
}

type briefing struct {
	Brief string `json:"brief"`
}

func brief(b *api.Board, ctx context.Context, r api.Ref) (briefing, error) {
	text, err := b.Brief(ctx, r)
	return briefing{text}, err
}

type identity struct {
	Name   string `json:"name"`
	Person bool   `json:"person"`
}

func me(b *api.Board, ctx context.Context, _ struct{}) (identity, error) {
	actor, err := b.Me(ctx)
	return identity{actor.Name, actor.Person}, err
}
