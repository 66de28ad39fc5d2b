package scan

import (
	"context"
	"fmt"
	"strings"

	"taskboard/gitsync"
	"taskboard/scan/agent"
	"taskboard/scan/run"
	"taskboard/store/board"
	"taskboard/store/config"
)

// Verify checks a result that comes from no run, as a run's is checked.
func Verify(ctx context.Context, b *gitsync.Clone, tool config.Tool, c board.Check) error {
	call := run.ToolCall(b, tool, c.Task, c.Timeout, nil)
	if c.Task.InRepo() {
		code, err := run.OpenRepo(ctx, b, c.Task.WorkIn)
		if err != nil {
			return err
		}
		call.Tool, call.Dir = run.Portable(b, tool), code.Git.TreeDir(string(c.Task.ID))
	}
	err := run.Check(ctx, call, c.Result)
	printed := strings.TrimSpace(agent.Printed(err))
	if err != nil && !strings.Contains(err.Error(), printed) {
		return fmt.Errorf("%w\nIt printed:\n%s", err, printed)
	}
	return err
}
