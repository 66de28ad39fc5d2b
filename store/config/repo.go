package config

import (
	"path/filepath"

	"taskboard/store/task"
)

// Repo is a code repository in which tasks are done.
type Repo struct {
	// Path is the absolute path of the person's checkout.
	Path string `yaml:"path" json:"path"`
	// Branch is the target, on which work lands.
	Branch string `yaml:"branch" json:"branch"`
	// Test is the command that work must pass. It is empty only with NoTest.
	Test   []string `yaml:"test,omitempty,flow" json:"test"`
	NoTest bool     `yaml:"no_test,omitempty" json:"no_test"`
	// Setup names the tool that runs once in each new work tree.
	Setup string `yaml:"setup,omitempty" json:"setup,omitempty"`
	// Copy holds the patterns of the ignored files that each work tree gets from the checkout.
	Copy []string `yaml:"copy,omitempty,flow" json:"copy,omitempty"`
	// Push makes the remote's branch the target.
	Push bool `yaml:"push,omitempty" json:"push"`
}

func (r *reader) repo(parent entry) Repo {
	var repo Repo
	before := len(r.problems)
	for _, e := range r.entries(parent, task.Bare) {
		switch e.normal {
		case "path":
			repo.Path = r.text(e)
		case "branch":
			repo.Branch = r.text(e)
		case "test":
			repo.Test = r.command(e)
		case "notest":
			repo.NoTest = r.boolean(e)
		case "setup":
			repo.Setup = r.text(e)
		case "copy":
			for _, item := range r.items(e) {
				repo.Copy = append(repo.Copy, item.value.Value)
			}
		case "push":
			repo.Push = r.boolean(e)
		default:
			r.unknown(e, "path", "branch", "test", "no_test", "setup", "copy", "push")
		}
	}
	switch {
	case len(r.problems) > before:
	case !filepath.IsAbs(repo.Path):
		r.fault(parent.line, "write path: /the/whole/path", "%s has no absolute path", parent.key)
	case repo.Branch == "":
		r.fault(parent.line, "add branch: main", "%s names no branch to land on", parent.key)
	case repo.Test == nil && !repo.NoTest:
		r.fault(parent.line, "add test: [program, argument], or no_test: true to land work untested", "%s has no test command", parent.key)
	case repo.Test != nil && repo.NoTest:
		r.fault(parent.line, "remove one of them", "%s has both test and no_test", parent.key)
	}
	return repo
}
