package git

import (
	"context"
	"encoding/binary"
	"os"
	"slices"
	"strings"
	"time"
)

// Shallow lists the commits whose parents a shallow clone lacks, as git keeps them: one a line.
type Shallow string

// Shallow is empty for a clone with all its history.
func (r *Repo) Shallow() (Shallow, error) {
	text, err := os.ReadFile(r.CommonDir + "/shallow")
	if absent(err) {
		return "", nil
	}
	return Shallow(text), err
}

// Cuts reports whether history ends at a commit.
func (s Shallow) Cuts(h Hash) bool { return s != "" && strings.Contains(string(s), h.String()) }

// Step is a commit as Walk meets it.
type Step struct {
	Hash Hash
	At   time.Time
	// Others is a digest of the other commits that wait for their turn, in order, or 0 if none does.
	Others int64
	// Late, unless it is 0, says how many steps ago the first of its parents came.
	// Equal or wrong dates can put a parent before one of its children.
	Late int32
}

// Walk calls each for the commits in the order of `git log tip`, until it returns false: of those
// that a listed commit names as a parent, the latest by its committer's date, and the first named among equals.
// Unlike Log it starts no process, and keeps only the hashes.
func (r *Repo) Walk(ctx context.Context, tip Hash, shallow Shallow, each func(Step) (more bool, err error)) error {
	first, err := r.commitObject(tip)
	if err != nil {
		return err
	}
	// listed has the number of each commit's step, or 0 while it waits.
	waiting, listed := []commitObject{first}, map[Hash]int32{}
	for n := int32(1); len(waiting) > 0; n++ {
		if err := ctx.Err(); err != nil {
			return err
		}
		c := waiting[0]
		waiting, listed[c.Hash] = slices.Delete(waiting, 0, 1), n
		if shallow.Cuts(c.Hash) {
			c.parents = nil
		}
		step := Step{Hash: c.Hash, At: c.At, Others: digestOf(waiting)}
		for _, parent := range c.parents {
			if listed[parent] > 0 {
				step.Late = max(step.Late, n-listed[parent])
			}
		}
		more, err := each(step)
		if err != nil || !more {
			return err
		}
		for _, parent := range c.parents {
			if _, met := listed[parent]; met {
				continue
			}
			next, err := r.commitObject(parent)
			if err != nil {
				return err
			}
			place := 0
			for place < len(waiting) && waiting[place].committed >= next.committed {
				place++
			}
			waiting, listed[parent] = slices.Insert(waiting, place, next), 0
		}
	}
	return nil
}

func digestOf(commits []commitObject) (digest int64) {
	for _, c := range commits {
		digest = digest*1_000_003 + int64(binary.BigEndian.Uint64(c.Hash[:]))
	}
	return digest
}
