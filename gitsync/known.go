package gitsync

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"slices"
	"syscall"
	"time"

	"github.com/rogpeppe/go-internal/lockedfile"

	"taskboard/gitsync/arbiter"
	"taskboard/store"
	"taskboard/store/config"
	"taskboard/store/durable"
	"taskboard/store/task"
)

const knownFile = "clones.json"

// known is what a clone remembers of the others and of the remote. It is kept apart
// from the database, whose loss must not make a clone think that it is alone.
type known struct {
	// Place tells this folder from a copy of it.
	Place string `json:"place,omitzero"`
	// Others has each other clone's machine, or "" if only its receipts have been seen.
	Others    map[string]string `json:"others,omitempty"`
	Forgotten []string          `json:"forgotten,omitempty"`
	// Sole is the clone that made all receipts, if one did.
	Sole string `json:"sole,omitzero"`
	// Awaited is a clone that may be claiming alone, and has not seen this one.
	Awaited string `json:"awaited,omitzero"`
	// Unheard has the last claim of each task that was made without the arbiter.
	Unheard map[task.ID]arbiter.Proposal `json:"unheard,omitempty"`
	// Behind says that the arbiter refused the last bid for want of a sync.
	Behind bool `json:"behind,omitzero"`
	// Failure is how the last exchange failed, if it did, and Tried is when.
	Failure string    `json:"failure,omitzero"`
	Tried   time.Time `json:"tried,omitzero"`
}

func (k known) alone() bool { return len(k.Others) == 0 }

// learn takes in what the clones have said at the arbiter. One that has spoken there since it was forgotten is back.
func (k *known) learn(me string, met []arbiter.Clone) {
	for _, c := range met {
		k.Forgotten = append(k.Forgotten, c.Forgot...)
	}
	for _, c := range met {
		k.Others[c.ID] = c.Machine
		k.Forgotten = slices.DeleteFunc(k.Forgotten, func(id string) bool { return id == c.ID })
	}
	k.Forgotten = slices.Compact(slices.Sorted(slices.Values(k.Forgotten)))
	maps.DeleteFunc(k.Others, func(id, _ string) bool { return id == me || slices.Contains(k.Forgotten, id) })
	k.Awaited = ""
	for _, id := range slices.Sorted(maps.Keys(k.Others)) {
		other := cloneIn(met, id)
		if other.Alone && !slices.Contains(other.Seen, me) || other.ID == "" && id == k.Sole {
			k.Awaited = id
		}
	}
}

// add notes a clone of which only the id is known.
func (k *known) add(id string) {
	if _, has := k.Others[id]; !has && !slices.Contains(k.Forgotten, id) {
		k.Others[id] = ""
	}
}

func (cl *Clone) known() (known, error) {
	k := known{Others: map[string]string{}, Unheard: map[task.ID]arbiter.Proposal{}}
	data, err := os.ReadFile(cl.Home(knownFile))
	if errors.Is(err, fs.ErrNotExist) {
		return k, nil
	}
	if err == nil {
		err = json.Unmarshal(data, &k)
	}
	if err != nil {
		return k, fmt.Errorf("cannot read %s: %w; delete it, and run `taskboard sync`", cl.Home(knownFile), err)
	}
	return k, nil
}

// changeKnown stores a change durably, if it is one. Changes from all processes take turns.
func (cl *Clone) changeKnown(change func(*known) error) (known, error) {
	unlock, err := lockedfile.MutexAt(cl.Home(knownFile + ".lock")).Lock()
	if err != nil {
		return known{}, err
	}
	defer unlock()
	k, err := cl.known()
	if err != nil {
		return k, err
	}
	before, _ := json.Marshal(k)
	if err := change(&k); err != nil {
		return k, err
	}
	after, err := json.Marshal(k)
	if err != nil || bytes.Equal(before, after) {
		return k, err
	}
	return k, durable.Replace(cl.Home(knownFile), after)
}

// place is the same after the clone's folder has been renamed, and differs in a copy of it.
func (cl *Clone) place() string {
	var folder syscall.Stat_t
	_ = syscall.Stat(cl.Home(), &folder)
	machine, _ := os.ReadFile("/etc/machine-id")
	return task.Digest(fmt.Sprint(folder.Ino), string(machine))
}

// ownID gives a copy of a clone's folder an id of its own. The original may still be at work, so it becomes a known clone.
func (cl *Clone) ownID() error {
	k, unread := cl.known()
	here := cl.place()
	if unread == nil && k.Place != here {
		_, err := cl.changeKnown(func(k *known) error {
			copied := k.Place != "" && k.Place != here
			k.Place = here
			if !copied {
				return nil
			}
			cl.log.Warn("this folder is a copy of a clone, so it becomes a clone of its own", "original", cl.id)
			k.add(cl.id)
			if err := cl.store.Write((*store.Tx).DisownRuns); err != nil {
				return err
			}
			_, err := cl.Configure(func(l *config.Local) error { l.Clone = ""; return nil })
			return err
		})
		if err != nil {
			return err
		}
	}
	// Another process may have done that since the id was read.
	local, err := cl.Local()
	cl.id = cmp.Or(local.Clone, cl.id)
	return err
}

// KnownClone is a clone of this board.
type KnownClone struct {
	ID string `json:"id"`
	// Machine is empty for a clone that is known only by its receipts.
	Machine string `json:"machine"`
	This    bool   `json:"this"`
}

func (c KnownClone) String() string {
	if c.Machine == "" {
		return "clone " + task.OneLine(c.ID, 64)
	}
	return "clone " + task.OneLine(c.ID, 64) + " on " + task.OneLine(c.Machine, 100)
}

// KnownClones lists this clone, and then the others that it knows of. It does not use the network.
func (cl *Clone) KnownClones() ([]KnownClone, error) {
	k, err := cl.known()
	machine, _ := os.Hostname()
	clones := []KnownClone{{cl.id, machine, true}}
	for _, id := range slices.Sorted(maps.Keys(k.Others)) {
		clones = append(clones, KnownClone{ID: id, Machine: k.Others[id]})
	}
	return clones, err
}

// HeldBack says why the git remote would refuse this clone's claims, as far as the last exchange showed:
// a sync is missing, or another clone has not seen this one.
func (cl *Clone) HeldBack(p config.Policy) error {
	if !cl.RemoteArbitrates(p) {
		return nil
	}
	k, err := cl.known()
	if err != nil {
		return err
	}
	if k.Behind {
		return errBehind
	}
	return cl.welcome()
}

// welcome is an error while another clone may be claiming alone, as far as the last exchange showed.
func (cl *Clone) welcome() error {
	k, err := cl.known()
	if err != nil || k.Awaited == "" {
		return err
	}
	other := KnownClone{ID: k.Awaited, Machine: k.Others[k.Awaited]}
	return heldBack(fmt.Sprintf("%s has been working alone and has not seen this clone, which starts nothing until it has; "+
		"run `taskboard sync` there or, if it is gone, `taskboard sync --forget %s` here", other, task.OneLine(other.ID, 64)))
}
