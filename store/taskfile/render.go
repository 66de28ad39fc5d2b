package taskfile

import "taskboard/store/task"

// Render writes a new file: the definition, then `status`, then `board`, each
// set apart by a blank line so that a plain text merge keeps them apart too,
// then the body and the comments under their heading. Parse reads f back from
// it if f is valid and in normal form.
func Render(f File) []byte {
	d := document{open: fence + "\n", shut: fence + "\n", front: mapping{eol: "\n"}}
	d.front.putText(keyID, string(f.ID))
	for _, key := range specKeys {
		d.putSpec(key, f.Spec)
	}
	d.front.putState(File{}, f)
	d.add(heading+"\n", task.Comment{})
	for _, c := range f.Comments {
		if c.Kind == task.KindNote {
			d.add(escape(tidy(c.Text)), c)
		} else {
			d.add(writeComment(c), c)
		}
	}
	return d.bytes()
}

func (d *document) putSpec(key task.Key, s task.Spec) {
	if key == keyBody {
		d.setBody(escape(tidy(s.Body)))
	} else {
		d.front.putSpec(key, s)
	}
}
