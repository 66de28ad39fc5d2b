package api

import "taskboard/store/task"

// Worded gives the same board and caller, with remedies in other words.
func (b *Board) Worded(w task.Wording) *Board { return b.As(b.caller, w) }

// Worded gives the same view, with remedies in other words.
func (v View) Worded(w task.Wording) View { return View{v.View, v.board.Worded(w)} }
