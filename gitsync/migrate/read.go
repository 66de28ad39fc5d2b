package migrate

import (
	"cmp"
	"os"
	"path/filepath"

	"taskboard/store/schedule"
	"taskboard/store/task"
)

// Read plans the migration of path, which is the source itself or the project
// folder that holds it. An unknown format, or a source that is missing or
// wholly unreadable, is a task.ErrInvalid. The source is never changed.
func Read(format, path string, o Options) (Plan, error) {
	read, ok := map[string]func(*planner, string) error{
		"scheduler":     (*planner).scheduler,
		"tasks-json":    (*planner).tasksJSON,
		"backlog-md":    (*planner).backlog,
		"beads":         (*planner).beads,
		"checklist":     (*planner).checklist,
		"task-master":   (*planner).taskMaster,
		"github-issues": (*planner).githubIssues,
	}[format]
	if !ok {
		return Plan{}, task.Invalid("unknown format %q; give --from scheduler, tasks-json, backlog-md, beads, checklist, task-master or github-issues", format)
	}
	zone, err := schedule.Zone(cmp.Or(o.TZ, o.Context.Zone.String()))
	if err != nil {
		return Plan{}, task.Invalid("--tz: %v", err)
	}
	p := planner{context: o.Context, zone: zone, now: o.Now, format: format, origin: path, gathers: o.Assigned}
	err = read(&p, path)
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
