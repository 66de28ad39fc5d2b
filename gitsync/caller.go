package gitsync

import (
	"context"
	"strings"
	"sync"
	"time"
	"unicode"
	"unicode/utf8"

	"taskboard/gitsync/git"
	"taskboard/store/board"
	"taskboard/store/config"
	"taskboard/store/task"
)

// gitUser remembers git's user for a moment, so that a server starts no process for each request.
type gitUser struct {
	mu     sync.Mutex
	person git.Person
	asked  time.Time
}

func (u *gitUser) get(ctx context.Context, repo *git.Repo) git.Person {
	u.mu.Lock()
	defer u.mu.Unlock()
	if time.Since(u.asked) > time.Second {
		// One caller's leaving must not give the others a wrong name.
		u.person, u.asked = repo.User(context.WithoutCancel(ctx)), time.Now()
	}
	return u.person
}

// Identify returns the function that tells, given the policy, who the caller is.
func (cl *Clone) Identify(ctx context.Context, c board.Caller) (func(config.Policy) task.Actor, error) {
	name := strings.TrimPrefix(strings.TrimSpace(c.Name), "@")
	if c.Name != "" && (name == "" || len(name) > 100 || !utf8.ValidString(name) || strings.ContainsFunc(name, unicode.IsControl)) {
		return nil, task.Invalid("%q cannot be an actor's name; give one line of at most 100 characters", c.Name)
	}
	agent := task.Actor{Name: name}
	if name != "" {
		local, _ := cl.Local() // whatever needs the settings says what is wrong with them
		agent.Pool = local.Agents[name].Pool
	}
	if name != "" && (c.Agent || c.Run != "") {
		return func(config.Policy) task.Actor { return agent }, nil
	}
	// During a run git's author is the agent, so its user says nothing about who is a person.
	user := cl.user.get(ctx, cl.repo)
	return func(p config.Policy) task.Actor {
		if name == "" || name == user.Name || task.SameName(name, p.PersonAt(user.Email)) {
			return task.Actor{Name: p.NameOf(user.Name, user.Email), Email: user.Email, Person: !c.Agent && c.Run == ""}
		}
		return task.Actor{Name: name, Person: p.IsPerson(name), Pool: agent.Pool}
	}, nil
}

// Actor says who the caller is under a policy.
func (cl *Clone) Actor(ctx context.Context, c board.Caller, p config.Policy) (task.Actor, error) {
	actor, err := cl.Identify(ctx, c)
	if err != nil {
		return task.Actor{}, err
	}
	return actor(p), nil
}

// Admit counts the new task files that an agent is about to commit as delegated, and reports those past a limit.
func (cl *Clone) Admit(ctx context.Context, c board.Caller, added []task.Task) (refused task.Problems, err error) {
	if c == (board.Caller{}) || len(added) == 0 {
		return nil, nil
	}
	actor, err := cl.Identify(ctx, c)
	if err != nil {
		return nil, err
	}
	err = cl.Write(ctx, func(tx *Tx) error {
		refused, err = tx.Operate(c, actor(tx.Policy), board.Checked{}).Admit(added, "`taskboard create` puts it in backlog for a person")
		return err
	})
	return refused, err
}
