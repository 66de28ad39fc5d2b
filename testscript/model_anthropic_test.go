package testscript

import (
	"encoding/json"
	"net/http"
	"strconv"
	"time"
)

// anthropicWire speaks the Messages API. call puts a turn's tool call in one program's words, or gives no name.
func anthropicWire(call func(turn) (name string, input fields)) wire {
	return func(m *model, w http.ResponseWriter, r *http.Request, body []byte) {
		var request struct {
			Model string
			Tools []struct{}
		}
		if r.URL.Path != "/v1/messages" || json.Unmarshal(body, &request) != nil {
			http.NotFound(w, r)
			return
		}
		next, refusing := m.refusing()
		if len(request.Tools) > 0 {
			var due bool
			next, due = m.next(r, body)
			if !due {
				return
			}
		} else if !refusing {
			next = turn{say: "A title"}
		}
		if next.refuse != notRefused {
			anthropicRefusal(w, next)
			return
		}

		sendEvent(w, fields{"type": "message_start", "message": fields{
			"id": m.id("msg"), "type": "message", "role": "assistant", "model": request.Model, "content": []fields{},
			"usage": fields{"input_tokens": answerTokensIn - answerTokensCached, "cache_read_input_tokens": answerTokensCached, "output_tokens": 1},
		}})
		index, stop := 0, "end_turn"
		block := func(start, delta fields) {
			sendEvent(w, fields{"type": "content_block_start", "index": index, "content_block": start})
			sendEvent(w, fields{"type": "content_block_delta", "index": index, "delta": delta})
			sendEvent(w, fields{"type": "content_block_stop", "index": index})
			index++
		}
		if next.say != "" {
			block(fields{"type": "text", "text": ""}, fields{"type": "text_delta", "text": next.say})
		}
		name, input := call(next)
		if name != "" {
			stop = "tool_use"
			block(fields{"type": "tool_use", "id": m.id("toolu"), "name": name, "input": fields{}}, fields{"type": "input_json_delta", "partial_json": encoded(input)})
		}
		sendEvent(w, fields{"type": "message_delta", "delta": fields{"stop_reason": stop}, "usage": fields{"output_tokens": answerTokensOut}})
		sendEvent(w, fields{"type": "message_stop"})
	}
}

func anthropicRefusal(w http.ResponseWriter, t turn) {
	status, kind, message := 529, "overloaded_error", "Overloaded"
	switch t.refuse {
	case badKey:
		status, kind, message = http.StatusUnauthorized, "authentication_error", "invalid x-api-key"
	case usageLimit:
		status, kind, message = http.StatusTooManyRequests, "rate_limit_error", "This request would exceed your account's rate limit. Please try again later."
		w.Header().Set("Retry-After", strconv.Itoa(int(time.Until(t.resets).Seconds())))
		w.Header().Set("Anthropic-Ratelimit-Unified-Status", "rejected")
		w.Header().Set("Anthropic-Ratelimit-Unified-Reset", strconv.FormatInt(t.resets.Unix(), 10))
		w.Header().Set("Anthropic-Ratelimit-Unified-Representative-Claim", "five_hour")
	}
	sendJSON(w, status, fields{"type": "error", "error": fields{"type": kind, "message": message}})
}
