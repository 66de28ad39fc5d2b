package repo

import (
	"context"
	"strconv"
	"strings"
)

// markerSize is git's, unless the attribute conflict-marker-size gives another.
const markerSize = 7

// marked lists the files that have more conflict markers in the tree to than in from.
func (r *Repo) marked(ctx context.Context, id, from, to string) (paths []string, err error) {
	out, err := r.git(ctx, "diff-tree", "-r", "-z", "--raw", "--no-abbrev", "--find-renames", "--text", "--no-textconv", "--diff-filter=d", "-G^(<+|>+) ", from, to)
	if err != nil {
		return nil, err
	}
	for records := fields(out); len(records) > 1; records = records[2:] {
		about := strings.Fields(records[0])
		if strings.HasPrefix(about[4], "R") {
			records = records[1:]
		}
		path := records[1]
		attribute, err := r.git(ctx, "check-attr", "-z", "conflict-marker-size", "--", path)
		if err != nil {
			return nil, err
		}
		size, err := strconv.Atoi(fields(attribute)[2])
		if err != nil || size <= 0 {
			size = markerSize
		}
		added, err := r.addedMarkers(ctx, about[2], about[3], size)
		if err != nil {
			return nil, err
		}
		// A new file may be a fixture, and a longer row of signs a banner. They count only with a merge's label.
		for _, m := range added {
			if m.size == size && about[4] != "A" || r.namesSide(ctx, id, m.label) {
				paths = append(paths, path)
				break
			}
		}
	}
	return paths, nil
}

// marker is a line that could open or close a conflict.
type marker struct {
	size  int
	label string
}

// addedMarkers gives those of at least a size that the blob to has and from, which may be all zeros, has not.
func (r *Repo) addedMarkers(ctx context.Context, from, to string, size int) (added []marker, err error) {
	had := map[string]int{}
	if strings.Trim(from, "0") != "" {
		text, err := r.git(ctx, "cat-file", "blob", from)
		if err != nil {
			return nil, err
		}
		for line := range strings.Lines(text) {
			had[strings.TrimRight(line, "\r\n")]++
		}
	}
	text, err := r.git(ctx, "cat-file", "blob", to)
	for line := range strings.Lines(text) {
		line = strings.TrimRight(line, "\r\n")
		signs, label, found := strings.Cut(line, " ")
		if !found || len(signs) < size || strings.Trim(signs, "<") != "" && strings.Trim(signs, ">") != "" {
			continue
		}
		had[line]--
		if had[line] < 0 {
			added = append(added, marker{len(signs), label})
		}
	}
	return added, err
}

// namesSide reports whether a label is one that git gives a side of a merge in this repository:
// a commit, a branch that the task's tree has been on, or a stash. HEAD tells nothing, as every example has it.
func (r *Repo) namesSide(ctx context.Context, id, label string) bool {
	if label == "Stashed changes" {
		return true
	}
	name, _, _ := strings.Cut(strings.TrimPrefix(label, "parent of "), " ")
	name, _, _ = strings.Cut(name, ":")
	if name == "" || name == "HEAD" {
		return false
	}
	commit, err := r.resolve(ctx, name)
	return err != nil || commit != "" || strings.Contains(r.Existing(id).reflog(), "moving from "+name+" to ")
}
