package store

import "taskboard/store/task"

// Conversation reads what was saved of an agent's conversation about a task
// or, if id is empty, of its standing conversation.
func (r Reader) Conversation(agent string, id task.ID) (data []byte, err error) {
	err = r.one("SELECT data FROM conversations WHERE agent = ? AND task = ?", args{agent, id}, &data)
	return data, err
}

// SaveConversation stores that, or forgets it if data is nil.
func (tx *Tx) SaveConversation(agent string, id task.ID, data []byte) error {
	if data == nil {
		return tx.exec("DELETE FROM conversations WHERE agent = ? AND task = ?", agent, id)
	}
	return tx.exec("INSERT OR REPLACE INTO conversations VALUES (?, ?, ?)", agent, id, data)
}

// Poll is a tool job's cursor, and the output that came with it.
type Poll struct {
	Cursor  []byte
	Message string
	// Context is the tool's choice of conversation, if it made one.
	Context *bool
}

// Poll reads a tool job's last poll.
func (r Reader) Poll(id task.ID) (p Poll, err error) {
	err = r.one("SELECT cursor, message, context FROM polls WHERE task = ?", args{id}, &p.Cursor, &p.Message, &p.Context)
	return p, err
}

// SavePoll stores cursor and output together.
func (tx *Tx) SavePoll(id task.ID, p Poll) error {
	return tx.exec("INSERT OR REPLACE INTO polls VALUES (?, ?, ?, ?)", id, p.Cursor, p.Message, p.Context)
}
