package proc

import "taskboard/store/secret"

// masked returns the job with writers that mask its output, and the function to call once it has ended.
func (j Job) masked() (_ Job, flush func()) {
	var writers []*secret.Writer
	shared := j.Stdout == j.Stderr
	if j.Stdout != nil {
		w := j.Masker.Writer(j.Stdout)
		j.Stdout, writers = w, append(writers, w)
	}
	if shared {
		j.Stderr = j.Stdout
	} else if j.Stderr != nil {
		w := j.Masker.Writer(j.Stderr)
		j.Stderr, writers = w, append(writers, w)
	}
	return j, func() {
		for _, w := range writers {
			_ = w.Flush() // like every other write of the output, it does not decide how the job ended
		}
	}
}
