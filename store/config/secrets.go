package config

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"taskboard/store/durable"
	"taskboard/store/secret"
	"taskboard/store/task"
)

// secretsFolder lies in the user's configuration folder, away from the board and from where agents work.
const secretsFolder = "taskboard/secrets"

// Secrets are those variables of a command that are kept out of the local settings.
type Secrets struct {
	// File holds them, as a JSON list of KEY=VALUE.
	File string `yaml:"private_env,omitempty"`
	// Pairs is what LoadLocal found in File, and Unread why it found nothing.
	Pairs  []string `yaml:"-"`
	Unread error    `yaml:"-"`
}

// StoreSecrets moves the secrets in Env to a new file that only its owner can read.
func (t *Tool) StoreSecrets() error {
	var plain, secrets []string
	for _, pair := range t.Env {
		if !secret.In(pair) {
			plain = append(plain, pair)
			continue
		}
		name, _, _ := strings.Cut(pair, "=")
		plain = slices.DeleteFunc(plain, func(earlier string) bool { return strings.HasPrefix(earlier, name+"=") })
		secrets = append(secrets, pair)
	}
	if len(secrets) == 0 {
		return nil
	}
	if !utf8.ValidString(strings.Join(secrets, "\n")) {
		return task.Invalid("a variable is not Unicode text; give it in UTF-8")
	}
	stored, err := storeSecrets(secrets)
	if err != nil {
		return err
	}
	t.Env, t.Secrets = plain, stored
	return nil
}

// storeSecrets puts KEY=VALUE pairs in a file with a random name.
func storeSecrets(pairs []string) (Secrets, error) {
	return StoreSecretsAs(strings.ToLower(rand.Text()), pairs)
}

// StoreSecretsAs puts KEY=VALUE pairs in the file of a name, which only its owner can read.
func StoreSecretsAs(name string, pairs []string) (Secrets, error) {
	home, err := os.UserConfigDir()
	if err != nil {
		return Secrets{}, fmt.Errorf("finding a place for secrets: %w", err)
	}
	file := filepath.Join(home, secretsFolder, name+".json")
	data, _ := json.Marshal(pairs)
	if err := durable.Replace(file, append(data, '\n')); err != nil {
		return Secrets{}, fmt.Errorf("storing secrets: %w", err)
	}
	return Secrets{File: file}, nil
}

// Discard removes the file, if it is one that the board made. One that stays behind does no harm.
func (s Secrets) Discard() {
	if strings.HasSuffix(filepath.Dir(s.File), "/"+secretsFolder) {
		_ = os.Remove(s.File)
	}
}

// Loaded reads File. Unread never quotes the file's content.
func (s Secrets) Loaded() Secrets {
	if s.File == "" {
		return s
	}
	data, err := os.ReadFile(s.File)
	if err != nil {
		s.Unread = fmt.Errorf("its secrets cannot be read: %w", err)
	} else if json.Unmarshal(data, &s.Pairs) != nil {
		s.Unread = fmt.Errorf(`its secrets cannot be read: %s is not a list like ["KEY=VALUE"]`, s.File)
	}
	return s
}

func (l *Local) loadSecrets() {
	l.Notify.Secrets = l.Notify.Secrets.Loaded()
	for name, a := range l.Agents {
		a.Secrets = a.Secrets.Loaded()
		l.Agents[name] = a
	}
	for name, t := range l.Tools {
		t.Secrets = t.Secrets.Loaded()
		l.Tools[name] = t
	}
	for name, t := range l.Triggers {
		t.Secrets = t.Secrets.Loaded()
		l.Triggers[name] = t
	}
}

// commands lists the agents, the tools and the notifier, and for each trigger one that only has its secret.
func (l Local) commands() (all []Tool) {
	all = append(all, l.Notify.Tool)
	for _, a := range l.Agents {
		all = append(all, a.Tool)
	}
	for _, t := range l.Tools {
		all = append(all, t)
	}
	for _, t := range l.Triggers {
		all = append(all, Tool{Secrets: t.Secrets})
	}
	return all
}

// discardUnused removes the secrets of commands that are gone.
func (l Local) discardUnused(before []Tool) {
	for _, was := range before {
		if !slices.ContainsFunc(l.commands(), func(t Tool) bool { return t.Secrets.File == was.Secrets.File }) {
			was.Secrets.Discard()
		}
	}
}

// Masker masks the secrets of all commands here, and those among more KEY=VALUE pairs.
func (l Local) Masker(more []string) secret.Masker {
	pairs := slices.Concat(more, []string{"arbiter=" + l.Arbiter})
	for _, t := range l.commands() {
		pairs = slices.Concat(pairs, t.Env, t.Secrets.Pairs, secret.Options(t.Command))
	}
	for _, a := range l.Agents {
		pairs = append(pairs, secret.Options(a.Resume)...)
	}
	for _, r := range l.Repos {
		pairs = append(pairs, secret.Options(r.Test)...)
	}
	return secret.New(pairs)
}

// Masked returns the tool as it may be shown.
func (t Tool) Masked(m secret.Masker) Tool {
	t.Command = m.MaskAll(t.Command)
	return t
}

// Masked returns the agent as it may be shown.
func (a Agent) Masked(m secret.Masker) Agent {
	a.Tool, a.Resume = a.Tool.Masked(m), m.MaskAll(a.Resume)
	return a
}
