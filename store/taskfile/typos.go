package taskfile

import (
	"slices"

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
		if d := typos(name, word); d <= allowed && d < best {
			meant, best = key, d
		}
	}
	return meant, meant == keyWhen || meant == keyBlockedBy || meant == keyApproval
}

// typos counts the letters added, dropped, changed or swapped between a and b.
func typos(a, b string) int {
	twoUp, up, row := make([]int, len(b)+1), make([]int, len(b)+1), make([]int, len(b)+1)
	for j := range row {
		row[j] = j
	}
	for i := range len(a) {
		twoUp, up, row = up, row, twoUp
		row[0] = i + 1
		for j := range len(b) {
			row[j+1] = min(up[j], up[j+1], row[j]) + 1
			if a[i] == b[j] {
				row[j+1] = min(row[j+1], up[j])
			}
			if i > 0 && j > 0 && a[i] == b[j-1] && a[i-1] == b[j] {
				row[j+1] = min(row[j+1], twoUp[j-1]+1)
			}
		}
	}
	return row[len(b)]
}
