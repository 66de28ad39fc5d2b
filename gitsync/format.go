package gitsync

import (
	"fmt"

	"taskboard/store/config"
	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// raiseFormat adds the policy, raised, to a commit's files if a task file in
// it needs that. An older program then refuses the board rather than misread it.
func (b *batch) raiseFormat(data []byte, files map[string][]byte) error {
	if b.Policy.Format == config.BoardFormat {
		return nil
	}
	file, _ := taskfile.Parse("", data, b.Context())
	if _, needed := file.NeedsFormat2(); !needed {
		return nil
	}
	blob, err := b.repo.File(b.Tip, config.PolicyFile)
	if err != nil {
		return err
	}
	var text []byte
	if !blob.IsZero() {
		text, err = b.repo.Blob(blob, taskfile.MaxSize)
		if err != nil {
			return err
		}
	}
	raised, err := config.RaiseFormat(text)
	if err != nil {
		return err
	}
	files[config.PolicyFile], b.Policy.Format = raised, config.BoardFormat
	return nil
}

// formatFaults refuses a file that uses more than the policy's format has.
func formatFaults(policy config.Policy, path string, file taskfile.File) task.Problems {
	use, needed := file.NeedsFormat2()
	if !needed || policy.Format == config.BoardFormat {
		return nil
	}
	return task.Problems{{
		Path: path, Line: use.Line, Cause: fmt.Sprintf("%s needs a newer format than this board's, %d", use.What, policy.Format),
		Fix: fmt.Sprintf("write `%s` in %s, once every clone has upgraded taskboard", config.FormatLine(), config.PolicyFile),
	}}
}
