package cli

import (
	"io"
	"os"
	"slices"
	"strings"

	"taskboard/cmd/api"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// input is the text that flags give through a file or stdin.
type input struct {
	message, body, data string
	file                api.File
}

func (c *call) readInput() (in input, err error) {
	piped := slices.DeleteFunc([]string{"message", "body-file", "input", "file"}, func(name string) bool { return c.String(name) != "-" })
	if len(piped) > 1 {
		return in, task.Invalid("--%s and --%s both read stdin; give one of them another way", piped[0], piped[1])
	}
	if c.IsSet("body") && c.IsSet("body-file") {
		return in, task.Invalid("--body and --body-file are two bodies; give one")
	}
	if c.String("input") != "" {
		in.data, err = c.readText(c.String("input"))
		if err != nil {
			return in, err
		}
	}
	if c.IsSet("file") {
		in.file, err = c.readFile(c.String("file"))
		if err != nil {
			return in, err
		}
	}
	if c.IsSet("body-file") {
		in.body, err = c.readText(c.String("body-file"))
		if err != nil {
			return in, err
		}
	}
	in.message = c.String("message")
	if in.message == "-" {
		in.message, err = c.readText("-")
	}
	return in, err
}

// readFile reads a task file. One from stdin has no name.
func (c *call) readFile(path string) (file api.File, err error) {
	if path != "-" {
		file.Name = path
	}
	file.Text, err = c.readBytes(path)
	return file, err
}

// readBytes reads a file, or stdin for "-", up to the size of a task file.
func (c *call) readBytes(path string) ([]byte, error) {
	source := c.process.Stdin
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return nil, task.Invalid("%v", err)
		}
		defer func() { _ = file.Close() }()
		source = file
	}
	data, err := io.ReadAll(io.LimitReader(source, taskfile.MaxSize+1))
	if err != nil {
		return nil, task.Invalid("%v", err)
	}
	if len(data) > taskfile.MaxSize {
		return nil, task.Invalid("the text in %s is larger than a task's limit of 1 MiB; keep it in a file, and name that", path)
	}
	return data, nil
}

// readText is readBytes for what must be text.
func (c *call) readText(path string) (string, error) {
	data, err := c.readBytes(path)
	if err != nil {
		return "", err
	}
	text := taskfile.Text(data)
	if strings.Count(text, "\uFFFD") > strings.Count(string(data), "\uFFFD") {
		return "", task.Invalid("the text in %s is not Unicode; save it as UTF-8", path)
	}
	return text, nil
}
