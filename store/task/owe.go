package task

// owe ends a run that its agent could not serve, through no fault of the task.
// The task keeps its run, and nothing is counted against it.
func (x *transition) owe() {
	x.Action = "wait"
	x.advance(Todo)
	x.Task.Marks.Again = true
}

// owes reports whether the run that ends leaves the task owed another. An
// approval's follow-up may have acted before it was refused, unless there is proof that it did not.
func (x *transition) owes() bool {
	return x.e.Unserved && (x.e.Unanswered || x.Task.ID != FollowUp(x.Task.Parent))
}
