package httpapi

import (
	"cmp"
	"encoding"
	"path"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"taskboard/cmd/api"
)

// field is a member of a struct's JSON object.
type field struct {
	name     string
	typ      reflect.Type
	index    []int
	optional bool
}

// fieldsOf lists the members as encoding/json does: of those with one JSON name, the shallowest counts.
// jsonschema.For goes by Go's names instead, and so loses the `runs` of a struct that embeds Runs.
func fieldsOf(t reflect.Type) []field {
	all := membersOf(t, nil, false)
	return slices.DeleteFunc(slices.Clone(all), func(f field) bool {
		return slices.ContainsFunc(all, func(other field) bool {
			return other.name == f.name && len(other.index) <= len(f.index) && !slices.Equal(other.index, f.index)
		})
	})
}

func membersOf(t reflect.Type, within []int, optional bool) (members []field) {
	for f := range t.Fields() {
		name, options, _ := strings.Cut(f.Tag.Get("json"), ",")
		index := slices.Concat(within, f.Index)
		switch {
		case name == "-":
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Pointer:
			members = append(members, membersOf(f.Type.Elem(), index, true)...)
		case f.Anonymous && name == "" && f.Type.Kind() == reflect.Struct:
			members = append(members, membersOf(f.Type, index, optional)...)
		case f.IsExported():
			members = append(members, field{cmp.Or(name, f.Name), f.Type, index, optional || strings.Contains(options, "omit")})
		}
	}
	return members
}

func isText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

// jsonType is "" for a type that may be anything.
func jsonType(t reflect.Type) string {
	zero := reflect.Zero(t)
	switch {
	case t.Kind() == reflect.Pointer:
		return jsonType(t.Elem())
	case t.Kind() == reflect.Interface, t.Name() == "RawMessage":
		return ""
	case t.Kind() == reflect.String, isText(t), t == reflect.TypeFor[[]byte]():
		return "string"
	case t.Kind() == reflect.Bool:
		return "boolean"
	case zero.CanInt(), zero.CanUint():
		return "integer"
	case zero.CanFloat():
		return "number"
	case t.Kind() == reflect.Slice, t.Kind() == reflect.Array:
		return "array"
	}
	return "object"
}

// schemaOf describes a type, and leaves its structs to object.
func schemaOf(t reflect.Type, object func(reflect.Type) *jsonschema.Schema) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: jsonType(t)}
	switch {
	case t.Kind() == reflect.Pointer:
		return schemaOf(t.Elem(), object)
	case t == reflect.TypeFor[time.Time]():
		s.Format = "date-time"
	case t == reflect.TypeFor[api.Duration]():
		s.Description = "A length of time, such as 30m or 2d"
	case t == reflect.TypeFor[[]byte]():
		s.ContentEncoding = "base64"
	case s.Type == "":
		s.Description = "Any value"
	case s.Type == "array":
		s.Items = schemaOf(t.Elem(), object)
	case t.Kind() == reflect.Map:
		s.AdditionalProperties = schemaOf(t.Elem(), object)
	case s.Type == "object":
		return object(t)
	}
	return s
}

// inputSchema describes a struct in a request, any part of which may be left out.
func inputSchema(t reflect.Type) *jsonschema.Schema {
	s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	for _, f := range fieldsOf(t) {
		s.Properties[f.name] = schemaOf(f.typ, inputSchema)
	}
	return s
}

// components holds the schemas of results by name. They allow further members, since results grow.
type components map[string]*jsonschema.Schema

// refer describes a struct in a result, once, and gives a reference to that.
func (c components) refer(t reflect.Type) *jsonschema.Schema {
	name := componentName(t)
	if c[name] == nil {
		s := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
		c[name] = s
		for _, f := range fieldsOf(t) {
			s.Properties[f.name] = c.member(f)
			s.PropertyOrder = append(s.PropertyOrder, f.name)
			if !f.optional {
				s.Required = append(s.Required, f.name)
			}
		}
	}
	return &jsonschema.Schema{Ref: "#/components/schemas/" + name}
}

func (c components) member(f field) *jsonschema.Schema {
	s := schemaOf(f.typ, c.refer)
	if f.optional || !slices.Contains([]reflect.Kind{reflect.Pointer, reflect.Slice, reflect.Map}, f.typ.Kind()) {
		return s
	}
	if s.Type == "" {
		return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{s, {Type: "null"}}}
	}
	s.Type, s.Types = "", []string{s.Type, "null"}
	return s
}

// componentName is Row for api.Row, TaskRun for task.Run, and ListRow for api.List[api.Row].
func componentName(t reflect.Type) (name string) {
	for _, qualified := range regexp.MustCompile(`\w+\.\w+`).FindAllString(path.Base(t.PkgPath())+"."+t.Name(), -1) {
		for word := range strings.SplitSeq(qualified, ".") {
			if word != "api" && word != "httpapi" {
				name += strings.ToUpper(word[:1]) + word[1:]
			}
		}
	}
	return name
}
