package cli

import (
	"embed"

	"taskboard/store/task"
)

//go:embed completion
var completionScripts embed.FS

func completionCommand() command {
	return command{
		name: "completion", args: "bash|zsh|fish", least: 1, most: 1,
		summary:  "Print a shell's completion script",
		about:    "It completes commands, flags, their values and task ids.",
		examples: []string{"completion bash > ~/.local/share/bash-completion/completions/taskboard", "completion fish | source"},
		run: func(c *call) error {
			script, err := completionScripts.ReadFile("completion/taskboard." + c.arg(0))
			if err != nil {
				return task.Invalid("there is no completion for %q; use bash, zsh or fish", c.arg(0))
			}
			return c.result(map[string]string{"shell": c.arg(0), "script": string(script)}, func() { _, _ = c.out.Write(script) })
		},
	}
}
