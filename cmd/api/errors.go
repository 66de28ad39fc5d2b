package api

import (
	"errors"

	"taskboard/store/task"
)

// Code is a kind of error.
type Code string

// The codes.
const (
	Failed   Code = "failed"
	Invalid  Code = "invalid"
	Conflict Code = "conflict"
	NotFound Code = "not_found"
)

// Error is the value of `error` in a failed call's result.
type Error struct {
	Code    Code   `json:"code"`
	Message string `json:"message"`
}

// CodeOf classifies an error, and gives the exit code that goes with it.
func CodeOf(err error) (_ Code, exit int) {
	switch {
	case errors.Is(err, task.ErrInvalid):
		return Invalid, 2
	case errors.Is(err, task.ErrConflict):
		return Conflict, 3
	case errors.Is(err, task.ErrNotFound):
		return NotFound, 4
	}
	return Failed, 1
}

// ErrorOf gives an error with its remedy in a front end's words.
func ErrorOf(err error, wording task.Wording) Error {
	code, _ := CodeOf(err)
	return Error{code, wording.Advise(err.Error(), task.RemedyOf(err))}
}
