package agent

import (
	"context"
	"fmt"
	"io"

	"github.com/google/uuid"

	"taskboard/gitsync/proc"
	"taskboard/store/task"
)

// attempt starts the program once, and reports whether it did not know the conversation.
func attempt(ctx context.Context, c Call, log *transcript) (result Result, unknown bool) {
	result = Result{Cause: BadSettings, Conversation: c.Conversation}
	p, preset := programNamed(c.Agent.Output, c.Work)
	if !preset && c.Agent.Output != "" {
		result.Detail = fmt.Sprintf("agent %s has the unknown output %q; in local.yaml, remove it or use %s", c.Name, c.Agent.Output, task.Either(Presets()))
		return result, false
	}
	// A preset's program names its conversations itself.
	resume := c.Conversation.ID != ""
	if !preset && !resume {
		result.Conversation.ID = uuid.NewString()
	}
	job, err := c.job(result.Conversation.ID)
	if err != nil {
		result.Detail = oneLine(err.Error())
		return result, false
	}
	if !preset && !resume && c.Begun != nil {
		c.Begun(result.Conversation.ID)
	}

	running, patience := withPatience(ctx)
	defer patience.end()
	l := &listener{call: c, program: p, preset: preset, log: log, patience: patience, said: report{Result: result}}
	l.listen(&job)
	finish := func(error) {}
	if p.prepare != nil {
		finish, err = p.prepare(c.Agent, l.parser, &job)
		if err != nil {
			result.Detail = oneLine(fmt.Sprintf("preparing agent %s: %v", c.Name, err))
			return result, false
		}
	}
	ended := proc.Run(running, job)
	l.values.flush()
	finish(ended)
	l.close(ended)

	result = l.result(ctx, ended)
	failed := result.Cause.Outcome() == task.Failed && !result.Cause.Unfit()
	silent := ended == nil && l.stdout.size == 0
	return result, resume && failed && p.forgot(l.said, l.stderr.text(), silent)
}

// listener turns what one start of a program prints into events, and those into a result.
type listener struct {
	call Call
	// program is zero, and preset false, for a plain command.
	program  program
	preset   bool
	log      *transcript
	patience *patience
	said     report

	// A preset's stdout goes to values, and from there to parser or else to text. A plain command's is all text.
	values *objects
	parser *parser
	// aside makes events of stderr.
	text, aside    *output
	stdout, stderr *excerpt
}

// listen takes over a job's output.
func (l *listener) listen(job *proc.Job) {
	l.parser = &parser{emit: l.emit, before: l.call.Conversation, open: map[string]Event{}}
	l.text = &output{like: Event{Kind: EventText}, emit: l.emit, burst: stdoutBurst}
	l.aside = &output{like: Event{Kind: EventStderr}, emit: l.log.add, burst: stderrBurst}
	l.values = &objects{handle: func(object []byte) { l.program.parse(l.parser, object) }, other: l.text}
	l.stdout, l.stderr = &excerpt{limit: maxResult}, &excerpt{limit: maxStderr}
	job.Stdout, job.Stderr = io.MultiWriter(l.text, l.stdout), io.MultiWriter(l.aside, l.stderr)
	if l.preset {
		l.text.like.Kind, l.text.emit = EventStdout, l.log.add
		job.Stdout = io.MultiWriter(l.values, l.stdout)
	}
	l.program.log.follow(job, l.parser)
}

func (l *listener) emit(e Event) {
	if l.preset {
		// Decoding may have brought a secret to light, and what the report cuts short could not be masked later.
		e.Text = l.call.Masker.Mask(e.Text)
	}
	l.log.add(e)
	if e.Kind == EventConversation && l.said.Conversation.ID == "" && l.call.Begun != nil {
		l.call.Begun(e.Text)
	}
	l.said.fold(e)
	l.patience.refused(l.said.refused != NoFailure)
	if l.call.Events != nil {
		l.call.Events(e)
	}
}

// close passes on the last output of a program that has ended, and what a plain command says by ending.
func (l *listener) close(ended error) {
	l.text.close()
	l.aside.close()
	if l.preset {
		return
	}
	limit, limited := plainLimit(ended, l.stdout.text())
	if limited {
		l.emit(limit)
	}
	l.emit(Event{Kind: EventResult, Text: l.stdout.text()})
}

func (l *listener) result(ctx context.Context, ended error) Result {
	said, result := l.said, l.said.Result
	result.Text = shorten(result.Text, maxResult)
	if !said.worked && !said.finished && said.failure == "" {
		result.Text = l.stdout.text() // nothing of it was understood
		if l.values.found {
			l.log.add(Event{Kind: EventStdout, Text: result.Text})
		}
	}
	cause, failure := said.verdict(ctx, ended)
	if failure != nil {
		words := l.program.log.without(l.stderr.text())
		if l.preset && (said.failure != "" || said.refusal != "") {
			words = "" // the stream gave the cause, and stderr has only warnings and stack traces to add
		}
		result.Detail = explain(failure, words).Error()
	}
	result.Cause = cause
	result.Unanswered = cause == Missing || l.preset && said.refused != NoFailure && !said.answered
	return result
}
