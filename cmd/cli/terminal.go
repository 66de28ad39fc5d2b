package cli

import (
	"io"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/charmbracelet/x/ansi"
	"golang.org/x/term"

	"taskboard/store/task"
)

// safe makes text fit for a terminal. All that is printed passes through it.
func safe(text string) string {
	return strings.Map(func(r rune) rune {
		if task.Hides(r) {
			return utf8.RuneError
		}
		return r
	}, text)
}

// columns is the width of the terminal that w is, or 0 if it is none.
func columns(w io.Writer) int {
	file, ok := w.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return 0
	}
	if width, _, err := term.GetSize(int(file.Fd())); err == nil && width > 0 {
		return width
	}
	return 80
}

// coloured reports whether results may have colour.
func (c *call) coloured() bool {
	return columns(c.process.Stdout) > 0 && os.Getenv("NO_COLOR") == "" && os.Getenv("TERM") != "dumb"
}

// styleOf gives the look of a status or an outcome.
func styleOf(word string) ansi.Style {
	switch word {
	case "done", "succeeded":
		return ansi.Style{}.ForegroundColor(ansi.Green)
	case "in_progress", "running":
		return ansi.Style{}.ForegroundColor(ansi.Cyan)
	case "in_review":
		return ansi.Style{}.ForegroundColor(ansi.Magenta)
	case "blocked", "interrupted":
		return ansi.Style{}.ForegroundColor(ansi.Yellow)
	case "failed", "timed_out", "quarantined":
		return ansi.Style{}.ForegroundColor(ansi.Red)
	case "backlog", "canceled", "archived", "skipped", "missed":
		return ansi.Style{}.Faint()
	}
	return nil
}
