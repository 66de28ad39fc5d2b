package task

import (
	"errors"
	"fmt"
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
