package agent

// Work is a task's place in a code repository.
type Work struct {
	// Repo is the repository's name on the board, and Dir the task's work tree.
	Repo, Dir string
	// Branch is the task's own, and Target the one on which it lands.
	Branch, Target string
	// Test is the command that the work must pass. It is empty if there is none.
	Test []string
	// Conflicts names the files in which merging the target left conflict markers.
	Conflicts []string
	// Failure is why the last round's work did not pass, with what the tests printed. A prompt shortens it.
	Failure string
	// Merged says that the work came back because of what landed meanwhile, which is now merged into Dir.
	Merged bool
}
