package market

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"taskboard/store/schedule"
)

// Set is the markets that a board knows. The zero value holds NYSE, XETRA and LSE.
type Set struct {
	custom map[string]*Calendar // by key
}

// bad builds the kind of error that all of this package's are. The format cause is given text as its one argument.
func bad(text, cause, fix string) error {
	return &schedule.Error{At: text, Cause: fmt.Sprintf(cause, text), Fix: fix}
}

// NewSet returns the built-in markets, changed and added to by custom.
func NewSet(custom map[string]Custom) (Set, error) {
	set := Set{custom: map[string]*Calendar{}}
	for _, name := range slices.Sorted(maps.Keys(custom)) {
		if set.custom[key(name)] != nil {
			return Set{}, bad(name, "market %.80q is also given under another name", "merge the two entries")
		}
		calendar, err := custom[name].calendar(name)
		if err != nil {
			return Set{}, err
		}
		set.custom[key(name)] = calendar
	}
	return set, nil
}

// Get finds a market by its name or, for a built-in one, its MIC, in any case.
func (s Set) Get(name string) (*Calendar, error) {
	if c := s.custom[key(name)]; c != nil {
		return c, nil
	}
	if c := builtIn(name); c != nil {
		return c, nil
	}
	known := BuiltIn()
	for _, k := range slices.Sorted(maps.Keys(s.custom)) {
		if builtIn(k) == nil {
			known = append(known, s.custom[k].name)
		}
	}
	return nil, bad(name, "unknown market %.80q", "use one of "+strings.Join(known, ", ")+", or define it under markets in .taskboard.yaml")
}

// key is the same for all names of one market.
func key(name string) string {
	if c := builtIn(name); c != nil {
		return c.name
	}
	return strings.ToUpper(name)
}
