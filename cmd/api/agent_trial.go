package api

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/scan/agent"
	"taskboard/scan/run"
	"taskboard/store/config"
	"taskboard/store/task"
)

const (
	trialTask    = "trial"
	trialTool    = "task_comment"
	trialTimeout = 2 * time.Minute
	trialPrompt  = "This is a test of your connection to a task board. Read and change no file.\n" +
		"Call the tool " + trialTool + ` of the MCP server taskboard once, with id "` + trialTask + `" and message "hello".` + "\n" +
		"Only if you have no such tool, run: taskboard comment " + trialTask + " -m hello\n" +
		"Then answer with the one word OK.\n"
)

// Trial is what one tiny run has shown of an agent.
type Trial struct {
	Name string `json:"name"`
	// OK says that no check has failed.
	OK bool `json:"ok"`
	// Checks are starts, logged_in, board and usage, up to the first that leaves the rest unknown.
	Checks []TrialCheck `json:"checks"`
	Usage  task.Usage   `json:"usage"`
	Error  *Error       `json:"error,omitzero"`
}

// TrialCheck is one question about an agent, answered in plain words.
type TrialCheck struct {
	Check string `json:"check"`
	OK    bool   `json:"ok"`
	Says  string `json:"says"`
	Fix   string `json:"fix,omitzero"`
}

func (t *Trial) pass(check, says string) {
	t.Checks = append(t.Checks, TrialCheck{Check: check, OK: true, Says: says})
}

func (t *Trial) fail(check, says, fix string) {
	t.Checks = append(t.Checks, TrialCheck{Check: check, Says: says, Fix: fix})
	t.OK, t.Error = false, cmp.Or(t.Error, &Error{Failed, "agent " + t.Name + ": " + says})
}

// trialRun is a run on a scratch board, with what it did there.
type trialRun struct {
	agent.Result
	// calledTool says that it tried the board's tool, and commented that the board heard from it, in whatever way.
	calledTool, commented bool
}

// TestAgent runs an agent once, in its own folder and a fresh conversation but on a scratch board,
// so this one gets no task, receipt or commit. A pause, a rest or a budget does not hold it back.
func (b *Board) TestAgent(ctx context.Context, n Name) (Trial, error) {
	if b.caller.Run != "" {
		return Trial{}, task.Conflict("a running agent cannot start a run that no budget counts; ask a person")
	}
	local, err := b.clone.Local()
	if err != nil {
		return Trial{}, err
	}
	a, known := local.Agents[n.bare()]
	if !known {
		return Trial{}, errUnregistered("agent", n.bare())
	}
	t := Trial{Name: n.bare(), OK: true}
	if err := cmp.Or(a.Secrets.Unread, proc.Find(a.Command[0], run.Folder(b.clone, a.Tool))); err != nil {
		t.unstarted(b.clone.Masker().Mask(err.Error()))
		return t, nil
	}
	tried, err := b.try(ctx, t.Name, a)
	if err != nil {
		return Trial{}, fmt.Errorf("testing agent %s: %w", t.Name, err)
	}
	t.judge(a, tried)
	return t, nil
}

func (b *Board) try(ctx context.Context, name string, a config.Agent) (tried trialRun, err error) {
	folder, err := os.MkdirTemp("", "taskboard-trial-")
	if err != nil {
		return tried, err
	}
	defer func() { _ = os.RemoveAll(folder) }()
	dir, options := filepath.Join(folder, "tasks"), Options{Clock: b.clone.Now, Log: slog.New(slog.DiscardHandler)}
	if err := initAlone(ctx, dir, options); err != nil {
		return tried, err
	}
	scratch, err := Open(ctx, dir, options)
	if err != nil {
		return tried, err
	}
	defer func() { _ = scratch.Close() }()
	_, err = scratch.Create(ctx, Edit{Request: Request{ID: trialTask}, Set: map[task.Key]string{"title": "Test the connection"}})
	if err != nil {
		return tried, err
	}
	called := false
	tried.Result = agent.Run(ctx, agent.Call{
		Name: name, Agent: a, Board: dir, Dir: run.Folder(b.clone, a.Tool), Task: trialTask, Run: "r-0",
		Prompt: trialPrompt, Timeout: trialTimeout, Log: filepath.Join(folder, "log"), Masker: b.clone.Masker(),
		Events: func(e agent.Event) { called = called || strings.Contains(e.Tool, trialTool) },
	})
	if ctx.Err() != nil {
		return tried, context.Cause(ctx)
	}
	shown, err := scratch.Show(ctx, Ref{ID: trialTask})
	tried.calledTool = called
	tried.commented = slices.ContainsFunc(shown.Comments, func(c task.Comment) bool { return c.Author == name })
	return tried, err
}

