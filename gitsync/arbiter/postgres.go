package arbiter

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net"
	"reflect"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"taskboard/gitsync/git"
	"taskboard/store/task"
)

// patience bounds each exchange.
const patience = 5 * time.Second

// The table's name carries its format. The lock keeps two first users from both creating it.
const schema = `SELECT pg_advisory_xact_lock(hashtext('taskboard_claims_1'));
CREATE TABLE IF NOT EXISTS taskboard_claims_1 (
	board       text NOT NULL,
	task        text NOT NULL,
	marks       jsonb NOT NULL DEFAULT '{}',
	run         jsonb,
	lease_until timestamptz,
	lapsed      boolean NOT NULL DEFAULT false,
	PRIMARY KEY (board, task)
);
CREATE INDEX IF NOT EXISTS taskboard_claims_1_leases ON taskboard_claims_1 (board, lease_until) WHERE lease_until IS NOT NULL`

// postgres keeps one row per board and task, with a lease on the server's clock. It reconnects by itself.
type postgres struct {
	rules
	pool  *pgxpool.Pool
	board string
	ready atomic.Bool
	met   atomic.Value // []Clone
}

// clonesRow is the task column of the row that holds a board's clones. No task has this id.
const clonesRow task.ID = ""

// document is the marks column. All is kept in the one table, since its user may have no right to alter it.
type document struct {
	task.Marks
	By     Winner  `json:"by,omitzero"`
	Clones []Clone `json:"clones,omitempty"`
}

// Open prepares a keeper in PostgreSQL. It does not connect yet.
func Open(connection, board string) (Keeper, error) {
	config, err := pgxpool.ParseConfig(connection)
	if err != nil {
		return nil, task.Invalid("the arbiter's connection string cannot be read; it looks like postgres://USER:PASSWORD@HOST/DATABASE")
	}
	config.ConnConfig.ConnectTimeout = patience
	// A connection may have outlived its server.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true }
	// Behind a transaction pooler, a named statement would be left on another client's connection.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	if err != nil {
		return nil, unreachable(err)
	}
	g := &postgres{pool: pool, board: board}
	g.rules = rules{g}
	return g, nil
}

func (g *postgres) RenewEvery(length time.Duration) time.Duration { return length / 6 }

func (g *postgres) Prune(context.Context, git.Hash, func(task.ID, task.Marks) bool) error { return nil }

func (g *postgres) Met() []Clone {
	clones, _ := g.met.Load().([]Clone)
	return clones
}

func (g *postgres) Seen() map[task.ID]Entry { return nil }

func (g *postgres) Close() { g.pool.Close() }

// unreachable names the kind of an error. The driver's own words hold the host, user and database.
func unreachable(err error) error {
	if err == nil {
		return nil
	}
	cause := "the connection failed"
	if server, ok := errors.AsType[*pgconn.PgError](err); ok {
		cause = map[string]string{"28": "the login was refused", "3D": "the database does not exist", "42": "the user may not do this", "57": "it is starting or stopping"}[server.Code[:2]]
		cause = fmt.Sprintf("PostgreSQL error %s %s", server.Code, cause)
	} else if errno, ok := errors.AsType[syscall.Errno](err); ok {
		cause = errno.Error()
	} else if _, ok := errors.AsType[*net.DNSError](err); ok {
		cause = "its host is unknown"
	} else if errors.Is(err, context.DeadlineExceeded) {
		cause = "it did not answer in time"
	}
	return fmt.Errorf("%w (%s), so this clone claims nothing", ErrUnreachable, task.OneLine(cause, 100))
}

