package cli

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"time"
)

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
