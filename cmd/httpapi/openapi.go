package httpapi

import (
	"reflect"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"taskboard/cmd/api"
)

type object = map[string]any

type parameter struct {
	Name        string             `json:"name"`
	In          string             `json:"in"`
	Description string             `json:"description,omitzero"`
	Required    bool               `json:"required,omitzero"`
	Schema      *jsonschema.Schema `json:"schema"`
}

// describe gives the OpenAPI description.
func describe() object {
	schemas := components{}
	paths := map[string]object{prefix + "/events": {"get": describeEvents(schemas)}}
	for _, r := range routes() {
		if paths[prefix+r.path] == nil {
			paths[prefix+r.path] = object{}
		}
		paths[prefix+r.path][strings.ToLower(r.verb)] = r.describe(schemas)
	}
	return object{
		"openapi":  "3.1.0",
		"info":     object{"title": "Taskboard", "version": "1", "description": "Results are those of the commands with --json. Their fields are only ever added."},
		"security": []object{{"token": []string{}}},
		"paths":    paths,
		"components": object{
			"schemas":         schemas,
			"securitySchemes": object{"token": object{"type": "http", "scheme": "bearer"}},
		},
	}
}

func (r route) describe(schemas components) object {
	parameters := []parameter{{Name: actorParameter, In: "query", Description: "Act under this name", Schema: &jsonschema.Schema{Type: "string"}}}
	body := inputSchema(r.in)
	for _, f := range fieldsOf(r.in) {
		switch {
		case r.inPath(f):
			parameters = append(parameters, parameter{Name: f.name, In: "path", Required: true, Schema: body.Properties[f.name]})
			delete(body.Properties, f.name)
		case !r.hasBody():
			parameters = append(parameters, parameter{Name: f.name, In: "query", Schema: body.Properties[f.name]})
		case r.needs(f):
			body.Required = append(body.Required, f.name)
		}
	}
	operation := object{
		"operationId": strings.ToLower(r.method[:1]) + r.method[1:], "summary": r.summary, "parameters": parameters,
		"responses": responses(schemas, "The result", content("application/json", schemaOf(r.out, schemas.refer))),
	}
	if r.hasBody() && len(body.Properties) > 0 {
		operation["requestBody"] = object{"required": len(body.Required) > 0, "content": content("application/json", body)}
	}
	return operation
}

func describeEvents(schemas components) object {
	text := &jsonschema.Schema{Type: "string"}
	schemas.refer(reflect.TypeFor[api.Event]())
	return object{
		"operationId": "events", "summary": "Follow what happens",
		"parameters": []parameter{
			{Name: "after", In: "query", Description: "The id of the last event that the reader has", Schema: text},
			{Name: "Last-Event-ID", In: "header", Description: "The same, and it comes first", Schema: text},
		},
		"responses": responses(schemas, "Server-sent events. The data of each message is an Event. `start` gives the position at which "+
			"the stream begins, and `gap` says that events are missing.", content("text/event-stream", text)),
	}
}

func responses(schemas components, description string, result object) object {
	return object{
		"200":     object{"description": description, "content": result},
		"default": object{"description": "Why it failed", "content": content("application/json", schemas.refer(reflect.TypeFor[failure]()))},
	}
}

func content(mediaType string, s *jsonschema.Schema) object {
	return object{mediaType: object{"schema": s}}
}
