package run

import (
	"context"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/scan/agent"
)

// execute runs the agent's program to its end.
func (r *Run) execute(ctx context.Context) {
	b, t := r.Board, r.Task
	b.Log().Info("started", "task", t.ID, "title", t.Title, "agent", r.Name, "run", r.Receipt.ID)
	began := time.Now()
	r.result = agent.Run(ctx, agent.Call{
		Name: r.Name, Agent: r.Agent, Board: b.Dir(), Dir: r.dir(), Work: r.brief.Work,
		Task: t.ID, Run: r.Receipt.ID, Token: t.Claim.Token, Conversation: r.conversation, Prompt: agent.Prompt(r.brief),
		Timeout: r.Timeout, Lock: r.Lock, Masker: b.Masker(), Log: b.RunLog(r.Receipt.ID),
		Begun: r.begun,
		Before: func() {
			r.Starting(ctx)
			began = time.Now()
			proc.Step("dispatch.committed")
		},
	})
	r.Took = time.Since(began)
	r.outcome = Outcome{Cause: r.result.Cause, Detail: r.result.Detail}
	proc.Step("dispatch.exited")
}
