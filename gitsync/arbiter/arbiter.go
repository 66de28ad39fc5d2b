// Package arbiter is the optional PostgreSQL gate that makes a claim hold
// across machines. It keeps one row per board and task, with marks and a lease
// on the server's clock. It knows nothing of definitions, files or SQLite, and
// no error of it holds any part of the connection string.
package arbiter

import (
	"context"
	"errors"
	"fmt"
	"net"
	"sync/atomic"
	"syscall"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"

	"taskboard/store/task"
)

// ErrUnreachable is wrapped by every error that comes from the server or the way to it.
var ErrUnreachable = errors.New("the arbiter cannot be reached")

// patience bounds each exchange, since a claim holds the sidecar's write lock meanwhile.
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

// Gate is one board's rows. It is safe for concurrent use, and reconnects by itself.
type Gate struct {
	pool  *pgxpool.Pool
	board string
	ready atomic.Bool
}

// Open prepares a gate. It does not connect yet.
func Open(connection, board string) (*Gate, error) {
	config, err := pgxpool.ParseConfig(connection)
	if err != nil {
		return nil, task.Invalid("the arbiter's connection string cannot be read; it looks like postgres://USER:PASSWORD@HOST/DATABASE")
	}
	config.ConnConfig.ConnectTimeout = patience
	// A connection may have outlived its server.
	config.ShouldPing = func(context.Context, pgxpool.ShouldPingParams) bool { return true }
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &Gate{pool: pool, board: board}, unreachable(err)
}

// Close ends the connections.
func (g *Gate) Close() { g.pool.Close() }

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
func (g *Gate) transact(ctx context.Context, work func(context.Context, pgx.Tx) error) error {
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

// lock takes the task's row, new if need be, for the rest of the transaction.
func (g *Gate) lock(ctx context.Context, tx pgx.Tx, id task.ID) (marks task.Marks, err error) {
	err = tx.QueryRow(ctx, `INSERT INTO taskboard_claims_1 AS c (board, task) VALUES ($1, $2)
		ON CONFLICT (board, task) DO UPDATE SET marks = c.marks RETURNING marks`, g.board, id).Scan(&marks)
	return marks, err
}

// Marks gives what the row of a task holds; zero if it has none.
func (g *Gate) Marks(ctx context.Context, id task.ID) (marks task.Marks, err error) {
	err = g.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		return tx.QueryRow(ctx, "SELECT coalesce((SELECT marks FROM taskboard_claims_1 WHERE board = $1 AND task = $2), '{}')", g.board, id).Scan(&marks)
	})
	return marks, err
}

// Lease is a claim as the arbiter holds it.
type Lease struct {
	Task  task.ID
	Marks task.Marks
	// Run is nil for a pulled claim.
	Run *task.Run
}

// Claim locks the task's row and shows its marks to claim, which refuses or
// gives the lease to store. An error of claim is returned as it is.
func (g *Gate) Claim(ctx context.Context, id task.ID, claim func(known task.Marks) (Lease, time.Duration, error)) error {
	var refusal error
	err := g.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		known, err := g.lock(ctx, tx, id)
		if err != nil {
			return err
		}
		lease, length, err := claim(known)
		refusal = err
		if err != nil {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE taskboard_claims_1 SET marks = $3, run = $4, lease_until = now() + $5, lapsed = false
			WHERE board = $1 AND task = $2`, g.board, id, lease.Marks.Merge(known), lease.Run, length)
		return err
	})
	if refusal != nil {
		return refusal
	}
	return err
}

// Tell passes on a task's marks, which count unless the row's are later. If
// they hold no claim, the lease ends. left, unless 0, is what remains of a pulled claim.
func (g *Gate) Tell(ctx context.Context, id task.ID, marks task.Marks, left time.Duration) error {
	return g.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		known, err := g.lock(ctx, tx, id)
		if err != nil || marks.Compare(known) < 0 {
			return err
		}
		_, err = tx.Exec(ctx, `UPDATE taskboard_claims_1 SET marks = $3,
			lease_until = CASE WHEN NOT $4 THEN NULL WHEN $5 > interval '0' THEN now() + $5 ELSE lease_until END
			WHERE board = $1 AND task = $2`, g.board, id, marks.Merge(known), marks.Holder != "", left)
		return err
	})
}

// Renew extends a run's lease, and reports whether the run still has it.
func (g *Gate) Renew(ctx context.Context, id task.ID, run task.RunID, length time.Duration) (held bool, err error) {
	err = g.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `UPDATE taskboard_claims_1 SET lease_until = now() + $4
			WHERE board = $1 AND task = $2 AND marks ->> 'run' = $3 AND NOT lapsed`, g.board, id, run, length)
		held = tag.RowsAffected() == 1
		return err
	})
	return held, err
}

// Lapsed takes the leases that have run out. They can no longer be renewed.
// The caller ends each and tells the marks; if it has not within grace, another caller gets it.
func (g *Gate) Lapsed(ctx context.Context, grace time.Duration) (leases []Lease, err error) {
	err = g.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `UPDATE taskboard_claims_1 SET lease_until = now() + $2, lapsed = true
			WHERE (board, task) IN (SELECT board, task FROM taskboard_claims_1 WHERE board = $1 AND lease_until < now() FOR UPDATE SKIP LOCKED)
			RETURNING task, marks, run`, g.board, grace)
		leases, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Lease])
		return err
	})
	return leases, err
}
