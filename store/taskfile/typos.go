package taskfile

import (
	"slices"

	"github.com/hbollon/go-edlib"

	"taskboard/store/task"
)

// nearMiss finds the key that an unknown name was probably meant to be. It is
// grave if ignoring the name would let the task run early or unapproved.
func nearMiss(name string) (meant task.Key, grave bool) {
	name = task.Bare(name)
	switch name {
	case "cron", "every", "at", "tz", "timezone":
		return keyWhen, false
	case "blockedat":
		return "", false
	case "approval":
		return keyApproval, false
	case "assignedto", "owner":
		return keyAssignee, false
	case "state":
		return keyStatus, false
	}
	best := 3
	for _, key := range slices.Concat(specKeys, otherKeys()) {
		word, allowed := task.Bare(string(key)), 1
		if len(word) >= 8 {
			allowed = 2
		}
		if key == keyBody || key == keyID || len(name) > len(word)+allowed || len(name) < len(word)-allowed {
			continue
		}
		typos := edlib.OSADamerauLevenshteinDistance(name, word)
		if typos <= allowed && typos < best {
			meant, best = key, typos
		}
	}
	return meant, meant == keyWhen || meant == keyBlockedBy || meant == keyApproval
}
