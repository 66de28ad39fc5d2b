package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"taskboard/cmd/api"
	"taskboard/store/task"
)

// printf writes a line of the result.
func (c *call) printf(format string, args ...any) {
	_, _ = c.out.WriteString(safe(fmt.Sprintf(format, args...)) + "\n")
}

// note writes a line that is not part of the result.
func (c *call) note(format string, args ...any) {
	_ = c.out.Flush()
	_, _ = fmt.Fprintln(c.process.Stderr, safe(fmt.Sprintf(format, args...)))
}

// result prints a value as JSON, or else calls plain.
func (c *call) result(value any, plain func()) error {
	if c.json {
		return c.encode(value)
	}
	plain()
	return nil
}

func (c *call) encode(value any) error {
	var buffer bytes.Buffer
	encoder := json.NewEncoder(&buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		return err
	}
	// JSON lets DEL, the C1 controls and changes of text direction through.
	data, written := buffer.Bytes(), 0
	for i, b := range data {
		if b <= '~' {
			continue
		}
		if r, size := utf8.DecodeRune(data[i:]); task.Hides(r) {
			_, _ = fmt.Fprintf(c.out, `%s\u%04x`, data[written:i], r)
			written = i + size
		}
	}
	_, err := c.out.Write(data[written:])
	return err
}

func (c *call) warn(warnings []string) {
	for _, warning := range warnings {
		c.note("warning: %s", warning)
	}
}

// stored says on stderr what there is to say about a request.
func (c *call) stored(s api.Stored) {
	c.warn(s.Warnings)
	if s.Pending {
		c.note("%s", s.PendingNote())
	}
}

// changed prints the task as a request left it.
func (c *call) changed(t api.Changed, err error) error {
	if err != nil {
		return err
	}
	c.stored(t.Stored)
	return c.result(t, func() { c.printChanged(t) })
}

func (c *call) printChanged(t api.Changed) {
	c.printf("%s  %s  %s", t.ID, t.Status, t.Title)
	if t.Workdir != "" {
		c.printf("Work only in %s", t.Workdir)
	}
	if t.Status == task.InProgress && t.Work.Approved {
		c.printf("`taskboard serve` or `taskboard scan` now lands it in %s", t.WorkIn)
	}
	if t.Status == task.Done && t.Then != "" {
		c.printf("its follow-up %s goes to %s", task.FollowUp(t.ID), t.Then)
	}
}

// stamp is how tables and headings show a time.
func stamp(t time.Time, zone *time.Location) string { return t.In(zone).Format("2006-01-02 15:04 MST") }

func counted(n int, noun string) string { return fmt.Sprint(n, " ", task.Plural(n, noun)) }

func indent(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") }