func (t *Trial) unstarted(why string) {
	t.fail("starts", "The program does not start: "+why, "install it, or `taskboard agent add` it again")
}

func (t *Trial) judge(a config.Agent, r trialRun) {
	t.Usage = r.Usage
	if r.Cause == agent.Missing || r.Cause == agent.BadSettings {
		t.unstarted(r.Detail)
		return
	}
	t.pass("starts", "The program starts.")
	switch {
	case r.Cause == agent.NotLoggedIn:
		t.fail("logged_in", "It is not logged in: "+strings.TrimPrefix(r.Detail, "the agent is not logged in: "),
			fmt.Sprintf("run %s yourself and log in, or give the agent its key with --env", filepath.Base(a.Command[0])))
	case r.Cause == agent.Limited && r.Until.IsZero():
		t.fail("logged_in", "It cannot work now: "+r.Detail, "test it again later")
	case r.Cause == agent.Limited:
		t.fail("logged_in", "It cannot work now: "+r.Detail, "test it again after "+r.Until.UTC().Format(time.RFC3339))
	case r.Cause != agent.NoFailure:
		t.fail("logged_in", "It gave no answer: "+r.Detail, "compare its command in `taskboard agent list` with the program's help")
	case a.Output == "":
		t.pass("logged_in", "It answers.")
	default:
		t.pass("logged_in", "It is logged in, and the model answers.")
	}
	if t.OK {
		t.judgeBoard(a, r)
		t.judgeUsage(a)
	}
}

func (t *Trial) judgeBoard(a config.Agent, r trialRun) {
	const fix = "check that the program's own settings allow the MCP server taskboard"
	switch {
	case r.commented && r.calledTool:
		t.pass("board", "It reaches the board's tools.")
	case r.commented && a.Output == "":
		t.pass("board", "It reaches the board.")
	case a.Output == "":
		t.pass("board", "It did not use the board, which a plain command need not.")
	case r.commented:
		t.fail("board", "It reaches the board by the taskboard command, but did not use the board's tools.", fix)
	case len(r.Denied) > 0:
		t.fail("board", "It does not reach the board's tools: it was denied "+strings.Join(r.Denied, ", "), fix)
	default:
		t.fail("board", fmt.Sprintf("It does not reach the board's tools, and answered %q", task.OneLine(r.Text, 200)), fix)
	}
}

func (t *Trial) judgeUsage(a config.Agent) {
	var used task.Total
	used.Add(task.Run{Usage: t.Usage})
	tokens := fmt.Sprintf("%d tokens in, %d out", used.TokensIn, used.TokensOut)
	switch {
	case a.Output == "":
		t.pass("usage", "A plain command reports no usage, so only --daily-runs can limit it.")
	case used.TokensIn == 0 && used.CostUSD == 0:
		t.fail("usage", "It reports no usage, so its budgets cannot be exact.", "limit it with --daily-runs")
	case used.CostUSD == 0:
		t.pass("usage", "It reports usage: "+tokens+". It reports no cost, so limit it with --daily-tokens.")
	default:
		t.pass("usage", "It reports usage: "+tokens+", "+task.Dollars(used.CostUSD)+".")
	}
}

// initAlone makes a board in a new folder, and unlike Init writes nothing to a repository around it.
func initAlone(ctx context.Context, dir string, o Options) error {
	repo, err := newRepo(ctx, dir, "main", nil)
	if err != nil {
		return err
	}
	defer func() { _ = repo.Close() }()
	return commitPolicy(ctx, repo, nil, o)
}
