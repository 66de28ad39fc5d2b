package httpapi

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"taskboard/cmd/api"
)

// leftOut has the methods of api.Board that have no route, by the reason.
var leftOut = map[string][]string{
	"it defines a command on the machine, or reads its files": {"AddAgent", "AddRepo", "AddTool", "AddTrigger", "Equip", "Migrate", "SetNotifier"},
	"it is served in another form":                            {"Events", "FeedEnd", "Metrics", "ReadTranscript", "Names"},
	"it is part of a trigger's delivery":                      {"Deliver", "Delivered", "TriggerWithSecret"},
	"it is the server's own work":                             {"Changes", "KeepSynced", "LinkTo", "NewWebToken", "Serve", "Watcher", "WebToken"},
	"it is no request":                                        {"As", "Close", "Dir", "Home", "Logger", "Named", "Read", "Worded"},
}

func TestEveryMethodHasARouteOrAReason(t *testing.T) {
	accounted := map[string]int{}
	for _, r := range routes() {
		accounted[r.method]++
	}
	for _, methods := range leftOut {
		for _, method := range methods {
			accounted[method]++
		}
	}
	for method := range reflect.TypeFor[*api.Board]().Methods() {
		if accounted[method.Name] != 1 {
			t.Errorf("api.Board.%s must be once in routes or in leftOut, and is there %d times", method.Name, accounted[method.Name])
		}
		delete(accounted, method.Name)
	}
	for name := range accounted {
		t.Errorf("api.Board has no method %s", name)
	}
}

func TestAnAddressCanGiveEveryField(t *testing.T) {
	for _, r := range routes() {
		wildcards := strings.Count(r.path, "{")
		for _, f := range fieldsOf(r.in) {
			if r.inPath(f) {
				wildcards--
			}
			typ := f.typ
			if typ.Kind() == reflect.Slice {
				typ = typ.Elem()
			}
			plain := slices.Contains([]string{"string", "integer", "boolean"}, jsonType(typ))
			if f.name == actorParameter || !r.hasBody() && !plain {
				t.Errorf("%s %s cannot take %s as a parameter", r.verb, r.path, f.name)
			}
		}
		if wildcards != 0 {
			t.Errorf("%s %s has a wildcard that is no field of %s", r.verb, r.path, r.in)
		}
	}
}
