package main

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"syscall"
	"time"
)

// remark is one way to comment on a task under a name.
type remark func(name, id string) error

func (p place) remarkByCommand(name, id string) error {
	return p.do("taskboard", "comment", id, "-m", "Noted.", "--as", name)
}

// withAPI gives use a way to comment through the API of a running `serve --web`.
func (p place) withAPI(clients int, use func(remark) error) error {
	return p.whileServing(clients, func(client *http.Client, link *url.URL) error {
		return use(func(name, id string) error {
			return post(client, link, "/tasks/"+id+"/comment?as="+name, `{"message":"Noted."}`)
		})
	})
}

// whileServing runs `serve --web` for as long as use does.
func (p place) whileServing(clients int, use func(*http.Client, *url.URL) error) error {
	var log bytes.Buffer
	cmd := p.command(p.ctx, "taskboard", "serve", "--web", "0", "--json")
	cmd.Stderr = &log
	stdout, err := cmd.StdoutPipe()
	if err != nil {
		return err
	}
	if err := cmd.Start(); err != nil {
		return err
	}
	client := &http.Client{Transport: &http.Transport{MaxIdleConnsPerHost: clients}, Timeout: patience}
	link, err := servedAt(stdout)
	if err == nil {
		err = use(client, link)
	}
	client.CloseIdleConnections()
	err = errors.Join(err, cmd.Process.Signal(syscall.SIGTERM), cmd.Wait())
	if err != nil {
		return fmt.Errorf("%w\nserve said: %.2000s", err, log.String())
	}
	return nil
}

func servedAt(stdout io.Reader) (*url.URL, error) {
	var served struct{ URL string }
	if err := json.NewDecoder(bufio.NewReader(stdout)).Decode(&served); err != nil {
		return nil, err
	}
	return url.Parse(served.URL)
}

// post fails unless the answer says that the change is committed.
func post(client *http.Client, link *url.URL, path, body string) error {
	request, err := http.NewRequest(http.MethodPost, "http://"+link.Host+"/api/v1"+path, strings.NewReader(body))
	if err != nil {
		return err
	}
	request.Header.Set("Authorization", "Bearer "+link.Query().Get("token"))
	response, err := client.Do(request)
	if err != nil {
		return err
	}
	answer, err := io.ReadAll(response.Body)
	if err == nil && !bytes.Contains(answer, []byte(`"pending":false`)) {
		err = fmt.Errorf("POST %s: %s: %.500s", path, response.Status, answer)
	}
	return errors.Join(err, response.Body.Close())
}

// commented is a board on which each write is one comment on the next task.
type commented struct {
	place
	tasks  graph
	writes int
}

// rate has writers comment without a pause, and sees that each comment has a commit of its own.
func (c *commented) rate(writers, each int, write remark) (float64, error) {
	start := time.Now()
	failures := crew(writers, each, func(name string, number int) error { return write(name, c.tasks[(c.writes+number)%len(c.tasks)].id) })
	took := time.Since(start)
	c.writes += writers * each
	if len(failures) > 0 {
		return 0, failures[0]
	}
	commits, err := c.run("git", "rev-list", "--count", "--grep=^Action: comment$", "HEAD")
	if err == nil && commits != fmt.Sprint(c.writes) {
		err = fmt.Errorf("%d comments have made %s commits", c.writes, commits)
	}
	return float64(writers*each) / took.Seconds(), errors.Join(err, c.awaitRepack())
}

func crowd(b *bench, t *table) error {
	p, err := b.writable()
	if err != nil {
		return err
	}
	c := commented{place: p, tasks: typical(b.size())}
	var command, commands, client, clients []float64
	sample := func(rates *[]float64, writers, each int, write remark) error {
		rate, err := c.rate(writers, each, write)
		*rates = append(*rates, rate)
		return err
	}
	for range b.rounds {
		err := errors.Join(sample(&command, 1, b.clients, p.remarkByCommand), sample(&commands, b.clients, b.perClient, p.remarkByCommand))
		if err != nil {
			return err
		}
		// The clients get more to do, so that they too are at it for seconds.
		err = p.withAPI(b.clients, func(write remark) error {
			return errors.Join(sample(&client, 1, b.clients, write), sample(&clients, b.clients, 5*b.perClient, write))
		})
		if err != nil {
			return err
		}
	}
	rate := func(rates []float64) figure { return amount(median(rates), "writes/s") }
	many := fmt.Sprint(b.clients)
	t.add(many+" processes", rate(commands), rate(command).of("one process"), target{})
	t.add(many+" clients of the API", rate(clients), rate(client).of("one client"), target{})
	t.add(many+" clients of the API", rate(clients), rate(commands).of(many+" processes"), atLeast(5))
	t.note("%s tasks on the board. A write is one comment with its own commit; %s were made. Rounds of each, in turn: %d.", grouped(b.size()), grouped(c.writes), b.rounds)
	return nil
}
