package main

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// figure is a cell with a number behind it. One that was not measured has only text.
type figure struct {
	value    float64
	text     string
	measured bool
}

func amount(value float64, unit string) figure {
	return figure{value, strings.TrimSpace(digits(value) + " " + unit), true}
}

func millis(d time.Duration) figure { return amount(d.Seconds()*1000, "ms") }

func megabytes(n int64) figure { return amount(float64(n)/1e6, "MB") }

func (f figure) of(name string) figure {
	f.text = name + ": " + f.text
	return f
}

// digits writes about three significant digits, and groups thousands.
func digits(v float64) string {
	switch size := math.Abs(v); {
	case size >= 100 || v == math.Trunc(v):
		return grouped(int(math.Round(v)))
	case size >= 10:
		return strconv.FormatFloat(v, 'f', 1, 64)
	}
	return strconv.FormatFloat(v, 'f', 2, 64)
}

func grouped(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}

// target judges our figure, alone or against a baseline. The zero target judges nothing.
type target struct {
	text     string
	relative bool
	met      func(ours, baseline float64) bool
}

func atMost(ratio float64) target {
	return target{"at most " + strconv.FormatFloat(ratio, 'g', 3, 64) + "×", true, func(ours, baseline float64) bool { return ours <= ratio*baseline }}
}

func atLeast(ratio float64) target {
	return target{"at least " + strconv.FormatFloat(ratio, 'g', 3, 64) + "×", true, func(ours, baseline float64) bool { return ours >= ratio*baseline }}
}

func under(limit float64, unit string) target {
	return target{fmt.Sprintf("under %g %s", limit, unit), false, func(ours, _ float64) bool { return ours < limit }}
}

func none() target { return target{"none", false, func(ours, _ float64) bool { return ours == 0 }} }

// table is one section of the report.
type table struct {
	title       string
	rows, notes []string
}

func (t *table) note(format string, args ...any) {
	if text := fmt.Sprintf(format, args...); !slices.Contains(t.notes, text) {
		t.notes = append(t.notes, text)
	}
}

// time gives a timing's median, and notes why if it has none.
func (t *table) time(timing timing) figure {
	if timing.skipped != nil {
		t.note("A baseline was %v.", timing.skipped)
		return figure{text: "skipped"}
	}
	f := millis(median(timing.samples))
	f.text += fmt.Sprintf(" (n=%d)", len(timing.samples))
	return f
}

func (t *table) add(measure string, ours, baseline figure, goal target) {
	var ratio, verdict string
	if baseline.measured {
		r := ours.value / baseline.value
		ratio = digits(r) + "×"
		if r < 0.1 {
			ratio = fmt.Sprintf("%.2g× (1/%.0f)", r, 1/r)
		}
	}
	switch {
	case goal.met == nil:
	case !ours.measured || goal.relative && !baseline.measured:
		verdict = "not measured"
	case goal.met(ours.value, baseline.value):
		verdict = "met"
	default:
		verdict = "**missed**"
	}
	t.rows = append(t.rows, "| "+strings.Join([]string{measure, ours.text, baseline.text, ratio, goal.text, verdict}, " | ")+" |\n")
}

func (t *table) String() string {
	text := "\n### " + t.title + "\n\n| Measure | Taskboard | Baseline | Ratio | Target | Result |\n|---|--:|--:|--:|---|---|\n" + strings.Join(t.rows, "")
	if len(t.notes) > 0 {
		text += "\n" + strings.Join(t.notes, "\n") + "\n"
	}
	return text
}
