package agent

import (
	"bytes"
	"io"
	"strings"
	"sync"

	"taskboard/gitsync/proc"
)

// maxLogLine is how much is read of a line of a program's log.
const maxLogLine = 16 << 10

// programLog is a log on stderr that tells what a program's stdout does not.
type programLog struct {
	// prefix begins each of its lines. It is empty for a program that has no such log.
	prefix string
	parse  func(p *parser, line string)
}

// follow has the log of a job parsed too. Its two streams then take turns, as they share the parser.
func (l programLog) follow(job *proc.Job, p *parser) {
	if l.prefix == "" {
		return
	}
	turn := new(sync.Mutex)
	job.Stdout = lockedWriter{turn, job.Stdout}
	job.Stderr = lockedWriter{turn, io.MultiWriter(job.Stderr, &logReader{log: l, parser: p})}
}

// without gives the rest of stderr, which is what the program meant a person to read.
func (l programLog) without(stderr string) string {
	var rest strings.Builder
	for line := range strings.Lines(stderr) {
		if l.prefix == "" || !strings.HasPrefix(line, l.prefix) {
			rest.WriteString(line)
		}
	}
	return rest.String()
}

type logReader struct {
	log     programLog
	parser  *parser
	pending []byte
}

func (r *logReader) Write(p []byte) (int, error) {
	for piece := range bytes.Lines(p) {
		r.pending = append(r.pending, piece[:min(len(piece), maxLogLine-len(r.pending))]...)
		if piece[len(piece)-1] != '\n' {
			continue
		}
		if bytes.HasPrefix(r.pending, []byte(r.log.prefix)) {
			r.log.parse(r.parser, strings.TrimSpace(string(r.pending)))
		}
		r.pending = r.pending[:0]
	}
	return len(p), nil
}

type lockedWriter struct {
	mu *sync.Mutex
	to io.Writer
}

func (w lockedWriter) Write(p []byte) (int, error) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.to.Write(p)
}
