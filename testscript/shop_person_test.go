package testscript

import (
	"fmt"
	"math/rand/v2"
	"sync"
	"time"
)

// shopPerson edits and commits in their checkout of the target, and remembers what must survive.
type shopPerson struct {
	world
	random *rand.Rand
	moves  int
	// files has the text of each file that only the person writes, committed or not.
	files map[string]string
	// subjects are those of the commits that git accepted.
	subjects []string
	// listed are their lines in list.txt, which agents change too.
	listed    []string
	listDirty bool
}

// workDuring makes a move whenever an agent has worked or the target has moved, until do returns.
// Pacing them by the board keeps a slow machine from adding commits faster than work can land.
func (p *shopPerson) workDuring(do func()) {
	if !p.listDirty && p.random.IntN(4) == 0 {
		p.editList()
	}
	var working sync.WaitGroup
	ended := make(chan struct{})
	working.Go(func() {
		progress := func() string { return p.read("../journal") + p.read(".git/refs/heads/main") }
		for seen := progress(); ; {
			select {
			case <-ended:
				return
			case <-time.After(5 * time.Millisecond):
			}
			if progress() != seen {
				p.move()
				seen = progress()
			}
		}
	})
	do()
	close(ended)
	working.Wait()
}

func (p *shopPerson) move() {
	p.expectFiles()
	p.moves++
	own := fmt.Sprintf("mine-%d.txt", p.moves)
	switch p.random.IntN(8) {
	case 0:
		p.edit(own)
		p.run("git", "add", own)
		p.tryCommit()
	case 1:
		p.edit("draft.txt")
		p.tryCommit("-a")
	case 2:
		p.commitList()
	case 3:
		p.edit(own)
		p.run("git", "add", own)
	case 4:
		p.edit("untracked.txt")
	case 5:
		p.edit("ignored.local")
	default:
		p.edit("draft.txt")
	}
}

func (p *shopPerson) edit(name string) {
	p.files[name] += fmt.Sprintf("move %d\n", p.moves)
	p.write(name, p.files[name])
}

// editList leaves an uncommitted edit in the way of landings. No scanner may be running:
// git itself cannot keep an edit that is saved in the instant in which it replaces the file.
func (p *shopPerson) editList() {
	line := fmt.Sprintf("person-%d", len(p.listed))
	p.write("list.txt", p.read("list.txt")+line+"\n")
	p.listed, p.listDirty = append(p.listed, line), true
}

func (p *shopPerson) commitList() {
	if p.listDirty && (p.tryCommit("list.txt") || p.run("git", "diff", "--quiet", "HEAD", "list.txt").code == 0) {
		p.listDirty = false
	}
}

// tryCommit may fail on a lock, as any git command beside another.
func (p *shopPerson) tryCommit(args ...string) bool {
	subject := fmt.Sprintf("By hand %d", len(p.subjects))
	if p.run(append([]string{"git", "commit", "-q", "-m", subject}, args...)...).code != 0 {
		return false
	}
	p.subjects = append(p.subjects, subject)
	return true
}

func (p *shopPerson) expectFiles() {
	for name, want := range p.files {
		if got := p.read(name); got != want {
			p.Errorf("the person's %s was %q and is %q", name, want, got)
			p.files[name] = got
		}
	}
}
