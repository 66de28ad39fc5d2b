package store

import (
	"testing"

	"github.com/mattn/go-sqlite3"

	"taskboard/store/task"
)

func TestQueriesForOneTaskAreCompiledOnce(t *testing.T) {
	s := must(Memory())
	t.Cleanup(func() { _ = s.Close() })
	// SQLite asks the authorizer only while it compiles.
	asked := 0
	c := must(s.db.Conn(t.Context()))
	err := c.Raw(func(raw any) error {
		raw.(*sqlite3.SQLiteConn).RegisterAuthorizer(func(int, string, string, string) int { asked++; return sqlite3.SQLITE_OK })
		return nil
	})
	if err != nil || c.Close() != nil {
		t.Fatal(err)
	}
	r := s.Read()
	for name, query := range map[string]func(task.ID){
		"Find":        func(id task.ID) { must(r.Find(id)) },
		"FilesOf":     func(id task.ID) { must(r.FilesOf(id)) },
		"Pending":     func(id task.ID) { must(r.Pending(id)) },
		"Comments":    func(id task.ID) { must(r.Comments(id)) },
		"LastComment": func(id task.ID) { must(r.LastComment(id)) },
		"logEnd":      func(id task.ID) { must(r.logEnd(id)) },
	} {
		asked = 0
		query("a")
		first := asked
		query("b")
		if first == 0 || asked > first {
			t.Errorf("%s asked the authorizer %d times, and then %d more", name, first, asked-first)
		}
	}
}
