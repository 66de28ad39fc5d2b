package scan

import (
	"context"
	"fmt"
	"strings"

	"taskboard/gitsync"
	"taskboard/scan/agent"
	"taskboard/store/board"
	"taskboard/store/config"
)

// Verify checks a result that comes from no run, as a run's is checked.
func Verify(ctx context.Context, b *gitsync.Clone, tool config.Tool, c board.Check) error {
	if tool.Secrets.Unread != nil {
		return tool.Secrets.Unread
	}
	call := agent.ToolCall{Tool: tool, Board: b.Dir(), Workspace: b.Workspace(), Task: c.Task.ID, Spec: c.Task.Spec, Timeout: c.Timeout, Masker: b.Masker()}
	err := agent.Verify(ctx, call, c.Result)
	printed := strings.TrimSpace(agent.Printed(err))
	if err != nil && !strings.Contains(err.Error(), printed) {
		return fmt.Errorf("%w\nIt printed:\n%s", err, printed)
	}
	return err
}
