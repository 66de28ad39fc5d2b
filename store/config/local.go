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

// Notifier is the command that is given each new inbox entry on stdin. The zero value is none.
type Notifier struct {
	Tool `yaml:",inline"`
}

// MarshalYAML writes a notifier that has only a command as that list.
func (n Notifier) MarshalYAML() (any, error) {
	if n.Dir == "" && n.Env == nil && n.Secrets.File == "" {
		return n.Command, nil
	}
	return n.Tool, nil
}

// IsZero reports whether there is no command.
func (n Notifier) IsZero() bool { return len(n.Command) == 0 }
