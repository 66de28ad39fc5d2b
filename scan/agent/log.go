package agent

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"sync"

	"taskboard/store/task"
)

// Each stream has its own share of a log, so that a flood on one hides nothing of the other.
const (
	maxLoggedStdout = 8 << 20
	maxLoggedStderr = 1 << 20
)

// runLog is a run's prompt and output as they come, each stretch under a
// heading. It ignores every error: the work matters more than its log.
type runLog struct {
	mu      sync.Mutex
	to      io.Writer
	close   func()
	heading string
	midLine bool
}

func openLog(path, prompt string) *runLog {
	_ = os.MkdirAll(filepath.Dir(path), 0o777)
	_ = os.WriteFile(path, nil, 0o600)
	log := appendLog(path)
	log.write("prompt", []byte(prompt))
	return log
}

// appendLog goes on with a log, if there is one at path.
func appendLog(path string) *runLog {
	log := &runLog{to: io.Discard, close: func() {}}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND, 0)
	if err != nil {
		return log
	}
	log.to = file
	log.close = func() {
		if log.midLine {
			_, _ = file.WriteString("\n")
		}
		_ = file.Close()
	}
	return log
}

// LogEnd ends a run's log with its outcome, which is known only after its check.
func LogEnd(path string, run task.Run) {
	log := appendLog(path)
	defer log.close()
	if run.Detail == "" {
		log.note(string(run.Outcome))
		return
	}
	log.note(string(run.Outcome) + ": " + run.Detail)
}

func (l *runLog) stdout() io.Writer {
	return &logStream{log: l, name: "stdout", limit: maxLoggedStdout}
}
func (l *runLog) stderr() io.Writer {
	return &logStream{log: l, name: "stderr", limit: maxLoggedStderr}
}
func (l *runLog) note(text string) { l.write(text, nil) }

// write returns how much it added to the file.
func (l *runLog) write(heading string, p []byte) int {
	l.mu.Lock()
	defer l.mu.Unlock()
	var out []byte
	if heading != l.heading {
		if l.midLine {
			out = append(out, '\n')
		}
		out, l.heading = append(out, "--- "+heading+" ---\n"...), heading
	}
	out = append(out, p...)
	if len(out) > 0 {
		l.midLine = out[len(out)-1] != '\n'
		_, _ = l.to.Write(out)
	}
	return len(out)
}

type logStream struct {
	log         *runLog
	name        string
	used, limit int
	cut         bool
}

func (s *logStream) Write(p []byte) (int, error) {
	if s.cut {
		return len(p), nil
	}
	room := max(s.limit-s.used, 0)
	s.used += s.log.write(s.name, p[:min(len(p), room)])
	s.cut = len(p) > room
	if s.cut {
		s.log.note(fmt.Sprintf("%s is cut here: a log keeps %d MiB of it", s.name, s.limit>>20))
	}
	return len(p), nil
}
