package agent

import (
	"slices"
	"strings"

	"taskboard/gitsync/proc"
	"taskboard/store/config"
	"taskboard/store/task"
)

// program is all that is known about one agent program.
type program struct {
	// The user's arguments follow command, and then comes fresh or resume.
	command, fresh, resume []string
	env                    []string
	// prepare, if set, comes before the program's start, and the function that it gives after its end.
	prepare func(config.Agent, *parser, *proc.Job) (finish func(ended error), err error)
	// parse turns one JSON object of the program's output into events.
	parse func(*parser, []byte)
	log   programLog
	// unknown holds the words with which it refuses to resume a conversation
	// it does not have, and mute says that it may instead exit 0 in silence.
	unknown []string
	mute    bool
}

// Presets names the programs that programNamed knows.
func Presets() []string { return []string{"claude", "codex", "gemini", "opencode"} }

// programNamed gives a program as it runs for work, which is nil outside a code repository.
func programNamed(name string, work *Work) (program, bool) {
	switch name {
	case "claude":
		return claude(work.commands()), true
	case "codex":
		return codex(work != nil), true
	case "gemini":
		return gemini(append(work.commands(), work.scriptCommands()...)), true
	case "opencode":
		return opencode(work.commands()), true
	}
	return program{}, false
}

// Preset gives the settings for one of Presets, with more
// arguments for the program. They let the agent edit its workspace and use the
// board, and change none of the program's own configuration files.
func Preset(name string, more []string) (config.Agent, error) {
	p, ok := programNamed(name, nil)
	if !ok {
		return config.Agent{}, task.Invalid("there is no preset %q; use %s, or give a command: taskboard agent add NAME -- COMMAND", name, task.Either(Presets()))
	}
	return config.Agent{Preset: name, Output: name, Tool: config.Tool{Command: slices.Concat(p.command[:1], more)}}, nil
}

// Expand writes an agent's preset out into the commands and variables that run it.
// The user's variables, secret or not, override the preset's.
func Expand(a config.Agent) config.Agent { return expand(a, nil) }

func expand(a config.Agent, work *Work) config.Agent {
	p, ok := programNamed(a.Preset, work)
	if !ok {
		return a
	}
	start := slices.Concat(a.Command[:1], p.command[1:], a.Command[1:])
	a.Command, a.Resume = slices.Concat(start, p.fresh), slices.Concat(start, p.resume)
	env := slices.DeleteFunc(slices.Clone(p.env), func(pair string) bool {
		name, _, _ := strings.Cut(pair, "=")
		return slices.ContainsFunc(a.Secrets.Pairs, func(own string) bool { return strings.HasPrefix(own, name+"=") })
	})
	a.Env = append(env, a.Env...)
	return a
}

// forgot reports whether the program turned down a conversation before doing any work.
func (p program) forgot(r report, stderr string, silent bool) bool {
	if r.worked {
		return false
	}
	return p.mute && silent || containsAny(stderr, p.unknown...) || containsAny(r.failure, p.unknown...)
}
