package cli

import (
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"taskboard/store/task"
)

// With KillMode=mixed only serve gets the signal, so runs can end within its grace, and it records
// those that it stops. Without OOMPolicy=continue, one agent that runs out of memory stops the service.
const systemdUnit = `[Unit]
Description=Taskboard scanner

[Service]
ExecStart=%s serve --grace 1h
Environment=%s
Environment=%s
KillMode=mixed
TimeoutStopSec=65min
OOMPolicy=continue
Restart=on-failure
RestartSec=10

[Install]
WantedBy=default.target`

const launchdUnit = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key><array><string>%s</string><string>serve</string></array>
  <key>EnvironmentVariables</key>
  <dict>
    <key>TASKBOARD_DIR</key><string>%s</string>
    <key>PATH</key><string>%s</string>
  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><dict><key>SuccessfulExit</key><false/></dict>
  <key>StandardErrorPath</key><string>%s</string>
</dict>
</plist>`

// unit prints a user's service for the board in dir. It has today's PATH, since a service's own lacks most agents.
func (c *call) unit(dir string) error {
	self, err := os.Executable()
	if err != nil {
		return err
	}
	// A package manager's link outlasts an upgrade, and the file behind it does not.
	path := os.Getenv("PATH")
	for _, folder := range filepath.SplitList(path) {
		link := filepath.Join(folder, "taskboard")
		if target, _ := filepath.EvalSymlinks(link); target == self && filepath.IsAbs(link) {
			self = link
			break
		}
	}
	if all := self + dir + path; safe(all) != all || strings.ContainsFunc(all, unicode.IsControl) {
		return task.Invalid("a unit cannot hold the control characters in %q, %q or PATH; rename the folder", self, dir)
	}
	var unit string
	switch c.String("unit") {
	case "systemd":
		// Variables are expanded neither in these settings nor in the program's path, so $ stays single.
		quote := func(text string) string {
			return `"` + strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%").Replace(text) + `"`
		}
		if strings.ContainsAny(self, `"'\`) {
			return task.Invalid("systemd starts no program with a quote or backslash in its path; move %s", self)
		}
		unit = fmt.Sprintf(systemdUnit, quote(self), quote("TASKBOARD_DIR="+dir), quote("PATH="+path))
	case "launchd":
		home, err := os.UserHomeDir()
		if err != nil {
			return err
		}
		label, escape := "taskboard."+task.Digest(dir), html.EscapeString
		unit = fmt.Sprintf(launchdUnit, label, escape(self), escape(dir), escape(path), escape(filepath.Join(home, "Library", "Logs", label+".log")))
	default:
		return task.Invalid("--unit cannot be %q; use systemd or launchd", c.String("unit"))
	}
	return c.result(map[string]string{"unit": unit + "\n"}, func() { c.printf("%s", unit) })
}
