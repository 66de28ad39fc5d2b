package testscript

import (
	"fmt"
	"net/http"
	"strings"
)

// answerTokensThought is the part of answerTokensOut that is spent on thinking.
const answerTokensThought = 30

// responsesWire speaks OpenAI's Responses API, with the tools of Codex.
func responsesWire(m *model, w http.ResponseWriter, r *http.Request, body []byte) {
	if r.Method != http.MethodPost || r.URL.Path != "/v1/responses" {
		http.NotFound(w, r)
		return
	}
	next, due := m.next(r, body)
	if !due {
		return
	}
	if next.refuse != notRefused {
		responsesRefusal(w, next)
		return
	}
	id := m.id("resp")
	sendEvent(w, fields{"type": "response.created", "response": fields{"id": id}})
	item := func(item fields) { sendEvent(w, fields{"type": "response.output_item.done", "item": item}) }
	shell := func(command string) {
		item(fields{"type": "function_call", "call_id": m.id("call"), "name": "exec_command", "arguments": encoded(fields{"cmd": command})})
	}
	if next.say != "" {
		item(fields{"type": "message", "id": m.id("msg"), "role": "assistant", "content": []fields{{"type": "output_text", "text": next.say}}})
	}
	switch {
	case next.shell != "":
		shell(next.shell)
	case next.write != "":
		added := strings.ReplaceAll(strings.TrimSuffix(next.content, "\n"), "\n", "\n+")
		shell(fmt.Sprintf("apply_patch <<'END'\n*** Begin Patch\n*** Add File: %s\n+%s\n*** End Patch\nEND", next.write, added))
	case next.board != "":
		script := fmt.Sprintf("text(await tools.mcp__taskboard__%s(%s))", next.board, encoded(next.input))
		item(fields{"type": "custom_tool_call", "call_id": m.id("call"), "name": "exec", "input": script})
	}
	sendEvent(w, fields{"type": "response.completed", "response": fields{"id": id, "usage": fields{
		"input_tokens": answerTokensIn, "input_tokens_details": fields{"cached_tokens": answerTokensCached},
		"output_tokens": answerTokensOut, "output_tokens_details": fields{"reasoning_tokens": answerTokensThought},
		"total_tokens": answerTokensIn + answerTokensOut,
	}}})
}

func responsesRefusal(w http.ResponseWriter, t turn) {
	status, refusal := http.StatusServiceUnavailable, fields{"code": "server_is_overloaded", "message": "Overloaded"}
	switch t.refuse {
	case badKey:
		status, refusal = http.StatusUnauthorized, fields{"code": "invalid_api_key", "message": "Incorrect API key provided."}
	case usageLimit:
		status, refusal = http.StatusTooManyRequests, fields{"type": "usage_limit_reached", "message": "The usage limit has been reached", "resets_at": t.resets.Unix()}
	}
	sendJSON(w, status, fields{"error": refusal})
}
