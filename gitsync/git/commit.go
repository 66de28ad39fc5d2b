package git

import (
	"bytes"
	"context"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing"
)

// Person is the author of a commit.
type Person struct{ Name, Email string }

// Entry is a commit as Log reports it.
type Entry struct {
	Hash    Hash
	Author  Person
	At      time.Time
	Message string
}

// commitHeader returns a commit's tree and its first parent, if any, and parses no more. Zero has neither.
func (r *Repo) commitHeader(commit Hash) (root, parent Hash, err error) {
	if commit.IsZero() {
		return Hash{}, Hash{}, nil
	}
	data, err := r.read(commit, plumbing.CommitObject, anySize)
	if err != nil {
		return Hash{}, Hash{}, err
	}
	first, _, _ := bytes.Cut(data, []byte("\n"))
	root, err = parseHash(strings.TrimPrefix(string(first), "tree "), "commit "+commit.String())
	return root, firstParent(data), err
}

func firstParent(commit []byte) Hash {
	_, rest, _ := bytes.Cut(commit, []byte("\n"))
	second, _, _ := bytes.Cut(rest, []byte("\n"))
	name, has := bytes.CutPrefix(second, []byte("parent "))
	if !has {
		return Hash{}
	}
	return plumbing.NewHash(string(name))
}

// Parent gives a commit's first parent, which is zero for a root.
func (r *Repo) Parent(commit Hash) (Hash, error) {
	_, parent, err := r.commitHeader(commit)
	return parent, err
}

// commitObject is all of a commit that Entry and Walk need.
type commitObject struct {
	Entry
	parents   []Hash
	committed int64
	// recoded says that its text is not UTF-8.
	recoded bool
}

func (r *Repo) commitObject(h Hash) (commitObject, error) {
	data, err := r.read(h, plumbing.CommitObject, anySize)
	if err != nil {
		return commitObject{}, err
	}
	data, _, _ = bytes.Cut(data, []byte{0})
	header, message, _ := strings.Cut(string(data), "\n\n")
	c := commitObject{Entry: Entry{Hash: h, Message: message}}
	for line := range strings.SplitSeq(header, "\n") {
		key, value, _ := strings.Cut(line, " ")
		switch key {
		case "parent":
			c.parents = append(c.parents, plumbing.NewHash(value))
		case "author":
			name, rest, _ := strings.Cut(value, "<")
			email, _, _ := strings.Cut(rest, ">")
			c.Author, c.At = Person{strings.TrimRight(name, " \t"), email}, time.Unix(secondsOf(value), 0).UTC()
		case "committer":
			c.committed = secondsOf(value)
		case "encoding":
			c.recoded = true
		}
	}
	return c, nil
}

// secondsOf reads the date in "NAME <EMAIL> SECONDS ZONE", or gives 0.
func secondsOf(identity string) int64 {
	date := strings.TrimSpace(identity[strings.LastIndexByte(identity, '>')+1:])
	digits, _, _ := strings.Cut(date, " ")
	seconds, _ := strconv.ParseInt(digits, 10, 64)
	return seconds
}

// Entry reads one commit as Log would report it, and its parents.
func (r *Repo) Entry(ctx context.Context, h Hash) (e Entry, parents []Hash, err error) {
	c, err := r.commitObject(h)
	if err == nil && c.recoded {
		err = r.Log(ctx, func(e Entry) bool {
			c.Entry = e
			return true
		}, "-1", h.String(), "--")
	}
	return c.Entry, c.parents, err
}

// Changed lists the files in which a commit differs from its first parent. Where a shallow clone begins, all are new.
func (r *Repo) Changed(commit Hash) ([]Change, error) {
	_, parent, err := r.commitHeader(commit)
	if err != nil {
		return nil, err
	}
	shallow, err := r.Shallow()
	if err != nil {
		return nil, err
	}
	if shallow.Cuts(commit) {
		parent = Hash{}
	}
	return r.Diff(parent, commit)
}
