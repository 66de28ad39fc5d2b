package mcp

import (
	"cmp"
	"slices"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"taskboard/store/taskfile"
)

// tool is one of the seven. Their definitions are in every prompt of every
// client, and a test keeps them under 6 KB together.
type tool struct {
	name, about string
	params      []param
	reads       bool
	run         func(call) (object, error)
}

func (t tool) definition() *sdk.Tool {
	d := &sdk.Tool{Name: t.name, Description: t.about, InputSchema: schema(t.params)}
	if t.reads {
		d.Annotations = &sdk.ToolAnnotations{ReadOnlyHint: true, IdempotentHint: true}
	}
	return d
}

// keys are the arguments that each set one key, but for title and when.
func keys() []param {
	kinds := map[taskfile.Shape]kind{taskfile.Number: number, taskfile.Switch: flag, taskfile.List: list}
	var params []param
	for _, f := range taskfile.Fields() {
		if f.Key != "title" && f.Shape != taskfile.Schedule && !f.NoArgument {
			params = append(params, param{name: string(f.Key), kind: cmp.Or(kinds[f.Shape], text), about: f.About})
		}
	}
	return params
}

func tools() []tool {
	id := param{name: "id", kind: text, required: true}
	token := param{name: "token", kind: text, about: "From task_claim"}
	when := param{name: "when", kind: group, fields: []param{
		{name: "kind", kind: text, about: "at, every or cron"},
		{name: "value", kind: text, about: "2027-01-05T09:00, 30m or 0 7 * * 1-5"},
		{name: "tz", kind: text, about: "IANA zone"},
	}}
	undescribed := keys()
	for i := range undescribed {
		undescribed[i].about = ""
	}
	return []tool{{
		name: "task_create", run: create,
		about: "Add a task, due now unless it has `when`. To delegate: give it an assignee, add it to your task's blockers, " +
			"and stop; if you used task_claim, also set yours to todo. It comes back with the result. To ask a person: type human_input, or approval with `then`.",
		params: slices.Concat([]param{{name: "title", kind: text}, when}, keys(), []param{
			{name: "status", kind: text, about: "todo (default) or backlog"}, {name: "id", kind: text, about: "Default: random"},
			{name: "file", kind: text, about: "Or a whole task file, such as a plan: ---\ntitle: T\ntype: plan\nsteps: [A, {title: B, parallel: true}]\n---"},
			{name: "from", kind: text, about: "Id of a task to copy"}, {name: "key", kind: text, about: "One task per key"},
		}),
	}, {
		name: "task_list", run: listTasks, reads: true,
		about: "List or search open tasks, highest priority first. Gives one page and the total.",
		params: []param{
			{name: "text", kind: text, about: "Words to search for"},
			{name: "ready", kind: flag, about: "Claimable now"},
			{name: "mine", kind: flag, about: "Assigned to or held by me"},
			{name: "status", kind: list}, {name: "assignee", kind: text}, {name: "labels", kind: list}, {name: "type", kind: text},
			{name: "all", kind: flag, about: "Also closed"},
			{name: "limit", kind: number, about: "Default 20, at most 100"}, {name: "offset", kind: number},
		},
	}, {
		name: "task_show", run: show, reads: true,
		about: "Show a task with its body, comments and what it waits for. `cut` names the fields that were too long to fit.",
		params: []param{id,
			{name: "part", kind: text, about: "Read this one field whole, in pages"}, {name: "offset", kind: number},
		},
	}, {
		name: "task_update", run: update,
		about: `Change a task. Keys are as in task_create; "", [] or {} clears one. ` +
			"Status todo gives up your claim. Status blocked, with the reason as message, asks a person for help.",
		params: slices.Concat([]param{id, {name: "title", kind: text}, when}, undescribed, []param{
			{name: "status", kind: text, about: "backlog, todo, blocked, done or canceled"}, {name: "message", kind: text}, token,
			{name: "add_blocked_by", kind: list}, {name: "remove_blocked_by", kind: list},
			{name: "add_labels", kind: list}, {name: "remove_labels", kind: list},
		}),
	}, {
		name: "task_comment", run: comment,
		about: "Add a comment. It renews your claim, and wakes nobody unless it reopens.",
		params: []param{id, {name: "message", kind: text, required: true},
			{name: "reopen", kind: flag, about: "Send the task back to its assignee for another round"},
		},
	}, {
		name: "task_claim", run: claim,
		about: "Take a task before you work on it, and get its brief. With no id: the best ready task that is yours or unassigned.",
		params: []param{{name: "id", kind: text}, {name: "labels", kind: list, about: "With no id: only a task with these"},
			{name: "lease", kind: text, about: "How long the claim lasts in silence; default 2h"},
		},
	}, {
		name: "task_done", run: done,
		about:  "Finish a task. The result is given to the tasks that waited for it.",
		params: []param{id, {name: "message", kind: text, about: "The result"}, token},
	}}
}
