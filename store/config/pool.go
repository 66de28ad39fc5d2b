package config

import "slices"

// Pools lists the names of the pools, in order.
func (l Local) Pools() (pools []string) {
	for _, a := range l.Agents {
		if a.Pool != "" {
			pools = append(pools, a.Pool)
		}
	}
	slices.Sort(pools)
	return slices.Compact(pools)
}

// Members lists the agents of a pool, in order.
func (l Local) Members(pool string) (names []string) {
	for name, a := range l.Agents {
		if a.Pool != "" && a.Pool == pool {
			names = append(names, name)
		}
	}
	slices.Sort(names)
	return names
}
