package config

import (
	"cmp"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"time"

	"github.com/go-git/go-git/v5/plumbing/format/gitignore"

	"taskboard/store/market"
	"taskboard/store/task"
)

// PolicyFile is the policy's name. The folder that holds it is a board.
const PolicyFile = ".taskboard.yaml"

// ArchiveFolder is where the files of old closed tasks go.
const ArchiveFolder = "archive/"

// Policy is the settings that all clones of a board share.
type Policy struct {
	// Format is the board's: that of the policy and of all task files.
	Format int
	// Format2Limits has the line of each limit that format 1 does not have.
	Format2Limits map[string]int
	// Branch holds the live tasks. It is safe to put after refs/heads/.
	Branch string
	// Zone is the board's own time zone.
	Zone *time.Location
	// People and Lead are names without @.
	People []string
	Lead   string
	// Emails gives, for each git email in lower case, the one of People who has it.
	Emails map[string]string
	// Market is the usual name of the market for tasks that name none, or "".
	Market  string
	Markets market.Set
	Limits  Limits
	// ArchiveAfter is how long after its closing `serve` archives a task; zero for never.
	ArchiveAfter time.Duration
	// LegacyConfig is the path of old scheduler settings to migrate, as written.
	LegacyConfig string
	// Arbiter is the board's name in PostgreSQL, never a connection string. With none,
	// the git remote arbitrates, unless NoArbiter is set.
	Arbiter   string
	NoArbiter bool

	ignore []gitignore.Pattern
}

// Limits are the board's brakes and default times. All are positive.
type Limits struct {
	// Depth and TasksPerRun bound delegation. Failures is the number of
	// failed runs in a row that pauses a recurring task.
	Depth, TasksPerRun, Failures int
	// Restarts is how often agents may start a task again with no person in between.
	Restarts int
	// Attempts is how many runs an occurrence may have where its task does not say.
	Attempts int
	// Lease is the length of a pulled claim, and Timeout that of a run.
	Lease, Timeout time.Duration
	// RunLease is how long the arbiter holds a run for alive after its last renewal.
	RunLease time.Duration
}

func defaultPolicy() Policy {
	return Policy{
		Format: 1,
		Branch: "main",
		Zone:   time.UTC,
		Limits: Limits{Depth: 8, TasksPerRun: 50, Failures: 5, Restarts: task.DefaultRestarts, Attempts: 1, Lease: 2 * time.Hour, Timeout: 30 * time.Minute, RunLease: 2 * time.Minute},
	}
}

// NewPolicy is the policy file of a new board. An empty argument gives the default.
func NewPolicy(branch, timezone string) []byte {
	defaults := defaultPolicy()
	return fmt.Appendf(nil, `# Settings that every clone of this board shares. Agents, tools and other
# commands are set for each clone, in .git/taskboard/local.yaml.
format: %d
branch: %s
timezone: %s

# people: [ada, grace]   # may approve; their tasks wait in the inbox
# lead: ada              # named in notifications
# market: NYSE           # for onlyWhenMarketOpen: NYSE, XETRA or LSE
# ignore: [notes/]       # Markdown files that are not tasks
`, BoardFormat, scalar(cmp.Or(branch, defaults.Branch)), scalar(cmp.Or(timezone, defaults.Zone.String())))
}

// scalar quotes text unless YAML reads it back as it is.
func scalar(text string) string {
	if isName(strings.ReplaceAll(text, "/", "_")) && !strings.EqualFold(text, "null") {
		return text
	}
	return strconv.Quote(text)
}

// IsTask reports whether the file at a slash-separated path in the board must be a task.
func (p Policy) IsTask(path string) bool {
	name := strings.ToLower(path[strings.LastIndexByte(path, '/')+1:])
	if !strings.HasSuffix(name, ".md") || path[0] == '.' || strings.Contains(path, "/.") {
		return false
	}
	switch name {
	case "readme.md", "agents.md", "claude.md", "gemini.md":
		return false
	}
	return len(p.ignore) == 0 || !gitignore.NewMatcher(p.ignore).Match(strings.Split(path, "/"), false)
}

// HasArchive reports whether a file in the archive is still a task.
func (p Policy) HasArchive() bool { return p.IsTask(ArchiveFolder + "2000-01/task.md") }

// IgnoresAlike reports whether both policies have the same `ignore`, and so take the same paths for tasks.
func (p Policy) IgnoresAlike(other Policy) bool { return reflect.DeepEqual(p.ignore, other.ignore) }
