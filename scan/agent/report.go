package agent

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode"

	"taskboard/store/task"
)

// maxListed is how many denials and errors of one run are kept.
const maxListed = 20

// report is what a preset's program has said so far about its run.
type report struct {
	// before is the conversation as the last run left it.
	before Conversation

	id            string
	text, failure string
	textStep      int64
	// usage is this run's, total the conversation's.
	usage, total task.Usage
	denied       []string
	// worked says that a model was asked, and finished that it came to an end.
	worked, finished bool
	// lost says that the program started a fresh conversation by itself.
	lost bool
}

// join notes the conversation's id, if it is fit to be an argument of the next run.
func (r *report) join(id string) {
	if id != "" && len(id) <= 256 && id[0] != '-' && !strings.ContainsFunc(id, unicode.IsControl) {
		r.id = id
	}
}

func (r *report) deny(tool, command string) {
	if tool == "" || len(r.denied) == maxListed {
		return
	}
	if command != "" {
		tool += ": " + command
	}
	tool = oneLine(Cut(tool, 200))
	if !slices.Contains(r.denied, tool) {
		r.denied = append(r.denied, tool)
	}
}

// fill completes a result whose Text is the raw output, and adds what the
// program reported to err, which is how its process ended.
func (r *report) fill(result *Result, err error) error {
	result.Usage, result.Denied, result.Lost = r.usage, r.denied, r.lost
	result.Conversation = Conversation{ID: cmp.Or(r.id, r.before.ID), Total: cmp.Or(r.total, r.before.Total)}
	if r.worked || r.finished || r.failure != "" {
		result.Text = shorten(r.text, maxResult)
	}
	switch {
	case r.failure != "" && err != nil:
		return fmt.Errorf("%w and reported: %s", err, r.failure)
	case r.failure != "":
		return errors.New("the agent reported: " + r.failure)
	case err == nil && !r.finished:
		return fmt.Errorf("the agent printed no result in its preset's format, or one over %d MiB; see the run's log", maxEvent>>20)
	}
	return err
}

// value reads an unreported figure as zero.
func value[T any](p *T) (v T) {
	if p != nil {
		v = *p
	}
	return v
}

func add(sum **int64, n int64) { *sum = new(value(*sum) + n) }

// roundUSD drops the noise that adding and subtracting floats leaves.
func roundUSD(usd float64) float64 { return math.Round(usd*1e9) / 1e9 }
