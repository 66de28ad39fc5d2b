package task

import (
	"fmt"
	"strings"
)

// Problem is one fault in a file or, if Warning is set, a doubt about it.
type Problem struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Cause   string `json:"cause"`
	Fix     string `json:"fix"`
	Warning bool   `json:"warning"`
}

// String gives "path:line: cause; fix", or "cause; fix" if there is no path.
func (p Problem) String() string {
	text := p.Cause + "; " + p.Fix
	if p.Warning {
		text = "warning: " + text
	}
	if p.Path == "" {
		return text
	}
	return fmt.Sprintf("%s:%d: %s", p.Path, max(p.Line, 1), text)
}

// Problems is everything found in one check.
type Problems []Problem

// Faults leaves out the warnings.
func (ps Problems) Faults() Problems {
	var faults Problems
	for _, p := range ps {
		if !p.Warning {
			faults = append(faults, p)
		}
	}
	return faults
}

// Err is an ErrInvalid with one line per fault, or nil if there are only warnings.
func (ps Problems) Err() error {
	var lines []string
	for _, p := range ps.Faults() {
		lines = append(lines, p.String())
	}
	if lines == nil {
		return nil
	}
	return Invalid("%s", strings.Join(lines, "\n"))
}
