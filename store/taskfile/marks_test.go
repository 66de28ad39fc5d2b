package taskfile

import (
	"reflect"
	"strings"
	"testing"
	"time"

	"taskboard/store/task"
)

func fill(v reflect.Value) {
	switch v.Interface().(type) {
	case time.Time:
		v.Set(reflect.ValueOf(time.Date(2027, 1, 4, 7, 0, 0, 0, time.UTC)))
	case task.Status:
		v.SetString(string(task.Todo))
	case task.RunID:
		v.SetString("r-0123456789ab")
	case string:
		v.SetString(strings.Repeat("a", 40))
	case int:
		v.SetInt(2)
	case bool:
		v.SetBool(true)
	default:
		for i := range v.NumField() {
			fill(v.Field(i))
		}
	}
}

func TestEveryMarkIsReadBack(t *testing.T) {
	var marks task.Marks
	fill(reflect.ValueOf(&marks).Elem())
	file, problems := Parse("a.md", []byte("---\ntitle: A\nstatus: todo\nboard: "+marks.String()+"\n---\n"), Context{Zone: time.UTC})
	if file.Marks != marks {
		t.Errorf("%s is read as %s: %v", marks, file.Marks, problems)
	}
}
