package gitsync

import (
	"context"
	"strings"

	"taskboard/gitsync/git"
	"taskboard/store/task"
)

// Authors says who made each of the tasks. It walks history only for those that it has not been asked about before.
func (cl *Clone) Authors(ctx context.Context, v View, tasks []task.Task) (map[task.ID]string, error) {
	authors, sought := map[task.ID]string{}, map[task.ID]string{}
	found := func(id task.ID, name string) {
		authors[id] = name
		cl.authors.Store(id, name)
		delete(sought, id)
	}
	for _, t := range tasks {
		known, _ := cl.authors.Load(t.ID)
		name, remembered := known.(string)
		if remembered {
			authors[t.ID] = name
			continue
		}
		pending, err := v.Pending(t.ID)
		if err != nil {
			return nil, err
		}
		sought[t.ID] = t.Path
		if len(pending) > 0 && pending[0].Create != nil {
			found(t.ID, pending[0].Actor.Name)
		}
	}
	if len(sought) == 0 || v.Tip.IsZero() {
		return authors, nil
	}
	err := cl.repo.Log(ctx, func(e git.Entry) bool {
		event := v.event(e)
		for _, id := range event.Tasks {
			if sought[id] != "" {
				found(id, event.Author)
			}
		}
		return len(sought) > 0
	}, "--grep=^Action: create$", v.Tip.String())
	if err != nil || len(sought) == 0 {
		return authors, err
	}

	// The others are files that somebody committed.
	args := []string{"log", "--no-show-signature", "--no-renames", "--diff-filter=A", "--invert-grep", "--grep=^Action: ", "--name-only", "-z", "--format=%x01%an%x01%ae", v.Tip.String(), "--"}
	for _, path := range sought {
		args = append(args, ":(literal)"+path)
	}
	out, err := cl.repo.Run(ctx, args...)
	if err != nil {
		return nil, err
	}
	added, author := map[string]string{}, ""
	for field := range strings.SplitSeq(string(out), "\x00") {
		field = strings.TrimPrefix(field, "\n")
		identity, opens := strings.CutPrefix(field, "\x01")
		if opens {
			name, email, _ := strings.Cut(identity, "\x01")
			author = v.Policy.NameOf(name, email)
		} else {
			added[field] = author
		}
	}
	for id, path := range sought {
		found(id, added[path])
	}
	return authors, nil
}
