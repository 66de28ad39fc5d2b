package store

import (
	"database/sql"
	"fmt"

	"github.com/mattn/go-sqlite3"

	"taskboard/store/task"
)

const driverName = "taskboard-sqlite3"

// sqlite is SQLite with task.Caseless as the function fold. Its own lower and NOCASE know only ASCII.
var sqlite = &sqlite3.SQLiteDriver{ConnectHook: func(c *sqlite3.SQLiteConn) error {
	// Without a limit the log stays as large as the largest transaction made it, for as long as `serve` runs.
	if _, err := c.Exec("PRAGMA journal_size_limit = 8000000", nil); err != nil {
		return err
	}
	return c.RegisterFunc("fold", task.Caseless, true)
}}

func init() { sql.Register(driverName, sqlite) }

// folded is the SQL for a column's task.Caseless. It spares ASCII the slow call into Go.
func folded(column string) string {
	return fmt.Sprintf("iif(length(%[1]s) = octet_length(%[1]s), lower(%[1]s), fold(%[1]s))", column)
}
