package config

import "slices"

// presetCopy is what format 1 wrote into the local settings for a preset. The
// program came first, then args, the user's own arguments, and fresh or resume.
type presetCopy struct{ args, fresh, resume, env []string }

// copyOf is a record of stored data: it does not change when a preset does.
func copyOf(preset string) (presetCopy, bool) {
	const server = "mcp_servers.taskboard."
	switch preset {
	case "claude":
		return presetCopy{
			args: []string{
				"-p", "--output-format", "json",
				"--mcp-config", `{"mcpServers":{"taskboard":{"command":"{taskboard}","args":["mcp"]}}}`,
				"--allowedTools", "mcp__taskboard,Bash(taskboard:*)", "--permission-mode", "acceptEdits",
			},
			resume: []string{"--resume", "{conversation}"},
		}, true
	case "codex":
		return presetCopy{
			args: []string{
				"exec", "--json", "--skip-git-repo-check", "-c", `sandbox_mode="workspace-write"`,
				"-c", server + `command="{taskboard}"`, "-c", server + `args=["mcp"]`,
				"-c", server + `env_vars=["TASKBOARD_DIR","TASKBOARD_TASK","TASKBOARD_RUN","TASKBOARD_ACTOR","TASKBOARD_TOKEN","TASKBOARD_CONTEXT","TASKBOARD_CONVERSATION"]`,
				"-c", server + `default_tools_approval_mode="approve"`,
			},
			fresh:  []string{"-"},
			resume: []string{"resume", "{conversation}", "-"},
		}, true
	case "gemini":
		return presetCopy{
			args:   []string{"--output-format", "json", "--allowed-tools", "run_shell_command(taskboard)", "--approval-mode", "auto_edit"},
			resume: []string{"--resume", "{conversation}"},
			env:    []string{"GEMINI_CLI_TRUST_WORKSPACE=true", "GEMINI_CLI_SYSTEM_DEFAULTS_PATH={gemini-settings}"},
		}, true
	case "opencode":
		return presetCopy{
			args:   []string{"run", "--format", "json"},
			resume: []string{"--session", "{conversation}"},
			env: []string{`OPENCODE_CONFIG_CONTENT={"mcp":{"taskboard":{"type":"local","command":["{taskboard}","mcp"]}},` +
				`"permission":{"edit":"allow","bash":{"*":"deny","taskboard *":"allow"},"webfetch":"deny","external_directory":"deny"}}`},
		}, true
	}
	return presetCopy{}, false
}

// upgraded turns format 1's copy of a preset into its name and the user's additions. A copy in
// which the preset's own words were edited stays as it is, since the edit may withhold a permission.
func (a Agent) upgraded() Agent {
	old, known := copyOf(a.Output)
	first, last := 1+len(old.args), len(a.Command)-len(old.fresh)
	if !known || a.Preset != "" || last < first {
		return a
	}
	program, added := a.Command[:1], a.Command[first:last]
	intact := slices.Equal(a.Command, slices.Concat(program, old.args, added, old.fresh)) &&
		slices.Equal(a.Resume, slices.Concat(program, old.args, added, old.resume)) &&
		len(a.Env) >= len(old.env) && slices.Equal(a.Env[:len(old.env)], old.env)
	if intact {
		a.Preset, a.Command, a.Resume, a.Env = a.Output, slices.Concat(program, added), nil, a.Env[len(old.env):]
	}
	return a
}
