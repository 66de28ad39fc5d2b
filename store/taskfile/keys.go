package taskfile

import (
	"slices"

	"taskboard/store/task"
)

// The keys that code names. Those of a definition are all in the table.
const (
	keyID             task.Key = "id"
	keyTitle          task.Key = "title"
	keyType           task.Key = "type"
	keyPriority       task.Key = "priority"
	keyAssignee       task.Key = "assignee"
	keyWhen           task.Key = "when"
	keyMarketOpen     task.Key = "onlyWhenMarketOpen"
	keyMarket         task.Key = "market"
	keyApproval       task.Key = "require_approval"
	keyBlockedBy      task.Key = "blocked_by"
	keyThen           task.Key = "then"
	keyThenMarketOpen task.Key = "then_when_market_open"
	keyWorkIn         task.Key = "work_in"
	keyExpires        task.Key = "expires"
	keyExpiresAfter   task.Key = "expires_after"
	keySteps          task.Key = "steps"
	keyInput          task.Key = "input"
	keyToolName       task.Key = "tool_name"
	keyCreated        task.Key = "created"
	keyBody           task.Key = "body"
	keyStatus         task.Key = "status"
	keyReason         task.Key = "blocked_reason"
	keyBoard          task.Key = "board"
)

var specKeys = task.Keys()

func otherKeys() []task.Key { return []task.Key{keyID, keyStatus, keyReason, keyBoard} }

func isState(key task.Key) bool { return key == keyStatus || key == keyReason || key == keyBoard }

// KeyOf gives the key of a task.Spec that name stands for. Case, `_` and `-`
// do not matter.
func KeyOf(name string) (task.Key, bool) {
	key := match(name, specKeys)
	return key, key != ""
}

// frontKey gives the frontmatter key that name stands for, or "".
func frontKey(name string) task.Key {
	if key := match(name, otherKeys()); key != "" {
		return key
	}
	if key, _ := KeyOf(name); key != keyBody {
		return key
	}
	return ""
}

// match gives the word that text spells, or "".
func match[Word ~string](text string, words []Word) Word {
	if slices.Contains(words, Word(text)) {
		return Word(text)
	}
	text = task.Bare(text)
	for _, word := range words {
		if text != "" && text[0] == word[0] && text == task.Bare(string(word)) {
			return word
		}
	}
	return ""
}
