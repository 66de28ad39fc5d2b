package store

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"

	"github.com/mattn/go-sqlite3"
)

// mostGrouped bounds how long a group keeps its first member, and other processes, waiting.
const mostGrouped = 64

// A group is the writes of this process that have queued up behind each other. They
// share a transaction, and so one sync. None returns before that has ended.
type group struct {
	conn
	unlock func()
	// members counts the writes, and stored those that have not failed.
	members, stored int
	changed         bool
	// ended is closed once the transaction has. err then says why none of it is stored.
	ended chan struct{}
	err   error
}

// queue gives writers their turns in the open group.
type queue struct {
	waiting atomic.Int32
	// line is where all wait but those who go ahead.
	line, turn sync.Mutex
	open       *group
}

// Write runs work with the database's write lock held. It is stored whole and durably, or if it fails not at all.
func (s *Store) Write(work func(*Tx) error) error { return s.write(false, work) }

// WriteAhead is Write for one whom others depend on. It passes this process's queue, and waits for no later write.
func (s *Store) WriteAhead(work func(*Tx) error) error { return s.write(true, work) }

func (s *Store) write(ahead bool, work func(*Tx) error) error {
	g, err := s.join(ahead, work)
	if g == nil {
		return err
	}
	// Even a refusal may rest on what the group has yet to store.
	<-g.ended
	if g.err != nil && !Damaged(err) {
		return g.err
	}
	return err
}

// join runs work in the open group or a new one, and ends that unless another writer is waiting.
func (s *Store) join(ahead bool, work func(*Tx) error) (g *group, err error) {
	q := &s.writers
	q.waiting.Add(1)
	if !ahead {
		q.line.Lock()
		defer q.line.Unlock()
	}
	q.turn.Lock()
	defer q.turn.Unlock()
	q.waiting.Add(-1)
	if q.open == nil {
		q.open, err = s.beginGroup()
		if err != nil {
			return nil, err
		}
	}
	g = q.open
	defer func() {
		if ahead || g.err != nil || g.stored == 0 || g.members == mostGrouped || q.waiting.Load() == 0 {
			q.open = nil
			s.endGroup(g)
		}
	}()
	return g, g.run(work)
}

// beginGroup takes the write lock at once: a deferred transaction fails when it meets another writer.
func (s *Store) beginGroup() (*group, error) {
	db, unlock, err := s.acquire()
	if err != nil {
		return nil, err
	}
	g := &group{unlock: unlock, ended: make(chan struct{})}
	g.Conn, err = db.Conn(context.Background())
	if err != nil {
		unlock()
		return nil, err
	}
	_, g.err = g.Exec("BEGIN IMMEDIATE")
	if g.err == nil && s.dir != "" {
		// A writer's page cache fills only in a long import.
		_, g.err = g.Exec("PRAGMA cache_size = -24000")
	}
	if g.err != nil {
		s.endGroup(g)
		return nil, g.err
	}
	return g, nil
}

// run undoes a member that fails or panics. The first needs no savepoint, which
// would copy each page that a long import changes: the group ends with its failure.
func (g *group) run(work func(*Tx) error) (err error) {
	g.members++
	first, kept := g.members == 1, false
	if !first {
		_, g.err = g.Exec("SAVEPOINT member")
		if g.err != nil {
			return g.err
		}
		defer func() { g.err = g.leave(kept, err) }()
	}
	tx := newTx(g.conn)
	if err := work(tx); err != nil {
		return err
	}
	if err := tx.index(); err != nil {
		return err
	}
	kept, g.stored, g.changed = true, g.stored+1, g.changed || tx.changed
	return nil
}

// leave ends a member's savepoint. That is gone if SQLite has answered its failure, a full disk say, by rolling back everything.
func (g *group) leave(kept bool, failure error) error {
	end := "RELEASE member"
	if !kept {
		end = "ROLLBACK TO member; " + end
	}
	_, err := g.Exec(end)
	if cause, is := errors.AsType[sqlite3.Error](failure); err != nil && is {
		return cause
	}
	return err
}

func (s *Store) endGroup(g *group) {
	commit := g.err == nil && g.stored > 0
	if commit {
		_, g.err = g.Exec("COMMIT")
	}
	if !commit || g.err != nil {
		_, _ = g.Exec("ROLLBACK")
	}
	_ = g.Close()
	if g.err == nil && g.changed {
		s.Signal()
	}
	g.unlock()
	close(g.ended)
}
