package store

// ahead lists the recurring tasks that a wrong clock has stopped.
func (in *inbox) ahead() error {
	tasks, err := in.tasks("WHERE reached > ?", in.facts.Horizon().Unix())
	for _, t := range tasks {
		if a := t.Ahead(in.facts); a.Kind != "" {
			in.add(t, a, t.Reached())
		}
	}
	return err
}
