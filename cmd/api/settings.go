package api

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"taskboard/gitsync/proc"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/task"
)

// Name names one of this clone's agents or tools, with or without its @.
type Name struct {
	Name string `json:"name"`
}

func (n Name) bare() string { return strings.TrimPrefix(n.Name, "@") }

// NewTool is a command to register.
type NewTool struct {
	Name
	Command []string `json:"command"`
	// Dir is where it runs: by default the board's parent folder.
	Dir *string `json:"dir,omitzero"`
	// Env holds KEY=VALUE pairs.
	Env []string `json:"env,omitzero"`
}

// Tool is a registered tool, with its secrets masked.
type Tool struct {
	Name string `json:"name"`
	config.Tool
	Warnings []string `json:"warnings,omitzero"`
}

// Tools lists this clone's tools by name.
type Tools struct {
	Tools []Tool `json:"tools"`
	Total int    `json:"total"`
}

// Tools reads them.
func (b *Board) Tools(context.Context, struct{}) (Tools, error) {
	local, err := b.clone.Local()
	tools, masker := []Tool{}, b.clone.Masker()
	for _, name := range slices.Sorted(maps.Keys(local.Tools)) {
		tools = append(tools, Tool{Name: name, Tool: local.Tools[name].Masked(masker)})
	}
	return Tools{tools, len(tools)}, err
}

// Names gives only their names, and none if the settings cannot be read.
func (b *Board) Names() (agents, tools []string) {
	local, _ := b.clone.Local()
	return slices.Sorted(maps.Keys(local.Agents)), slices.Sorted(maps.Keys(local.Tools))
}

// mayConfigure refuses a dispatched run, which could lift its own budget.
func (b *Board) mayConfigure() error {
	if b.caller.Run != "" {
		return task.Conflict("a running agent cannot change this clone's agents or tools, or its repositories; ask a person")
	}
	return nil
}

// mayDefineChecks refuses every agent, which could make its own check pass.
func (b *Board) mayDefineChecks(ctx context.Context, what string) error {
	if err := b.mayConfigure(); err != nil {
		return err
	}
	return b.mustBePerson(ctx, "define the "+what+" that check its work")
}

// AddTool registers a tool, or replaces one.
func (b *Board) AddTool(ctx context.Context, n NewTool) (Tool, error) {
	if err := b.mayDefineChecks(ctx, "tools"); err != nil {
		return Tool{}, err
	}
	tool := config.Tool{Command: n.Command}
	warnings, err := b.register(ctx, "tool", n, &tool, func(l *config.Local) { l.Tools[n.bare()] = tool })
	return Tool{n.bare(), tool.Masked(b.clone.Masker()), warnings}, err
}

// register completes a command, and calls put to place it in the settings.
func (b *Board) register(ctx context.Context, kind string, n NewTool, tool *config.Tool, put func(*config.Local)) (warnings []string, err error) {
	if err := config.ValidName(n.bare()); err != nil {
		return nil, err
	}
	if len(tool.Command) == 0 || tool.Command[0] == "" {
		return nil, task.Invalid("a command is needed: taskboard %s add %s -- COMMAND...", kind, n.bare())
	}
	warnings, err = b.complete(n, tool)
	if err != nil {
		return nil, err
	}
	if err := tool.StoreSecrets(); err != nil {
		return nil, err
	}
	if _, err := b.clone.Configure(func(l *config.Local) error { put(l); return nil }); err != nil {
		tool.Secrets.Discard()
		return nil, err
	}
	dir := cmp.Or(tool.Dir, b.clone.Workspace())
	if strings.HasPrefix(tool.Secrets.File, dir+"/") {
		warnings = append(warnings, fmt.Sprintf("it works in %s, which holds its secrets too; give it a folder of its own with --dir", dir))
	}
	// From now on this clone may start work while out of reach, which a newcomer must be able to learn.
	if heldBack := b.clone.Introduce(ctx); heldBack != nil {
		warnings = append(warnings, heldBack.Error())
	}
	return warnings, nil
}

// complete gives a command its variables and its folder, and finds its program.
func (b *Board) complete(n NewTool, tool *config.Tool) (warnings []string, err error) {
	if slices.ContainsFunc(n.Env, func(pair string) bool { return strings.Index(pair, "=") < 1 }) {
		return nil, task.Invalid("--env takes KEY=VALUE")
	}
	tool.Env = append(tool.Env, n.Env...)
	if n.Dir != nil {
		tool.Dir, err = filepath.Abs(*n.Dir)
		if err != nil {
			return nil, err
		}
		info, err := os.Stat(tool.Dir)
		if err != nil || !info.IsDir() {
			return nil, task.Invalid("--dir %s is no folder; create it first", *n.Dir)
		}
	}
	dir := cmp.Or(tool.Dir, b.clone.Workspace())
	missing := proc.Find(tool.Command[0], dir)
	here, _ := filepath.Abs(tool.Command[0])
	switch {
	case missing == nil:
	case strings.Contains(tool.Command[0], "/") && proc.Find(here, ".") == nil:
		// A path that works where it was typed, and not where the command will run, is meant from here.
		tool.Command[0] = here
	default:
		warnings = append(warnings, fmt.Sprintf("%v; its tasks cannot run until that is mended", missing))
	}
	return warnings, nil
}

// Altered says what became of an agent or tool.
type Altered struct {
	Name    string `json:"name"`
	Removed bool   `json:"removed,omitzero"`
	Reset   bool   `json:"reset,omitzero"`
}

// RemoveAgent removes an agent. Its tasks stay.
func (b *Board) RemoveAgent(_ context.Context, n Name) (Altered, error) {
	return unregister(b, "agent", n.bare(), func(l *config.Local) map[string]config.Agent { return l.Agents })
}

// RemoveTool removes a tool. The tasks that name it wait.
func (b *Board) RemoveTool(_ context.Context, n Name) (Altered, error) {
	return unregister(b, "tool", n.bare(), func(l *config.Local) map[string]config.Tool { return l.Tools })
}

func unregister[T any](b *Board, kind, name string, among func(*config.Local) map[string]T) (Altered, error) {
	if err := b.mayConfigure(); err != nil {
		return Altered{}, err
	}
	_, err := b.clone.Configure(func(l *config.Local) error {
		if _, known := among(l)[name]; !known {
			return errUnregistered(kind, name)
		}
		delete(among(l), name)
		return nil
	})
	return Altered{Name: name, Removed: true}, err
}

func errUnregistered(kind, name string) error {
	return task.Invalid("this clone has no %s %s; see `taskboard %[1]s list`", kind, name)
}

// ResetAgent makes an agent start a new standing conversation at its next run.
func (b *Board) ResetAgent(ctx context.Context, n Name) (Altered, error) {
	local, err := b.clone.Local()
	if err != nil {
		return Altered{}, err
	}
	if _, known := local.Agents[n.bare()]; !known {
		return Altered{}, errUnregistered("agent", n.bare())
	}
	return Altered{Name: n.bare(), Reset: true}, b.forget(ctx, n.bare())
}

func (b *Board) forget(ctx context.Context, name string) error {
	return b.Read(ctx, func(View) error {
		return b.clone.Note(func(tx *store.Tx) error { return tx.SaveConversation(name, "", nil) })
	})
}
