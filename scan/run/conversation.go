package run

import (
	"encoding/json"
	"path/filepath"

	"taskboard/gitsync"
	"taskboard/scan/agent"
	"taskboard/store"
)

// saved is a conversation as the database has it.
type saved struct {
	agent.Conversation
	// Folder is where it began. Format 1 did not note that, and such a conversation belongs where it is next resumed.
	Folder string `json:"folder,omitzero"`
}

// dir is where the agent runs.
func (r *Run) dir() string {
	if r.Repo != nil {
		return r.Repo.Git.TreeDir(string(r.Task.ID))
	}
	return Folder(r.Board, r.Agent.Tool)
}

// folder is dir under its one real name.
func (r *Run) folder() string {
	dir := r.dir()
	resolved, err := filepath.EvalSymlinks(dir)
	if err != nil {
		return dir
	}
	return resolved
}

// resume takes up the saved conversation, unless it began in another folder:
// a program would not find it there, or would work on the old folder's files.
func (r *Run) resume(v gitsync.View) error {
	data, err := v.Conversation(r.Name, r.topic())
	if err != nil {
		return err
	}
	var s saved
	_ = json.Unmarshal(data, &s) // nothing saved: it starts fresh
	r.moved = s.Folder != "" && s.Folder != r.folder()
	if !r.moved {
		r.conversation = s.Conversation
	}
	return nil
}

func (r *Run) saveConversation(tx *store.Tx, c agent.Conversation) error {
	data, _ := json.Marshal(saved{c, r.folder()})
	return tx.SaveConversation(r.Name, r.topic(), data)
}

// begun saves a new conversation at once, so that it outlives a scanner that is killed.
func (r *Run) begun(id string) {
	// If this fails, the run's end saves it.
	_ = r.Board.Note(func(tx *store.Tx) error { return r.saveConversation(tx, agent.Conversation{ID: id}) })
}

// endConversation saves the conversation with which the next run is to go on.
func (r *Run) endConversation(tx *store.Tx) error {
	switch {
	case r.neverStarted():
		return r.saveConversation(tx, r.conversation) // the program knows of no new one
	case r.result.Conversation.ID != "":
		return r.saveConversation(tx, r.result.Conversation)
	}
	return nil
}
