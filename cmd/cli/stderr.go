package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"
)

// longImport is the number of files from which an import shows its progress.
const longImport = 2000

func (c *call) progress() func(done, total int) {
	var bar *progressbar.ProgressBar
	return func(done, total int) {
		if done == 1 && total >= longImport && columns(c.process.Stderr) > 0 {
			bar = progressbar.NewOptions(total, progressbar.OptionSetWriter(c.process.Stderr), progressbar.OptionSetDescription("importing"),
				progressbar.OptionShowCount(), progressbar.OptionThrottle(100*time.Millisecond), progressbar.OptionClearOnFinish())
		}
		if bar != nil {
			_ = bar.Set(done)
			if done == total {
				bar = nil
			}
		}
	}
}

// logHandler writes one plain line for each record.
type logHandler struct {
	out io.Writer
	// clock, if set, stamps the lines.
	clock func() time.Time
}

func (h *logHandler) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelInfo
}

func (h *logHandler) WithAttrs([]slog.Attr) slog.Handler { return h }

func (h *logHandler) WithGroup(string) slog.Handler { return h }

func (h *logHandler) Handle(_ context.Context, r slog.Record) error {
	line := r.Message
	if r.Level >= slog.LevelWarn {
		line = "warning: " + line
	}
	if h.clock != nil {
		line = h.clock().Format(time.RFC3339) + " " + line
	}
	r.Attrs(func(a slog.Attr) bool {
		if value := a.Value.String(); strings.ContainsAny(value, " \n") {
			line += fmt.Sprintf(" %s=%q", a.Key, value)
		} else if value != "" {
			line += " " + a.Key + "=" + value
		}
		return true
	})
	_, err := fmt.Fprintln(h.out, safe(line))
	return err
}
