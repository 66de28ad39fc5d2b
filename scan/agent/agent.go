// Package agent runs the programs that a clone has registered: agents, tools
// and the notify command. It writes their prompts and turns what they print
// into results and receipts. It knows nothing of the database or of git, and
// never decides what runs or what a result does to a task.
package agent

import (
	"context"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/store/config"
	"taskboard/store/secret"
	"taskboard/store/task"
)

// Conversation is what must be kept between the runs of one conversation.
type Conversation struct {
	ID string `json:"id"`
	// Total is what the program last reported for the whole conversation, if
	// it counts that way.
	Total task.Usage `json:"total,omitzero"`
}

// Call is one run of an agent.
type Call struct {
	Name  string
	Agent config.Agent
	// Board is the board's folder, and Dir the one in which the agent runs.
	Board, Dir string
	Task       task.ID
	Run        task.RunID
	Token      string
	// Conversation is the one to go on with. The zero value starts a fresh one.
	Conversation Conversation
	Prompt       string
	// Work is set if the task is done in a code repository. Dir is then its work tree.
	Work *Work
	// Timeout, Lock and Before are as in proc.Job.
	Timeout time.Duration
	Lock    *proc.Lock
	// Log is the transcript to create, which LogEnd completes. One that cannot be written fails nothing.
	Log    string
	Before func()
	// Begun, if set, is given the id of a fresh conversation as soon as that is known.
	Begun func(id string)
	// Masker takes the secrets out of the transcript and the result.
	Masker secret.Masker
	// Events, if set, is given each event as it arrives.
	Events func(Event)
}

// Result is how a run ended.
type Result struct {
	Cause Cause
	// Text is valid UTF-8 of at most 256 KiB; a longer result loses its middle.
	Text string
	// Detail says on one line why the run did not succeed.
	Detail string
	// Usage is this run's share of the conversation's.
	Usage task.Usage
	// Conversation is the one to pass next time.
	Conversation Conversation
	// Denied names what the agent tried and was not allowed to do.
	Denied []string
	// Lost says that the conversation was gone, and the run started a fresh one.
	Lost bool
	// Until is when a limit ends, if the program said.
	Until time.Time
	// Unanswered is set only with proof that no model answered: the program
	// never started, or a preset's stream shows a refusal and no answer.
	Unanswered bool
}

// Run runs an agent to its end. It starts the program a second time only if
// the first said, having done nothing, that the conversation is unknown.
func Run(ctx context.Context, c Call) Result {
	log := createTranscript(c.Log, c.Masker)
	defer log.close()
	log.add(Event{Kind: EventPrompt, Text: c.Prompt})
	result, unknown := attempt(ctx, c, log)
	if unknown {
		log.add(Event{Kind: EventLost, Text: c.Conversation.ID})
		c.Conversation, c.Before = Conversation{}, nil
		result, _ = attempt(ctx, c, log)
		result.Lost = true
	}
	return result
}
