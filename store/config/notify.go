package config

import (
	"go.yaml.in/yaml/v4"
)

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

func (r *reader) notifier(e entry) Notifier {
	if e.value.Kind == yaml.MappingNode {
		return Notifier{r.tool(e)}
	}
	return Notifier{Tool{Command: r.command(e)}}
}
