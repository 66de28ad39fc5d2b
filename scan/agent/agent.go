// Package agent runs the programs that a clone has registered: agents, tools
// and the notify command. It writes their prompts and turns what they print
// into results and receipts. It knows nothing of the database or of git, and
// never decides what runs or what a result does to a task.
package agent

import (
	"context"
	"fmt"
	"io"
	"time"

	"github.com/google/uuid"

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

// attempt starts the program once, and reports whether it did not know the conversation.
func attempt(ctx context.Context, c Call, log *transcript) (result Result, unknown bool) {
	result = Result{Cause: BadSettings, Conversation: c.Conversation}
	p, preset := programNamed(c.Agent.Output, c.Work)
	if !preset && c.Agent.Output != "" {
		result.Detail = fmt.Sprintf("agent %s has the unknown output %q; in local.yaml, remove it or use %s", c.Name, c.Agent.Output, presetNames)
		return result, false
	}
	resume := c.Conversation.ID != ""
	if !preset && !resume {
		result.Conversation.ID = uuid.NewString()
	}
	job, err := c.job(result.Conversation.ID)
	if err != nil {
		result.Detail = oneLine(err.Error())
		return result, false
	}

	said := report{Result: result}
	if !preset && !resume && c.Begun != nil {
		c.Begun(result.Conversation.ID)
	}
	running, patience := withPatience(ctx)
	defer patience.end()
	emit := func(e Event) {
		log.add(e)
		if e.Kind == EventConversation && said.Conversation.ID == "" && e.Text != "" && c.Begun != nil {
			c.Begun(e.Text)
		}
		said.fold(e)
		patience.refused(said.refused != NoFailure)
		if c.Events != nil {
			c.Events(e)
		}
	}
	state := &parser{emit: emit, before: c.Conversation}
	text := &output{like: Event{Kind: EventText}, emit: emit, burst: stdoutBurst}
	aside := &output{like: Event{Kind: EventStderr}, emit: log.add, burst: stderrBurst}
	values := &objects{handle: func(object []byte) { p.parse(state, object) }, other: text}
	stdout, stderr := &excerpt{limit: maxResult}, &excerpt{limit: maxStderr}
	job.Stdout, job.Stderr = io.MultiWriter(text, stdout), io.MultiWriter(aside, stderr)
	if preset {
		text.like.Kind, text.emit = EventStdout, log.add
		job.Stdout = io.MultiWriter(values, stdout)
	}
	p.log.follow(&job, state)
	finish := func(error) {}
	if p.prepare != nil {
		finish, err = p.prepare(c.Agent, state, &job)
		if err != nil {
			result.Detail = oneLine(fmt.Sprintf("preparing agent %s: %v", c.Name, err))
			return result, false
		}
	}
	err = proc.Run(running, job)
	values.flush()
	finish(err)
	text.close()
	aside.close()
	if !preset {
		if limit, ok := plainLimit(err, stdout.text()); ok {
			emit(limit)
		}
		emit(Event{Kind: EventResult, Text: stdout.text()})
	}
	silent := err == nil && stdout.size == 0

	result = said.Result
	result.Text = shorten(result.Text, maxResult)
	if !said.worked && !said.finished && said.failure == "" {
		result.Text = stdout.text() // nothing of it was understood
		if values.found {
			log.add(Event{Kind: EventStdout, Text: result.Text})
		}
	}
	result.Cause, err = said.verdict(ctx, err)
	if err != nil {
		words := p.log.without(stderr.text())
		if preset && (said.failure != "" || said.refusal != "") {
			words = "" // the stream gave the cause, and stderr has only warnings and stack traces to add
		}
		result.Detail = explain(err, words).Error()
	}
	result.Unanswered = result.Cause == Missing || preset && said.refused != NoFailure && !said.answered
	return result, resume && result.Cause.Outcome() == task.Failed && !result.Cause.Unfit() && p.forgot(said, stderr.text(), silent)
}
