package migrate

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"taskboard/store/schedule"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// maxSource is the size past which a source file is refused unread.
const maxSource = 256 << 20

// reader knows one format.
type reader struct {
	format string
	read   func(p *planner, path string) error
}

func readers() []reader {
	return []reader{
		{"scheduler", (*planner).scheduler},
		{"tasks-json", (*planner).tasksJSON},
		{"backlog-md", (*planner).backlog},
		{"beads", (*planner).beads},
		{"checklist", (*planner).checklist},
		{"task-master", (*planner).taskMaster},
		{"github-issues", (*planner).githubIssues},
	}
}

// Formats names what a Source's Format can be.
func Formats() (names []string) {
	for _, r := range readers() {
		names = append(names, r.format)
	}
	return names
}

// readSource plans the migration of path, which is the source itself or the project
// folder that holds it. An unknown format, or a source that is missing or
// wholly unreadable, is a task.ErrInvalid. The source is never changed.
func readSource(format, path string, o options) (Plan, error) {
	i := slices.Index(Formats(), format)
	if i < 0 {
		return Plan{}, task.Invalid("unknown format %q; give --from %s", format, task.Either(Formats()))
	}
	zone, err := schedule.Zone(cmp.Or(o.TZ, o.Context.Zone.String()))
	if err != nil {
		return Plan{}, task.Invalid("--tz: %v", err)
	}
	p := planner{context: o.Context, zone: zone, now: o.Now, format: format, source: path, gathers: o.Assigned}
	err = readers()[i].read(&p, path)
	plan := p.plan()
	if err == nil && len(plan.Drafts) == 0 && p.unreadable != nil {
		err = p.unreadable
	}
	if err != nil {
		return Plan{}, task.Invalid("cannot migrate %s as %s: %v; check the path, the file and --from", path, format, err)
	}
	return plan, nil
}

// locate gives the first of the names that exists inside path, or else path.
func locate(path string, names ...string) string {
	for _, name := range names {
		inside := filepath.Join(path, name)
		if _, err := os.Stat(inside); err == nil {
			return inside
		}
	}
	return path
}

// entries lists the paths in a folder, or path alone if it is a file.
func entries(path string) ([]string, error) {
	info, err := os.Stat(path)
	if err != nil || !info.IsDir() {
		return []string{path}, cause(err)
	}
	found, err := os.ReadDir(path)
	paths := make([]string, len(found))
	for i, entry := range found {
		paths[i] = filepath.Join(path, entry.Name())
	}
	return paths, cause(err)
}

func readText(path string) (string, error) {
	raw, err := readFile(path)
	return taskfile.Text(raw), err
}

// readFile never opens a pipe or a device, which could block for ever.
func readFile(path string) ([]byte, error) {
	info, err := os.Stat(path)
	switch {
	case err != nil:
		return nil, cause(err)
	case !info.Mode().IsRegular():
		return nil, errors.New("it is not a file")
	case info.Size() > maxSource:
		return nil, fmt.Errorf("it is larger than %d MiB", maxSource>>20)
	}
	raw, err := os.ReadFile(path)
	return raw, cause(err)
}

// cause strips the path from an error, for messages that name it already.
func cause(err error) error {
	if failure, ok := errors.AsType[*fs.PathError](err); ok {
		return failure.Err
	}
	return err
}
