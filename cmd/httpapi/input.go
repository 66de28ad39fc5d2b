package httpapi

import (
	"bytes"
	"encoding"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"math"
	"net/http"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"taskboard/store/task"
	"taskboard/store/taskfile"
)

// mostBody leaves room for a whole task file with every byte escaped.
const mostBody = 8 * taskfile.MaxSize

// actorParameter names who acts, on every route.
const actorParameter = "as"

var errTooLarge = errors.New("the body is larger than 8 MiB")

// takeActor refuses an empty name, with which an agent would act as the person who serves the board.
func takeActor(query url.Values) (string, error) {
	names, given := query[actorParameter]
	query.Del(actorParameter)
	if !given {
		return "", nil
	}
	if len(names) > 1 || names[0] == "" {
		return "", task.Invalid("`%s` takes one name", actorParameter)
	}
	return names[0], nil
}

// input gives a pointer to what a request asks for. It refuses whatever it would otherwise have to ignore.
func (r route) input(request *http.Request, query url.Values) (any, error) {
	in := reflect.New(r.in)
	fields := fieldsOf(r.in)
	if r.hasBody() && len(query) > 0 {
		return nil, task.Invalid("%s takes its input as JSON in the body; its only parameter is `%s`", r.verb, actorParameter)
	}
	if r.hasBody() {
		if err := r.readBody(request.Body, fields, in.Interface()); err != nil {
			return nil, err
		}
	}
	if err := r.checkNames("parameter", slices.Sorted(maps.Keys(query)), fields); err != nil {
		return nil, err
	}
	for _, f := range fields {
		value, texts := in.Elem().FieldByIndex(f.index), query[f.name]
		if r.inPath(f) {
			texts = []string{request.PathValue(f.name)}
		}
		if err := set(value, texts); err != nil {
			return nil, task.Invalid("`%s`: %v", f.name, err)
		}
		if value.CanInt() && !isText(f.typ) && (value.Int() < 0 || value.Int() > math.MaxInt32) {
			return nil, task.Invalid("`%s` must be from 0 to %d", f.name, math.MaxInt32)
		}
	}
	return in.Interface(), nil
}

// readBody takes an empty body for an empty object.
func (r route) readBody(body io.Reader, fields []field, into any) error {
	data, err := io.ReadAll(body)
	if _, large := errors.AsType[*http.MaxBytesError](err); large {
		return errTooLarge
	}
	if err != nil {
		return task.Invalid("the body did not arrive whole: %v", err)
	}
	if len(bytes.TrimSpace(data)) == 0 {
		data = []byte("{}")
	}
	var given map[string]json.RawMessage
	if !utf8.Valid(data) || json.Unmarshal(data, &given) != nil {
		return task.Invalid("the body must be one JSON object, in UTF-8")
	}
	if err := r.checkNames("field", slices.Sorted(maps.Keys(given)), fields); err != nil {
		return err
	}
	for _, f := range fields {
		if r.needs(f) && (given[f.name] == nil || string(given[f.name]) == "null") {
			return task.Invalid("the body lacks `%s`", f.name)
		}
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.DisallowUnknownFields()
	err = decoder.Decode(into)
	if wrong, is := errors.AsType[*json.UnmarshalTypeError](err); is {
		name := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:]
		return task.Invalid("`%s` has a JSON %s where it takes a JSON %s", name, wrong.Value, jsonType(wrong.Type))
	}
	if err != nil {
		return task.Invalid("cannot read the body: %v", err)
	}
	return nil
}

func (r route) checkNames(kind string, given []string, fields []field) error {
	var known []string
	for _, f := range fields {
		if !r.inPath(f) {
			known = append(known, f.name)
		}
	}
	for _, name := range given {
		switch {
		case slices.Contains(known, name):
		case slices.Contains(known, "set") && slices.Contains(task.Keys(), task.Key(name)):
			return task.Invalid(`a task's keys go in "set", as in {"set": {%q: "..."}}`, name)
		case len(known) == 0:
			return task.Invalid("there is no %s %q; this route takes none", kind, name)
		default:
			return task.Invalid("there is no %s %q; this route takes %s", kind, name, strings.Join(known, ", "))
		}
	}
	return nil
}

// set gives a field the values of its parameter, if there are any.
func set(v reflect.Value, texts []string) error {
	switch {
	case len(texts) == 0:
		return nil
	case slices.ContainsFunc(texts, func(text string) bool { return !utf8.ValidString(text) }):
		return errors.New("it is not UTF-8")
	case v.Kind() == reflect.Slice:
		v.Set(reflect.MakeSlice(v.Type(), len(texts), len(texts)))
		for i := range texts {
			if err := set(v.Index(i), texts[i:i+1]); err != nil {
				return err
			}
		}
		return nil
	case len(texts) > 1:
		return errors.New("give it once")
	case v.Kind() == reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		return set(v.Elem(), texts)
	case isText(v.Type()):
		return v.Addr().Interface().(encoding.TextUnmarshaler).UnmarshalText([]byte(texts[0]))
	case v.Kind() == reflect.Bool:
		yes, err := strconv.ParseBool(texts[0])
		if err != nil {
			return fmt.Errorf("%q is neither true nor false", texts[0])
		}
		v.SetBool(yes)
	case v.CanInt():
		n, err := strconv.ParseInt(texts[0], 10, 64)
		if err != nil {
			return fmt.Errorf("%q is no whole number", texts[0])
		}
		v.SetInt(n)
	default:
		v.SetString(texts[0])
	}
	return nil
}
