package task

import (
	"errors"
	"fmt"
	"strings"
)

// The three ways in which the board refuses. Any other error is a failure.
var (
	ErrInvalid  = errors.New("invalid")
	ErrConflict = errors.New("conflict")
	ErrNotFound = errors.New("not found")
)

// Refusal is the board's no.
type Refusal struct {
	// Code is ErrInvalid, ErrConflict or ErrNotFound.
	Code error
	// Cause may quote a user's text, so nothing rewrites it. It names no command or flag.
	Cause  string
	Remedy Remedy
}

// Error gives the cause alone. A front end adds the remedy, in its own words.
func (r Refusal) Error() string { return r.Cause }
func (r Refusal) Unwrap() error { return r.Code }

// WithRemedy returns the refusal with a remedy.
func (r Refusal) WithRemedy(remedy Remedy) Refusal {
	r.Remedy = remedy
	return r
}

// RemedyOf gives the remedy of the refusal that an error is or wraps.
func RemedyOf(err error) Remedy {
	refusal, _ := errors.AsType[Refusal](err)
	return refusal.Remedy
}

// Invalid refuses bad usage or a bad task.
func Invalid(format string, args ...any) Refusal {
	return Refusal{Code: ErrInvalid, Cause: fmt.Sprintf(format, args...)}
}

// Conflict refuses what is held, not ready or not allowed.
func Conflict(format string, args ...any) Refusal {
	return Refusal{Code: ErrConflict, Cause: fmt.Sprintf(format, args...)}
}

// NotFound refuses a task that is not there.
func NotFound(format string, args ...any) Refusal {
	return Refusal{Code: ErrNotFound, Cause: fmt.Sprintf(format, args...)}
}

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
