package testscript

import (
	"database/sql"
	"strings"
	"testing"

	_ "github.com/mattn/go-sqlite3"
)

func TestAnotherToolsKeyHoldsATaskThatFormat1Indexed(t *testing.T) {
	t.Parallel()
	w := format1Board(t)
	w.write("own-keys.md", strings.Replace(w.read("own-keys.md"), "retry: 3", "depends_on: [brief]", 1))
	w.must("git", "-c", "core.hooksPath=/dev/null", "commit", "-m", "Wait for the brief", "own-keys.md")

	// To format 1 both keys are unknown, so these are all that its import of that commit changes.
	db, err := sql.Open("sqlite3", w.path(".git/taskboard/board.db"))
	noError(t, err)
	hashes := strings.Fields(w.must("git", "rev-parse", "HEAD", "HEAD:own-keys.md"))
	_, err = db.Exec("UPDATE meta SET value = ? WHERE key = 'tip'; UPDATE files SET blob = unhex(?) WHERE path = 'own-keys.md'", hashes[0], hashes[1])
	noError(t, err)
	noError(t, db.Close())

	if inbox := w.must("taskboard", "inbox"); !strings.Contains(inbox, `"depends_on"`) {
		t.Errorf("the inbox does not name the key:\n%s", inbox)
	}
	id := jsonText{t, w.must("taskboard", "show", "own-keys.md", "--json")}.at("id")
	if ready := w.must("taskboard", "ready", "--json"); strings.Contains(ready, `"`+id+`"`) {
		t.Errorf("%s is ready:\n%s", id, ready)
	}
}
