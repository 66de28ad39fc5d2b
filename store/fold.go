package store

import (
	"database/sql"
	"fmt"

	"github.com/mattn/go-sqlite3"

	"taskboard/store/task"
)

// driver is SQLite with task.Caseless as the function fold. Its own lower and NOCASE know only ASCII.
const driver = "taskboard-sqlite3"

func init() {
	sql.Register(driver, &sqlite3.SQLiteDriver{ConnectHook: func(c *sqlite3.SQLiteConn) error {
		return c.RegisterFunc("fold", task.Caseless, true)
	}})
}

// folded is the SQL for a column's task.Caseless. It spares ASCII the slow call into Go.
func folded(column string) string {
	return fmt.Sprintf("iif(length(%[1]s) = octet_length(%[1]s), lower(%[1]s), fold(%[1]s))", column)
}