// transact runs work in a transaction that is durable once it returns.
func (g *postgres) transact(ctx context.Context, work func(context.Context, pgx.Tx) error) error {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	if !g.ready.Load() {
		var exists bool
		err := g.pool.QueryRow(ctx, "SELECT to_regclass('taskboard_claims_1') IS NOT NULL").Scan(&exists)
		if err == nil && !exists {
			_, err = g.pool.Exec(ctx, schema)
		}
		if err != nil {
			return unreachable(err)
		}
		g.ready.Store(true)
	}
	// The timeout frees the rows of a machine that goes away in mid-transaction.
	begin := "BEGIN ISOLATION LEVEL READ COMMITTED; SET LOCAL synchronous_commit = on; SET LOCAL idle_in_transaction_session_timeout = '10s'"
	return unreachable(pgx.BeginTxFunc(ctx, g.pool, pgx.TxOptions{BeginQuery: begin}, func(tx pgx.Tx) error { return work(ctx, tx) }))
}

func (g *postgres) update(ctx context.Context, of scope, change func(*state) error) error {
	var next state
	err := g.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		old, err := g.load(ctx, tx, of)
		if err != nil {
			return err
		}
		next = state{tasks: maps.Clone(old.tasks), clones: old.clones}
		if err := change(&next); err != nil {
			return err
		}
		var batch pgx.Batch
		for id, r := range next.tasks {
			if r != old.tasks[id] {
				batch.Queue(`UPDATE taskboard_claims_1 SET marks = $3, run = $4, lapsed = $5,
					lease_until = CASE WHEN NOT $6 THEN NULL WHEN $7 > interval '0' THEN now() + $7 ELSE lease_until END
					WHERE board = $1 AND task = $2`, g.board, id, document{Marks: r.Marks, By: r.By}, r.Run, r.lapsed, r.claimed(), r.extend)
			}
		}
		if !reflect.DeepEqual(next.clones, old.clones) {
			batch.Queue("UPDATE taskboard_claims_1 SET marks = $3 WHERE board = $1 AND task = $2", g.board, clonesRow, document{Clones: next.clones})
		}
		return tx.SendBatch(ctx, &batch).Close()
	})
	if err == nil && of.clones {
		g.met.Store(next.clones)
	}
	return err
}

// load reads the rows of a scope and, unless that is read-only, locks them.
func (g *postgres) load(ctx context.Context, tx pgx.Tx, of scope) (state, error) {
	const columns = "task, marks, run, lapsed"
	ids := of.tasks
	if of.clones {
		ids = []task.ID{clonesRow}
	}
	var rows pgx.Rows
	switch {
	case of.expired:
		rows, _ = tx.Query(ctx, "SELECT "+columns+" FROM taskboard_claims_1 WHERE board = $1 AND lease_until < now() FOR UPDATE SKIP LOCKED", g.board)
	case of.readOnly:
		rows, _ = tx.Query(ctx, "SELECT "+columns+" FROM taskboard_claims_1 WHERE board = $1 AND task = ANY($2::text[])", g.board, ids)
	default:
		// Rows are locked in one order, so that two batches cannot wait for each other.
		rows, _ = tx.Query(ctx, `INSERT INTO taskboard_claims_1 AS c (board, task) SELECT DISTINCT $1::text, unnest($2::text[]) ORDER BY 2
			ON CONFLICT (board, task) DO UPDATE SET marks = c.marks RETURNING `+columns, g.board, ids)
	}
	found, err := pgx.CollectRows(rows, pgx.RowToStructByPos[struct {
		Task     task.ID
		Document document
		Run      *task.Run
		Lapsed   bool
	}])
	s := state{tasks: map[task.ID]record{}}
	for _, row := range found {
		if row.Task == clonesRow {
			s.clones = row.Document.Clones
			continue
		}
		entry := Entry{Marks: row.Document.Marks, By: row.Document.By}
		// Format 1 left a run in its row after it had ended.
		if row.Run != nil && row.Run.ID == entry.Marks.Run {
			entry.Run = row.Run
		}
		s.tasks[row.Task] = record{Entry: entry, lapsed: row.Lapsed, expired: of.expired}
	}
	return s, err
}
