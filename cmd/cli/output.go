package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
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
	for data := buffer.Bytes(); ; {
		i := bytes.IndexFunc(data, func(r rune) bool { return r > '~' && dangerous(r) })
		if i < 0 {
			_, err := c.out.Write(data)
			return err
		}
		r, size := utf8.DecodeRune(data[i:])
		_, _ = fmt.Fprintf(c.out, `%s\u%04x`, data[:i], r)
		data = data[i+size:]
	}
}

// stored says on stderr what there is to say about an operation, and gives the same for JSON.
func (c *call) stored(o api.Outcome) api.Stored {
	for _, warning := range o.Warnings {
		c.note("warning: %s", warning)
	}
	if o.Pending != nil {
		c.note("saved; the commit is pending, and the next write or tick makes it: %v", o.Pending)
	}
	return api.StoredOf(o)
}

// changed prints the task as an operation left it.
func (c *call) changed(o api.Outcome, err error) error {
	if err != nil {
		return err
	}
	return c.result(changedTask{api.TaskOf(o.Task), c.stored(o)}, func() { c.printChanged(o.Task) })
}

type changedTask struct {
	api.Task
	api.Stored
}

func (c *call) printChanged(t task.Task) { c.printf("%s  %s  %s", t.ID, t.Status(), t.Title) }

// planned is changed, for a create.
func (c *call) planned(o api.Outcome, err error) error {
	if err != nil {
		return err
	}
	return c.changed(api.Planned(c.ctx, c.opened, o), nil)
}
