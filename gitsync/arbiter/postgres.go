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
	pool  *pgxpool.Pool
	board string
	ready atomic.Bool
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
	pool, err := pgxpool.NewWithConfig(context.Background(), config)
	return &postgres{pool: pool, board: board}, unreachable(err)
}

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

func (g *postgres) Marks(ctx context.Context, id task.ID) (marks task.Marks, err error) {
	err = g.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		return tx.QueryRow(ctx, "SELECT coalesce((SELECT marks FROM taskboard_claims_1 WHERE board = $1 AND task = $2), '{}')", g.board, id).Scan(&marks)
	})
	return marks, err
}

func (g *postgres) Propose(ctx context.Context, proposals []Proposal) ([]Answer, error) {
	var ids []task.ID
	for _, p := range proposals {
		ids = append(ids, p.Task)
	}
	var answers []Answer
	err := g.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		// Rows are locked in one order, so that two batches cannot wait for each other.
		rows, _ := tx.Query(ctx, `INSERT INTO taskboard_claims_1 AS c (board, task) SELECT DISTINCT $1::text, unnest($2::text[]) ORDER BY 2
			ON CONFLICT (board, task) DO UPDATE SET marks = c.marks RETURNING task, marks`, g.board, ids)
		locked, err := pgx.CollectRows(rows, pgx.RowToStructByNameLax[Lease])
		if err != nil {
			return err
		}
		known := map[task.ID]task.Marks{}
		for _, row := range locked {
			known[row.Task] = row.Marks
		}
		var batch pgx.Batch
		for _, p := range proposals {
			marks, won := p.Wins(known[p.Task])
			answers = append(answers, Answer{Won: won, Known: known[p.Task]})
			if won {
				known[p.Task] = marks
				batch.Queue(`UPDATE taskboard_claims_1 SET marks = $3, run = CASE WHEN $4 THEN $5 ELSE run END, lapsed = lapsed AND NOT $4,
					lease_until = CASE WHEN NOT $6 THEN NULL WHEN $7 > interval '0' THEN now() + $7 ELSE lease_until END
					WHERE board = $1 AND task = $2`, g.board, p.Task, marks, p.Kind == Bid, p.Run, marks.Holder != "", p.Lease)
			}
		}
		return tx.SendBatch(ctx, &batch).Close()
	})
	if err != nil {
		return nil, err
	}
	return answers, nil
}

func (g *postgres) Renew(ctx context.Context, id task.ID, run task.RunID, length time.Duration) (held bool, err error) {
	err = g.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		tag, err := tx.Exec(ctx, `UPDATE taskboard_claims_1 SET lease_until = now() + $4
			WHERE board = $1 AND task = $2 AND marks ->> 'run' = $3 AND NOT lapsed`, g.board, id, run, length)
		held = tag.RowsAffected() == 1
		return err
	})
	return held, err
}

func (g *postgres) Lapsed(ctx context.Context, grace time.Duration) (leases []Lease, err error) {
	err = g.transact(ctx, func(ctx context.Context, tx pgx.Tx) error {
		rows, _ := tx.Query(ctx, `UPDATE taskboard_claims_1 SET lease_until = now() + $2, lapsed = true
			WHERE (board, task) IN (SELECT board, task FROM taskboard_claims_1 WHERE board = $1 AND lease_until < now() FOR UPDATE SKIP LOCKED)
			RETURNING task, marks, run`, g.board, grace)
		leases, err = pgx.CollectRows(rows, pgx.RowToStructByPos[Lease])
		return err
	})
	return leases, err
}
