package main

import (
	"encoding/json"
	"errors"
	"fmt"
	"net"
	"os"
	"os/exec"
	"slices"
	"strconv"
	"strings"
	"time"
)

// beads is that board in its scratch folder. Early releases keep their data in
// SQLite and answer through a daemon. Later ones keep it in a Dolt server.
type beads struct {
	place
	// server is that daemon or Dolt, while one runs.
	server *exec.Cmd
	// port is Dolt's, and empty for a release that does not use it.
	port string
	// absent is why it cannot be run at all.
	absent error
}

func beadsID(at int) string { return fmt.Sprintf("bd-%d", at+1) }

// beadsFile is the graph as `bd export` writes it. Its most urgent priority is 0.
func beadsFile(g graph) (string, error) {
	const created = "2025-01-01T00:00:00Z"
	var file strings.Builder
	for at, it := range g {
		var dependencies []map[string]string
		for _, blocker := range it.named(beadsID) {
			dependencies = append(dependencies, map[string]string{"issue_id": beadsID(at), "depends_on_id": blocker, "type": "blocks", "created_at": created})
		}
		err := json.NewEncoder(&file).Encode(map[string]any{
			"id": beadsID(at), "title": it.title, "description": it.body, "status": "open", "priority": 5 - it.priority,
			"issue_type": "task", "created_at": created, "updated_at": created, "dependencies": dependencies,
		})
		if err != nil {
			return "", err
		}
	}
	return file.String(), nil
}

// beads prepares that board when it is first asked for. Its server lasts until the run ends.
func (b *bench) beads() *beads {
	if b.bd != nil {
		return b.bd
	}
	bd := &beads{}
	b.bd = bd
	bd.place, bd.absent = b.peer("bd")
	if bd.absent != nil {
		return bd
	}
	help, err := bd.in(b.home.dir).run("bd", "init", "--help")
	if err == nil && strings.Contains(help, "--server-port") {
		err = bd.startDolt(b.home)
	}
	bd.absent = err
	return bd
}

// startDolt gives beads a server of its own. Left alone, it would use whatever listens on MySQL's port.
func (bd *beads) startDolt(home place) error {
	if _, err := exec.LookPath("dolt"); err != nil {
		return fmt.Errorf("%w: this `bd` needs `dolt`, which is not on PATH", errSkipped)
	}
	free, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return err
	}
	address := free.Addr().(*net.TCPAddr)
	bd.port = strconv.Itoa(address.Port)
	bd.env = append(bd.env, "BEADS_DOLT_SERVER_PORT="+bd.port)
	data := bd.in(bd.dir + "-dolt")
	const settings = `{"user.name": "bench", "user.email": "bench@example.com", "metrics.disabled": "true", "versioncheck.disabled": "true"}`
	if err := errors.Join(free.Close(), os.MkdirAll(data.dir, 0o777), home.write(".dolt/config_global.json", settings)); err != nil {
		return err
	}
	return bd.serve(data.command(bd.ctx, "dolt", "sql-server", "--host", "127.0.0.1", "--port", bd.port), "tcp", address.String())
}

// startDaemon runs what an early release would start by itself. Without it, each command first compiles SQLite, which takes over a second.
func (bd *beads) startDaemon() error {
	daemon := bd.command(bd.ctx, "bd", "daemon")
	daemon.Env = slices.Concat(bd.env, []string{"BD_DAEMON_FOREGROUND=1"})
	return bd.serve(daemon, "unix", bd.path(".beads/bd.sock"))
}

// serve starts a server, and waits until it listens.
func (bd *beads) serve(server *exec.Cmd, network, address string) error {
	if err := server.Start(); err != nil {
		return err
	}
	bd.server = server
	for began := time.Now(); time.Since(began) < bd.limit && bd.ctx.Err() == nil; time.Sleep(50 * time.Millisecond) {
		connection, err := net.Dial(network, address)
		if err == nil {
			return connection.Close()
		}
	}
	return fmt.Errorf("%w: `%s` did not answer within %v", errSkipped, strings.Join(server.Args[:2], " "), bd.limit)
}

// stop ends the server, if there is one.
func (bd *beads) stop() {
	if bd != nil && bd.server != nil {
		_ = bd.server.Cancel()
		_ = bd.server.Wait() // it reports the signal
		bd.server = nil
	}
}

// empty makes a new project, with nothing in it.
func (bd *beads) empty(g graph) error {
	if bd.port == "" {
		bd.stop() // the daemon belongs to the last project
	}
	file, err := beadsFile(g)
	if err := errors.Join(err, os.RemoveAll(bd.dir), bd.write("tasks.jsonl", file)); err != nil {
		return err
	}
	setUp := []string{"bd", "init", "--quiet", "--prefix", "bd"}
	if bd.port != "" {
		database := fmt.Sprint("bench", time.Now().UnixNano())
		setUp = append(setUp, "--server", "--server-port", bd.port, "--database", database, "--skip-hooks", "--skip-agents")
	}
	return errors.Join(bd.do("git", "init", "-q"), bd.do(setUp...))
}

// beadsImport loads the graph into an empty project.
func (b *bench) beadsImport() contender {
	g, bd := typical(b.size()), b.beads()
	argv := always("bd", "import", "--input", "tasks.jsonl")
	if bd.port != "" {
		argv = always("bd", "import", "tasks.jsonl")
	}
	return contender{
		at: bd.place, absent: bd.absent, argv: argv,
		before: func(int) error {
			b.loaded["bd"] = fmt.Errorf("%w: `bd import` was stopped after %v", errSkipped, b.limit)
			return bd.empty(g)
		},
		check: func(round int, _ string) error {
			out, err := bd.run("bd", "list", "--json", "--limit", strconv.Itoa(len(g)+1))
			if err == nil {
				err = listsIssues(len(g))(round, out)
			}
			b.loaded["bd"] = err
			return err
		},
	}
}

// filledBeads gives a project that holds the graph, with its server running.
func (b *bench) filledBeads() (place, error) {
	p, err := b.filled("bd", b.beadsImport())
	if err == nil && b.beads().server == nil {
		err = b.beads().startDaemon()
		b.loaded["bd"] = err
	}
	return p, err
}

// listsIssues checks that JSON output is a list of so many.
func listsIssues(want int) func(int, string) error {
	return func(_ int, out string) error {
		var issues []struct{}
		if err := json.Unmarshal([]byte(out), &issues); err != nil {
			return err
		}
		if len(issues) != want {
			return fmt.Errorf("it gave %d issues, not %d", len(issues), want)
		}
		return nil
	}
}

// claim is the command that takes an issue. The releases with SQLite have no --claim.
func (bd *beads) claim(at int) []string {
	if bd.port != "" {
		return []string{"bd", "update", beadsID(at), "--claim", "--json"}
	}
	return []string{"bd", "update", beadsID(at), "--status", "in_progress", "--assignee", "bench", "--json"}
}
