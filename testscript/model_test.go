package testscript

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"sync"
	"testing"
	"time"
)

// What each answer of the scripted model counts. The cached tokens are part of those that went in.
const (
	answerTokensIn     = 1200
	answerTokensCached = 200
	answerTokensOut    = 100
)

// refusal is a way in which a model's service turns a request down.
type refusal int

const (
	notRefused refusal = iota
	usageLimit         // until turn.resets
	badKey
	overloaded
)

// turn is one answer of the scripted model, in words that fit every program.
// It has at most one tool call, which follows what it says.
type turn struct {
	say string
	// shell is a command to run.
	shell string
	// write is the absolute path of a file to fill with content.
	write, content string
	// board is one of the board's MCP tools, to call with input.
	board string
	input map[string]any
	// after holds the answer back until it is closed, or the program hangs up.
	after chan struct{}
	// refuse answers this and every later request, until the script is replaced.
	refuse refusal
	resets time.Time
}

// model is a scripted model server on loopback. A wire speaks one service's protocol for it.
type model struct {
	testing.TB
	url string

	mu     sync.Mutex
	script []turn
	asked  []string
	serial int
}

// wire answers one request, whose body has been read.
type wire func(m *model, w http.ResponseWriter, r *http.Request, body []byte)

func newModel(t testing.TB, speak wire) *model {
	m := &model{TB: t}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err == nil {
			speak(m, w, r, body)
		}
	}))
	t.Cleanup(func() {
		server.CloseClientConnections()
		server.Close()
	})
	m.url = server.URL
	return m
}

// play replaces the script, and forgets the requests so far.
func (m *model) play(script ...turn) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.script, m.asked = script, nil
}

// requests gives the body of each request that has taken a turn of this script.
func (m *model) requests() []string {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.asked
}

// next takes the turn that answers a request, and waits until it is due. It is false if the
// program hung up first. A wire answers a program's side requests, as for a title, without it.
func (m *model) next(r *http.Request, body []byte) (turn, bool) {
	m.mu.Lock()
	m.asked = append(m.asked, string(body))
	next := turn{say: "The script has ended."}
	if len(m.script) == 0 {
		m.Errorf("request %d is past the end of the script", len(m.asked))
	} else {
		next = m.script[0]
		if next.refuse == notRefused {
			m.script = m.script[1:]
		}
	}
	m.mu.Unlock()
	if next.after != nil {
		select {
		case <-next.after:
		case <-r.Context().Done():
			return next, false
		}
	}
	return next, true
}

// refusing gives the next turn if it is a refusal, which side requests meet too.
func (m *model) refusing() (turn, bool) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if len(m.script) == 0 || m.script[0].refuse == notRefused {
		return turn{}, false
	}
	return m.script[0], true
}

// id makes a name that no other message or tool call has.
func (m *model) id(prefix string) string {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.serial++
	return fmt.Sprintf("%s_%06d", prefix, m.serial)
}

// fields is a JSON object on the wire.
type fields = map[string]any

func encoded(value any) string {
	data, _ := json.Marshal(value)
	return string(data)
}

// sendEvent writes a server-sent event, which is named after its "type" if it has one.
func sendEvent(w http.ResponseWriter, event fields) {
	w.Header().Set("Content-Type", "text/event-stream")
	if name, ok := event["type"]; ok {
		_, _ = fmt.Fprintf(w, "event: %s\n", name)
	}
	_, _ = fmt.Fprintf(w, "data: %s\n\n", encoded(event))
}

func sendJSON(w http.ResponseWriter, status int, value fields) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	_, _ = io.WriteString(w, encoded(value))
}
