package agent

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// geminiHome makes a home for one run of Gemini CLI, which has no flag for an MCP
// server and reads further settings files only if root owns them. All in it is a
// link to the user's own, so logins and conversations are shared, except for a copy
// of the settings. That adds the board's server, and a policy that allows the
// shell commands which begin with one of commands.
func geminiHome(user string, commands []string) (home string, remove func(), err error) {
	if !filepath.IsAbs(user) {
		return "", nil, errors.New("HOME or GEMINI_CLI_HOME must be an absolute path")
	}
	rules := "[[rule]]\ntoolName = \"run_shell_command\"\ncommandPrefix = " + toJSON(commands) + "\ndecision = \"allow\"\npriority = 0\n"
	policy, remove, err := tempFile("taskboard.toml", []byte(rules))
	if err != nil {
		return "", nil, err
	}
	home = filepath.Dir(policy)
	if err := furnishGeminiHome(home, user, policy); err != nil {
		remove()
		return "", nil, err
	}
	return home, remove, nil
}

func furnishGeminiHome(home, user, policy string) error {
	own := filepath.Join(user, ".gemini")
	settings, err := geminiSettings(own, policy)
	if err != nil {
		return err
	}
	// Conversations are kept in tmp, which must outlast the run even if Gemini CLI has never run before.
	if err := errors.Join(os.MkdirAll(filepath.Join(own, "tmp"), 0o700), os.Mkdir(filepath.Join(home, ".gemini"), 0o700)); err != nil {
		return err
	}
	entries, err := os.ReadDir(own)
	if err != nil {
		return err
	}
	links := []string{".env", ".agents"}
	for _, entry := range entries {
		if entry.Name() != "settings.json" && !strings.HasSuffix(entry.Name(), ".lock") {
			links = append(links, filepath.Join(".gemini", entry.Name()))
		}
	}
	for _, name := range links {
		if err := os.Symlink(filepath.Join(user, name), filepath.Join(home, name)); err != nil {
			return err
		}
	}
	return os.WriteFile(filepath.Join(home, ".gemini", "settings.json"), settings, 0o600)
}

// geminiSettings gives the settings in the folder own, with the board's server and one more policy.
func geminiSettings(own, policy string) ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	path := filepath.Join(own, "settings.json")
	text, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		text = []byte("{}")
	} else if err != nil {
		return nil, err
	}
	// The file may have comments: keep the strings, and drop those.
	text = regexp.MustCompile(`("(?:\\.|[^"\\])*")|//.*|/\*(?s:.*?)\*/`).ReplaceAll(text, []byte("$1 "))
	settings := map[string]any{}
	if err := json.Unmarshal(text, &settings); err != nil {
		return nil, fmt.Errorf("reading %s: %w", path, err)
	}
	if settings == nil {
		return nil, fmt.Errorf("%s is not a JSON object", path)
	}

	// Gemini CLI keeps variables that look like secrets from a server, unless they are named.
	env := map[string]string{}
	for _, name := range variableNames() {
		env[name] = "${" + name + "}"
	}
	servers, _ := settings["mcpServers"].(map[string]any)
	if servers == nil {
		servers = map[string]any{}
	}
	servers["taskboard"] = map[string]any{"command": self, "args": []string{"mcp"}, "trust": true, "env": env}
	settings["mcpServers"] = servers

	// Naming any policy turns the user's folder of them off, and their denials with it.
	policies, _ := settings["policyPaths"].([]any)
	if len(policies) == 0 {
		policies = []any{filepath.Join(own, "policies")}
	}
	settings["policyPaths"] = slices.Concat(policies, []any{policy})
	return json.Marshal(settings)
}
