package main

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
)

// nobody owns the server if root runs the benchmark, since PostgreSQL refuses to run as root.
const nobody = 65534

// postgres is a scratch server with its default durability. It listens only on a socket in its private folder.
type postgres struct {
	url, bin string
	folder   place
	owner    *syscall.Credential
}

func startPostgres(home place) (*postgres, error) {
	found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb")
	if onPath, err := exec.LookPath("initdb"); err == nil && found == nil {
		found = []string{onPath}
	}
	if found == nil {
		return nil, fmt.Errorf("%w: PostgreSQL is not installed", errSkipped)
	}
	dir, err := os.MkdirTemp("/tmp", "taskboard-bench-pg-")
	if err != nil {
		return nil, err
	}
	pg := &postgres{
		url: "postgres:///postgres?user=bench&host=" + dir,
		bin: filepath.Dir(found[len(found)-1]), folder: home.in(dir),
	}
	if err := pg.start(); err != nil {
		pg.stop()
		return nil, err
	}
	return pg, nil
}

func (pg *postgres) start() error {
	if os.Geteuid() == 0 {
		pg.owner = &syscall.Credential{Uid: nobody, Gid: nobody}
		if err := os.Chown(pg.folder.dir, nobody, nobody); err != nil {
			return err
		}
	}
	if err := pg.do("initdb", "-D", "data", "-U", "bench", "-A", "trust", "--no-sync"); err != nil {
		return err
	}
	return pg.do("pg_ctl", "start", "-D", "data", "-l", "log", "-o", "-h '' -k "+pg.folder.dir)
}

// do takes no context, so that an interrupted benchmark still stops its server.
func (pg *postgres) do(program string, args ...string) error {
	cmd := exec.Command(filepath.Join(pg.bin, program), args...)
	cmd.Dir, cmd.Env, cmd.SysProcAttr = pg.folder.dir, pg.folder.env, &syscall.SysProcAttr{Credential: pg.owner}
	if out, err := cmd.CombinedOutput(); err != nil {
		return fmt.Errorf("%s: %w: %s", program, err, out)
	}
	return nil
}

func (pg *postgres) stop() {
	_ = errors.Join(pg.do("pg_ctl", "stop", "-D", "data", "-m", "immediate"), os.RemoveAll(pg.folder.dir))
}
