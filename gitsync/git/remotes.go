package git

import (
	"context"
	"os"
	"path/filepath"
	"strings"
)

// HasRemote reports whether the repository's own configuration names a remote.
// It starts a process only if that includes other files, and names none itself.
func (r *Repo) HasRemote() bool {
	config, _ := os.ReadFile(filepath.Join(r.CommonDir, "config"))
	includes := false
	for line := range strings.Lines(strings.ToLower(string(config))) {
		if strings.HasPrefix(strings.TrimSpace(line), `[remote "`) {
			return true
		}
		includes = includes || strings.HasPrefix(strings.TrimSpace(line), "[include")
	}
	if !includes {
		return false
	}
	urls, _ := r.Run(context.Background(), "config", "--local", "--includes", "--get-regexp", `^remote\..*\.url$`) // it fails if there is none
	return len(urls) > 0
}
