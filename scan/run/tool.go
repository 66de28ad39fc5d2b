package run

import (
	"cmp"
	"path/filepath"
	"strings"
	"time"

	"taskboard/gitsync"
	"taskboard/gitsync/proc"
	"taskboard/scan/agent"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Limits bound the programs that are run for a task.
type Limits struct {
	// Timeout is what each of them is allowed.
	Timeout time.Duration
	// Lock and Log are those of a run, if there is one.
	Lock *proc.Lock
	Log  string
}

// LimitsOf gives the limits of a task outside a run.
func LimitsOf(t task.Task, p config.Policy) Limits {
	return Limits{Timeout: cmp.Or(t.Timeout, p.Limits.Timeout)}
}

// Folder gives the folder in which an agent or a tool runs.
func Folder(b *gitsync.Clone, tool config.Tool) string {
	if filepath.IsAbs(tool.Dir) {
		return tool.Dir
	}
	return filepath.Join(b.Workspace(), tool.Dir)
}

// ToolCall is a call of a tool for a task, in the tool's own folder.
func ToolCall(b *gitsync.Clone, tool config.Tool, t task.Task, l Limits) agent.ToolCall {
	return agent.ToolCall{
		Tool: tool, Board: b.Dir(), Dir: Folder(b, tool), Task: t.ID, Spec: t.Spec,
		Timeout: l.Timeout, Lock: l.Lock, Log: l.Log, Masker: b.Masker(),
	}
}

// portable gives a tool that is still found when it runs in a work tree. A relative
// program that is not in the tool's own folder is left to be found in the tree.
func portable(b *gitsync.Clone, tool config.Tool) config.Tool {
	tool.Command = anchored(tool.Command, Folder(b, tool))
	return tool
}

func anchored(argv []string, dir string) []string {
	if len(argv) == 0 || filepath.IsAbs(argv[0]) || !strings.Contains(argv[0], "/") || proc.Find(argv[0], dir) != nil {
		return argv
	}
	return append([]string{filepath.Join(dir, argv[0])}, argv[1:]...)
}
