package testscript

import (
	"fmt"
	"net/http"
	"strings"
	"time"
)

// geminiWire speaks the Gemini API, with the tools of Gemini CLI. What the model says comes in two pieces.
func geminiWire(m *model, w http.ResponseWriter, r *http.Request, body []byte) {
	if !strings.HasSuffix(r.URL.Path, ":streamGenerateContent") {
		http.NotFound(w, r)
		return
	}
	next, due := m.next(r, body)
	if !due {
		return
	}
	if next.refuse != notRefused {
		geminiRefusal(w, next)
		return
	}
	content := func(parts ...fields) fields { return fields{"role": "model", "parts": parts} }
	var last []fields
	call := func(name string, args fields) {
		last = append(last, fields{"functionCall": fields{"name": name, "args": args}})
	}
	if next.say != "" {
		half := len(next.say) / 2
		sendEvent(w, fields{"candidates": []fields{{"content": content(fields{"text": next.say[:half]})}}})
		last = append(last, fields{"text": next.say[half:]})
	}
	switch {
	case next.shell != "":
		call("run_shell_command", fields{"command": next.shell})
	case next.write != "":
		call("write_file", fields{"file_path": next.write, "content": next.content})
	case next.board != "":
		call("mcp_taskboard_"+next.board, next.input)
	}
	sendEvent(w, fields{
		"candidates": []fields{{"content": content(last...), "finishReason": "STOP"}},
		"usageMetadata": fields{
			"promptTokenCount": answerTokensIn, "cachedContentTokenCount": answerTokensCached,
			"candidatesTokenCount": answerTokensOut - answerTokensThought, "thoughtsTokenCount": answerTokensThought,
			"totalTokenCount": answerTokensIn + answerTokensOut,
		},
	})
}

func geminiRefusal(w http.ResponseWriter, t turn) {
	const detail = "type.googleapis.com/google.rpc."
	status, refusal := http.StatusServiceUnavailable, fields{"status": "UNAVAILABLE", "message": "The model is overloaded. Please try again later."}
	switch t.refuse {
	case badKey:
		status, refusal = http.StatusBadRequest, fields{
			"status": "INVALID_ARGUMENT", "message": "API key not valid. Please pass a valid API key.",
			"details": []fields{{"@type": detail + "ErrorInfo", "reason": "API_KEY_INVALID"}},
		}
	case usageLimit:
		status, refusal = http.StatusTooManyRequests, fields{
			"status": "RESOURCE_EXHAUSTED", "message": "You exceeded your current quota.",
			"details": []fields{{"@type": detail + "RetryInfo", "retryDelay": fmt.Sprintf("%.0fs", time.Until(t.resets).Seconds())}},
		}
	}
	refusal["code"] = status
	sendJSON(w, status, fields{"error": refusal})
}
