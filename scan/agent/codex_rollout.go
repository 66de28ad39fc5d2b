package agent

import (
	"cmp"
	"encoding/json"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"taskboard/gitsync/proc"
	"taskboard/store/config"
)

// prepare makes up for what the stream leaves out, from the thread's file, which
// Codex calls its rollout. The stream counts the whole thread's tokens, and only when
// a turn completes, so a failed or killed run's would be charged to the next. And it
// says nothing of a command that a rule or the sandbox refused.
func (s *codexStream) prepare(a config.Agent, p *parser, job *proc.Job) (finish func(error), err error) {
	if s.builds && a.Preset != "" {
		if err := widenSandbox(job); err != nil {
			return nil, err
		}
	}
	home := cmp.Or(variable(job, "CODEX_HOME"), filepath.Join(variable(job, "HOME"), ".codex"))
	start := time.Now().Truncate(time.Millisecond)
	before := readRollout(home, p.before.ID, start)
	if before.tokens != nil {
		p.before.Total = before.tokens.usage()
	}
	return func(error) {
		after := readRollout(home, p.id, start)
		for _, denial := range after.denials {
			p.emit(denial)
		}
		if !s.counted && after.tokens != nil {
			after.tokens.charge(p, 0)
		}
	}, nil
}

// widenSandbox lets a run in a work tree write to the user's cache folder, without which `go test` and its
// kin do not start, and to the board, as a run in the workspace can. A folder's .git has to be named too.
func widenSandbox(job *proc.Job) error {
	cache, err := os.UserCacheDir()
	if err != nil {
		return err
	}
	board := variable(job, "TASKBOARD_DIR")
	more := []string{"--add-dir", cache, "--add-dir", board, "--add-dir", filepath.Join(board, ".git")}
	job.Argv = slices.Insert(job.Argv, slices.Index(job.Argv, "--json"), more...)
	return os.MkdirAll(cache, 0o700)
}

// rollout is a thread's last count of tokens, and its denials since some time.
type rollout struct {
	since   time.Time
	tokens  *codexTokens
	denials []Event
	// commands has each open call's command.
	commands map[string]string
}

// readRollout reads no documented format, so a file that is missing or has changed only yields nothing.
func readRollout(home, thread string, since time.Time) rollout {
	if thread == "" {
		return rollout{}
	}
	files := os.DirFS(home)
	names, _ := fs.Glob(files, "sessions/*/*/*/rollout-*-"+thread+".jsonl")
	if len(names) == 0 {
		return rollout{}
	}
	file, err := files.Open(names[len(names)-1])
	if err != nil {
		return rollout{}
	}
	defer func() { _ = file.Close() }()
	r := rollout{since: since, commands: map[string]string{}}
	if _, err := io.Copy(&objects{handle: r.add}, file); err != nil {
		return rollout{}
	}
	return r
}

func (r *rollout) add(object []byte) {
	var e struct {
		Timestamp time.Time
		Payload   struct {
			Type, Arguments, Output string
			Call                    string `json:"call_id"`
			Info                    struct {
				Total *codexTokens `json:"total_token_usage"`
			}
		}
	}
	if !decode(object, &e) {
		return
	}
	said := e.Payload
	r.tokens = cmp.Or(said.Info.Total, r.tokens)
	if e.Timestamp.Before(r.since) || len(r.denials) == maxListed {
		return
	}
	switch said.Type {
	case "function_call":
		var input struct{ Cmd string }
		if json.Unmarshal([]byte(said.Arguments), &input) == nil && input.Cmd != "" && len(r.commands) < maxOpenCalls {
			r.commands[said.Call] = input.Cmd
		}
	case "function_call_output":
		command, open := r.commands[said.Call]
		delete(r.commands, said.Call)
		if open && codexDenied(said.Output) {
			r.denials = append(r.denials, Event{
				Kind: EventToolResult, Tool: "command_execution", Call: said.Call, Text: command, Output: said.Output, Failed: true, Denied: true,
			})
		}
	}
}

// codexDenied reports whether a command's output says that a rule refused it, or that it failed on a write outside the sandbox.
func codexDenied(output string) bool {
	status, printed, _ := strings.Cut(output, "\nOutput:\n")
	if strings.HasPrefix(status, "exec_command failed") {
		return strings.Contains(status, "Rejected(")
	}
	failed := strings.Contains(status, "exited with code") && !strings.Contains(status, "exited with code 0")
	return failed && containsAny(printed, "Read-only file system", "Operation not permitted")
}
