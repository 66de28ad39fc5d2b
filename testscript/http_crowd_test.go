package testscript

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
)

// abandon sends a request, and leaves without its answer.
func (b webBoard) abandon(path, body string) {
	ctx, leave := context.WithCancel(context.Background())
	defer leave()
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{GotFirstResponseByte: leave, WroteRequest: func(httptrace.WroteRequestInfo) { go leave() }})
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, b.origin+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		b.Error(err)
		return
	}
	req.Header.Set("Authorization", "Bearer "+b.token)
	if response, err := http.DefaultTransport.RoundTrip(req); err == nil {
		_ = response.Body.Close()
	}
}

// crowdWrite is a comment, on the task of its author's name, whose text no other has.
type crowdWrite struct {
	author, text string
	// status is 0 if no answer came.
	status    int
	committed bool
}

// writeUntilKilled has a client comment, be refused half way through an update, and leave, until the server is gone.
func (b webBoard) writeUntilKilled(name string, life int, answered *atomic.Int64) (writes []crowdWrite) {
	for n := 0; ; n++ {
		c := crowdWrite{author: name, text: fmt.Sprintf("said-%s-%d-%d.", name, life, n)}
		path, answer := "/tasks/"+name+"/comment?as="+name, ""
		switch (n + len(name)) % 4 {
		case 0:
			c.status, answer = b.request("PATCH /tasks/"+name+"?as="+name, `{"set":{"title":"Refused"},"status":"in_progress","message":"`+c.text+`"}`)
			if c.status != 0 && c.status != http.StatusConflict {
				b.Errorf("the claim of a blocked task: %d %s", c.status, answer)
			}
		case 1:
			b.abandon(path, `{"message":"`+c.text+`"}`)
			writes = append(writes, c)
			continue
		default:
			c.status, answer = b.request("POST "+path, `{"message":"`+c.text+`"}`)
			if c.status != 0 && c.status != http.StatusOK {
				b.Errorf("a comment: %d %s", c.status, answer)
			}
		}
		c.committed = strings.Contains(answer, `"pending":false`)
		writes = append(writes, c)
		if c.status == 0 {
			return writes
		}
		answered.Add(1)
	}
}

// TestACrowdOfAPIWritersIsKilled has clients, whose changes share transactions, write while serve is killed. Each change that was
// acknowledged must be there once, in a commit of its own under its author's name, and none that was refused.
func TestACrowdOfAPIWritersIsKilled(t *testing.T) {
	t.Parallel()
	w := newBoard(t)
	w.write("gate.md", "---\nid: gate\ntitle: Gate\nstatus: todo\n---\n")
	var names []string
	for i := range 16 {
		name := fmt.Sprint("c", i)
		names = append(names, name)
		w.write(name+".md", "---\nid: "+name+"\ntitle: Kept\nstatus: todo\nblocked_by: [gate]\n---\n")
	}
	w.commit("Plan")

	var writes []crowdWrite
	for life := range 3 {
		b := serveWeb(w)
		var clients sync.WaitGroup
		var answered atomic.Int64
		made := make([][]crowdWrite, len(names))
		for i, name := range names {
			clients.Go(func() { made[i] = b.writeUntilKilled(name, life, &answered) })
		}
		if !eventually(func() bool { return answered.Load() > 40 }) {
			t.Error("the clients got no answers")
		}
		_ = b.process.Process.Kill()
		clients.Wait()
		// Nothing has recovered yet, so what was answered as committed must be there by itself.
		patches := w.must("git", "log", "-p")
		for _, own := range made {
			for _, c := range own {
				if c.committed && !strings.Contains(patches, c.text) {
					t.Errorf("%s was answered as committed, and is not on the branch", c.text)
				}
			}
			writes = append(writes, own...)
		}
	}

	w.must("taskboard", "scan")
	w.expectSound()
	w.expectSameAfterRebuild()
	authors, added := map[string][]string{}, regexp.MustCompile(`(?m)^\+.*(said-\S+)`)
	for commit := range strings.SplitSeq(w.must("git", "log", "-p", "-U0", "--format=%x00%an"), "\x00") {
		author, patch, _ := strings.Cut(commit, "\n")
		found := added.FindAllStringSubmatch(patch, -1)
		if len(found) > 1 || strings.Contains(patch, "Refused") {
			t.Errorf("a commit has two changes, or one that was refused:\n%s", commit)
		}
		for _, text := range found {
			authors[text[1]] = append(authors[text[1]], author)
		}
	}
	for _, c := range writes {
		times, by := strings.Count(w.read(c.author+".md"), c.text), authors[c.text]
		if times > 1 || c.status == http.StatusOK && times != 1 || c.status == http.StatusConflict && times != 0 {
			t.Errorf("%s was answered with %d, and is in its file %d times", c.text, c.status, times)
		}
		if len(by) != times || times == 1 && by[0] != c.author {
			t.Errorf("%s is in its file %d times, by commits of %q", c.text, times, by)
		}
	}
}
