package git

import (
	"os"
	"path/filepath"
	"strings"
)

// HasRemote reports whether the repository's own configuration names a remote. It starts no process.
func (r *Repo) HasRemote() bool {
	config, _ := os.ReadFile(filepath.Join(r.CommonDir, "config"))
	for line := range strings.Lines(strings.ToLower(string(config))) {
		if strings.HasPrefix(strings.TrimSpace(line), `[remote "`) {
			return true
		}
	}
	return false
}
