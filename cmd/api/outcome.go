package api

import (
	"context"

	"taskboard/scan"
)

// Stored is what an operation adds to its result.
type Stored struct {
	// Pending says that the change is stored but not committed yet, and PendingReason why.
	Pending       bool     `json:"pending"`
	PendingReason string   `json:"pending_reason,omitzero"`
	Warnings      []string `json:"warnings"`
}

// StoredOf gives that part of an outcome.
func StoredOf(o Outcome) Stored {
	s := Stored{Pending: o.Pending != nil, Warnings: append([]string{}, o.Warnings...)}
	if s.Pending {
		s.PendingReason = o.Pending.Error()
	}
	return s
}

// Planned adds to the outcome of a create or an update a warning for whatever this clone lacks to
// run the task. It cannot fail: the task is stored, and an error would make the caller try again.
func Planned(ctx context.Context, b *Board, o Outcome) Outcome {
	if v, err := b.Look(ctx); err == nil {
		lacking, _ := scan.Unattended(b.Clone, v, o.Task)
		o.Warnings = append(o.Warnings, lacking...)
	}
	return o
}

// Claimed is a task as its new holder sees it.
type Claimed struct {
	Detail
	Brief string `json:"brief"`
}

// ClaimedOf gives the result of a claim, with the token. It cannot fail, since that would hide a
// stored claim from its holder: what cannot be read becomes a warning in the outcome that it returns.
func ClaimedOf(ctx context.Context, b *Board, o Outcome) (Claimed, Outcome) {
	c := Claimed{Detail: Detail{Task: TaskOf(o.Task), Body: o.Task.Body}}
	v, err := b.Look(ctx)
	if err == nil {
		c.Detail, err = DetailOf(v.Reader, o.Task)
	}
	if err == nil {
		c.Brief, err = scan.Brief(v, o.Task)
	}
	if err != nil {
		o.Warnings = append(o.Warnings, "it is claimed, but its brief could not be read: "+err.Error())
	}
	if c.Claim != nil {
		c.Claim.Token = o.Task.Claim.Token
	}
	return c, o
}
