// Package board is what the operations mean, and what the inbox holds, on one
// transaction of the sidecar. It knows nothing of git, processes or front ends.
package board

import (
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/secret"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// Rules is what the policy lays down.
type Rules struct {
	Policy config.Policy
	// PolicyFault is set while the board has never had a valid policy. Nothing may
	// be claimed or approved then: who is a person, and whether there is an
	// arbiter, are unknown.
	PolicyFault error
}

// Context is what the policy adds to the reading of a task file.
func (r Rules) Context() taskfile.Context {
	return taskfile.Context{Zone: r.Policy.Zone, Markets: r.Policy.Markets, Market: r.Policy.Market, Format1: r.Policy.Format == 1}
}

// Tx is the board in one transaction.
type Tx struct {
	*store.Tx
	Rules
	// Masker gives the masker of this clone's secrets.
	Masker func() secret.Masker
	Bidding

	secrets *secret.Masker
	// newPlans are those that this transaction has made.
	newPlans []task.ID
}
