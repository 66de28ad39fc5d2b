package agent

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"taskboard/gitsync/proc"
	"taskboard/store/config"
	"taskboard/store/task"
)

// The placeholders in an agent's command and environment.
const (
	conversationMark = "{conversation}"
	// selfMark is this program's path. Between double quotes it is escaped
	// as JSON, which TOML reads too.
	selfMark = "{taskboard}"
)

// variables gives the KEY=VALUE pairs that tell an agent, and its MCP server,
// which run they serve.
func (c Call) variables(conversation string) []string {
	context := "fresh"
	if c.Conversation.ID != "" {
		context = "resume"
	}
	return []string{
		"TASKBOARD_DIR=" + c.Board,
		"TASKBOARD_TASK=" + string(c.Task),
		"TASKBOARD_RUN=" + string(c.Run),
		"TASKBOARD_ACTOR=" + c.Name,
		"TASKBOARD_TOKEN=" + c.Token,
		"TASKBOARD_CONTEXT=" + context,
		"TASKBOARD_CONVERSATION=" + conversation,
	}
}

func variableNames() []string {
	names := Call{}.variables("")
	for i, pair := range names {
		names[i], _, _ = strings.Cut(pair, "=")
	}
	return names
}

// job fills in the placeholders.
func (c Call) job(conversation string) (job proc.Job, err error) {
	c.Agent = expand(c.Agent, c.Work)
	tool := c.Agent.Tool
	if c.Conversation.ID != "" && len(c.Agent.Resume) > 0 {
		tool.Command = c.Agent.Resume
	}
	self, err := os.Executable()
	if err != nil {
		return job, fmt.Errorf("finding the taskboard program for agent %s: %w", c.Name, err)
	}
	replacer := strings.NewReplacer(conversationMark, conversation, `"`+selfMark+`"`, toJSON(self), selfMark, self)
	tool.Command, tool.Env = slices.Clone(tool.Command), slices.Clone(tool.Env)
	for _, words := range [][]string{tool.Command, tool.Env} {
		for i, word := range words {
			words[i] = replacer.Replace(word)
		}
	}
	job = newJob(tool, c.Name, c.Dir, c.variables(conversation))
	job.Masker = c.Masker
	job.Stdin, job.Timeout, job.Lock, job.Before = []byte(c.Prompt), c.Timeout, c.Lock, c.Before
	return job, nil
}

// newJob runs a command under a name. The command's own Env may change its git
// identity and PATH, but not the board's variables.
func newJob(tool config.Tool, name, dir string, variables []string) proc.Job {
	email := task.Actor{Name: name}.Address()
	env := []string{"GIT_AUTHOR_NAME=" + name, "GIT_AUTHOR_EMAIL=" + email, "GIT_COMMITTER_NAME=" + name, "GIT_COMMITTER_EMAIL=" + email}
	// The prompt says to type `taskboard`, which a service's PATH often lacks.
	path := filepath.SplitList(os.Getenv("PATH"))
	if self, err := os.Executable(); err == nil && !slices.Contains(path, filepath.Dir(self)) {
		env = append(env, "PATH="+strings.Join(append(path, filepath.Dir(self)), ":"))
	}
	job := proc.Job{Argv: tool.Command, Dir: dir, Env: slices.Concat(env, tool.Secrets.Pairs, tool.Env, variables)}
	job.Env = append(job.Env, gitSettings+"="+strings.TrimSpace(variable(&job, gitSettings)+" "+noHousekeeping))
	return job
}

// A job's git starts no housekeeping: that would be killed with the job, and leave its locks in a person's repository.
// The variable is the one in which git passes on -c. GIT_CONFIG_KEY_0 will not do: an agent program may withhold
// variables with KEY in their names from the commands that it runs, and git then fails.
const (
	gitSettings    = "GIT_CONFIG_PARAMETERS"
	noHousekeeping = "'gc.auto=0' 'maintenance.auto=false'"
)

// variable gives the value that a job's program will see.
func variable(job *proc.Job, name string) string {
	for _, pair := range slices.Backward(job.Env) {
		if value, ok := strings.CutPrefix(pair, name+"="); ok {
			return value
		}
	}
	return os.Getenv(name)
}

// tempFile writes a file in a private folder, where a program can also replace it by renaming.
func tempFile(name string, content []byte) (path string, remove func(), err error) {
	dir, err := os.MkdirTemp("", "taskboard-")
	if err != nil {
		return "", nil, err
	}
	path, remove = filepath.Join(dir, name), func() { _ = os.RemoveAll(dir) }
	if err := os.WriteFile(path, content, 0o600); err != nil {
		remove()
		return "", nil, err
	}
	return path, remove, nil
}

// toJSON is for values made of strings, which always encode.
func toJSON(value any) string {
	encoded, _ := json.Marshal(value)
	return string(encoded)
}
