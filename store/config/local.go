// Package config reads the board's two kinds of settings. The Policy is shared
// through git and can only name things. Local settings stay in one clone, and
// they alone hold commands, so nothing that arrives through git is executed.
package config

// newestFormat is the newest version of the local settings that this program reads.
const newestFormat = 2

// Local is one clone's settings, stored in .git/taskboard/local.yaml.
type Local struct {
	Format int `yaml:"format"`
	// Clone tells this clone's claims from those of others.
	Clone  string           `yaml:"clone"`
	Agents map[string]Agent `yaml:"agents,omitempty"`
	Tools  map[string]Tool  `yaml:"tools,omitempty"`
	Repos  map[string]Repo  `yaml:"repos,omitempty"`
	// Triggers are by the names in their URLs.
	Triggers map[string]Trigger `yaml:"triggers,omitempty"`
	Notify   Notifier           `yaml:"notify,omitempty"`
	// Arbiter is the PostgreSQL connection string.
	Arbiter string `yaml:"arbiter,omitempty"`
}

// Tool is a command that runs without a shell.
type Tool struct {
	Command []string `yaml:"command,flow" json:"command"`
	// Dir is where it runs; the default is the board's parent folder.
	Dir string `yaml:"dir,omitempty" json:"dir"`
	// Env holds KEY=VALUE pairs.
	Env     []string `yaml:"env,omitempty" json:"-"`
	Secrets Secrets  `yaml:",inline" json:"-"`
}

// Agent is a command that is given a prompt and does a task.
type Agent struct {
	// Preset names the preset that it follows. Command is then only the program
	// and the user's arguments, and Env only the user's variables.
	Preset string `yaml:"preset,omitempty" json:"preset,omitempty"`
	Tool   `yaml:",inline"`
	// Resume replaces Command when a conversation goes on; {conversation}
	// stands for its id.
	Resume []string `yaml:"resume,omitempty,flow" json:"resume,omitempty"`
	// Output names the program whose output format stdout has. Empty is plain text.
	// With a Preset it is the same, and is not stored.
	Output string `yaml:"output,omitempty" json:"output,omitempty"`
	// Pool is a name that it shares with the agents that may stand in for it.
	Pool string `yaml:"pool,omitempty" json:"pool,omitempty"`
	// Parallel is how many fresh conversations may run at once; 0 means 1.
	Parallel int `yaml:"parallel,omitempty" json:"parallel"`
	// DailyUSD, DailyRuns and DailyTokens are budgets per day in the policy's zone; 0 means none.
	DailyUSD    float64 `yaml:"daily_usd,omitempty" json:"daily_usd"`
	DailyRuns   int     `yaml:"daily_runs,omitempty" json:"daily_runs"`
	DailyTokens int     `yaml:"daily_tokens,omitempty" json:"daily_tokens"`
}
