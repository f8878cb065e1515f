package shape

import (
	"strings"
	"testing"
)

func TestAnAnswerFitsOrIsRefused(t *testing.T) {
	const tree = `{"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}, "kid": {"$ref": "#"}}}`
	for text, want := range map[string]string{
		`{"n": 9007199254740993}`:                         `{"n":9007199254740993}`,
		"```json\n{\"n\": 1, \"kid\": {\"n\": 2}}\n```\n": `{"n":1,"kid":{"n":2}}`,
		`{"n": 1, "kid": {}}`:                             "",
		`{"n": "1"}`:                                      "",
		`Here: {"n": 1}`:                                  "",
		`{"n": 1} {"n": 2}`:                               "",
		"":                                                "",
	} {
		if got, err := Fit(tree, text); got != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", text, got, err)
		}
	}
}

func TestASchemaThatCannotBeHeldToIsRefused(t *testing.T) {
	for schema, want := range map[string]string{
		`{"type": `:                "not JSON",
		`null`:                     "no JSON Schema",
		`[]`:                       "no JSON Schema",
		`{"pattern": "("}`:         "cannot be used",
		`{"$ref": "#/$defs/none"}`: "cannot be used",
		`{"$ref": "other.json"}`:   "not followed",
		`{"$ref": "#"}`:            "back to itself",
		`{"items": {"anyOf": [{"not": {"$ref": "#/items"}}]}}`:   "back to itself",
		`{"$schema": "http://json-schema.org/draft-04/schema#"}`: "not known",
		`{}` + strings.Repeat(" ", maxSchema):                    "over the limit",
	} {
		if err := Check(schema); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.60s gave %v", schema, err)
		}
	}
	if err := Check(`{"$schema": "http://json-schema.org/draft-07/schema#"}`); err != nil {
		t.Error(err)
	}
}
