package task

// Effect is what a change does to other tasks. It is carried out in the change's own transaction.
type Effect interface{ effect() }

// CreateTask makes a todo task, or renews one with its id that has not begun. Both id and
// definition must follow from the change alone, so that all clones make the same file.
type CreateTask struct {
	ID   ID
	Spec Spec
}

// TellAskers leaves a comment on the task that asked for this one, and on those that wait for it.
type TellAskers struct{ Text string }

// ClearRestarts begins anew the brake's count of the tasks that wait for this one.
type ClearRestarts struct{}

// Revoke takes back what an approval that is now refused had allowed.
type Revoke struct{}

// CreateSteps makes the tasks of a plan that begins. Again says that it has begun before.
type CreateSteps struct{ Again bool }

// CreateCopy makes the one-off plan that stands for an occurrence of a recurring one.
type CreateCopy struct {
	ID   ID
	Spec Spec
}

// RedoSteps sends a finished plan's last steps back, with the reason.
type RedoSteps struct{ Why string }

func (CreateSteps) effect()   {}
func (CreateCopy) effect()    {}
func (RedoSteps) effect()     {}
func (Revoke) effect()        {}
func (CreateTask) effect()    {}
func (TellAskers) effect()    {}
func (ClearRestarts) effect() {}
