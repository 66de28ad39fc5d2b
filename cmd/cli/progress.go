package cli

import (
	"fmt"
	"io"
	"sync"
	"time"

	"github.com/schollz/progressbar/v3"

	"taskboard/cmd/api"
)

const (
	// longImport is the number of files, and longHistory that of commits, from which work shows its progress.
	longImport  = 2000
	longHistory = 10_000
	// progressLines is how many lines report on a history where stderr is no terminal.
	progressLines = 5
)

// meter shows the progress of long work: as a bar on a terminal, and elsewhere, for a history, as a few lines.
type meter struct {
	out io.Writer

	mu    sync.Mutex
	stage api.Stage
	done  int
	// bar is nil where stderr is no terminal.
	bar *progressbar.ProgressBar
}

func (c *call) progress() func(stage api.Stage, done, total int) {
	return (&meter{out: c.process.Stderr}).show
}

func (m *meter) show(stage api.Stage, done, total int) {
	if stage == api.Importing && total < longImport || stage != api.Importing && max(done, total) < longHistory {
		return
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if stage != m.stage || done < m.done {
		m.begin(stage, total)
	}
	switch {
	case m.bar != nil:
		_ = m.bar.Set(done)
	case stage != api.Importing && total > 0 && (m.done == 0 || done*progressLines/total > m.done*progressLines/total):
		_, _ = fmt.Fprintf(m.out, "%s: %d of %d commits\n", stage, done, total)
	}
	m.done = done
	if done == total {
		m.stage, m.bar = "", nil
	}
}

func (m *meter) begin(stage api.Stage, total int) {
	if m.bar != nil {
		_ = m.bar.Finish()
	}
	m.stage, m.done, m.bar = stage, 0, nil
	if columns(m.out) == 0 {
		return
	}
	if total == 0 {
		total = -1 // the library's word for unknown
	}
	m.bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(m.out), progressbar.OptionSetDescription(string(stage)), progressbar.OptionShowCount(),
		progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionSetSpinnerChangeInterval(0), progressbar.OptionClearOnFinish())
}
