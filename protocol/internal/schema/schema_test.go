package schema

import (
	"bytes"
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"
)

// compile fails the test unless a validator that shares no code with this package takes the schema.
func compile(t *testing.T, raw json.RawMessage) *jsonschema.Schema {
	t.Helper()
	doc, err := jsonschema.UnmarshalJSON(bytes.NewReader(raw))
	if err != nil {
		t.Fatal(err)
	}
	compiler := jsonschema.NewCompiler()
	if err := compiler.AddResource("mem:///tool.json", doc); err != nil {
		t.Fatal(err)
	}
	compiled, err := compiler.Compile("mem:///tool.json")
	if err != nil {
		t.Fatalf("%s: %v", raw, err)
	}
	return compiled
}

func TestAnInvalidSchemaIsMendedAndKeepsItsArguments(t *testing.T) {
	for property, want := range map[string]string{
		`true`:                                  `{}`,
		`"string"`:                              `{"type":"string"}`,
		`{"type":"Int"}`:                        `{"type":"integer"}`,
		`{"type":"any","description":null}`:     `{}`,
		`{"type":["str","string"],"enum":[]}`:   `{"type":["string"]}`,
		`{"properties":[],"required":"a"}`:      `{}`,
		`{"maxLength":-1,"minItems":0.5}`:       `{}`,
		`{"multipleOf":0,"minItems":0}`:         `{"minItems":0}`,
		`{"required":["a","a",1]}`:              `{"required":["a"]}`,
		`{"items":[{"type":"float"}]}`:          `{"items":{},"prefixItems":[{"type":"number"}]}`,
		`{"minimum":1,"exclusiveMinimum":true}`: `{"exclusiveMinimum":1}`,
		`{"pattern":"^(?!x)"}`:                  `{"description":"It must match ^(?!x)"}`,
		`{"$ref":"https://example.com/a.json"}`: `{}`,
		`{"$ref":"#/$defs/gone","title":"A"}`:   `{"title":"A"}`,
		`{"anyOf":[{"$ref":"#/properties/p"}]}`: `{"anyOf":[{}]}`,

		`{"properties":{"a":{"required":true}}}`:       `{"properties":{"a":{}},"required":["a"]}`,
		`{"maximum":9007199254740993,"minLength":"1"}`: `{"maximum":9007199254740993}`,
	} {
		got := Mend(json.RawMessage(`{"properties":{"p":` + property + `}}`))
		if string(got) != `{"properties":{"p":`+want+`}}` {
			t.Errorf("%s became %s", property, got)
		}
		compile(t, got)
	}
}

func TestASoundSchemaKeepsItsBytes(t *testing.T) {
	const sound = `{"type":"object","required":[],"properties":{"z":{"items":{"$ref":"#"}},"type":{"default":{"type":"any"}}}}`
	if got := MakePortable(Flatten(Mend([]byte(sound)))).Schema; string(got) != sound {
		t.Errorf("got %s", got)
	}
}

func TestReferencesThatMultiplyAreCut(t *testing.T) {
	defs := []string{`"40":{}`}
	for i := range 40 {
		defs = append(defs, fmt.Sprintf(`"%d":{"allOf":[{"$ref":"#/$defs/%d"},{"$ref":"#/$defs/%[2]d"}]}`, i, i+1))
	}
	got := decode(Mend([]byte(`{"$ref":"#/$defs/0","$defs":{` + strings.Join(defs, ",") + `}}`)))
	if got["$ref"] != nil {
		t.Error("a reference to 2^40 schemas is kept")
	}
}

func TestAChoiceAtTheTopKeepsEveryArgument(t *testing.T) {
	p := MakePortable([]byte(`{"type":"object","allOf":[{"$ref":"#/$defs/paged"}],"oneOf":[
		{"properties":{"kind":{"const":"book"},"isbn":{"type":"string"}},"required":["kind","isbn"]},
		{"properties":{"kind":{"const":"map"},"$area":{"$ref":"#/oneOf/0/properties/isbn"}},"required":["kind"]}],
		"$defs":{"paged":{"properties":{"page":{"type":"integer"}}}}}`))
	if composed(decode(p.Schema)) {
		t.Errorf("the top still has a choice: %s", p.Schema)
	}
	compiled := compile(t, p.Schema)
	for args, fits := range map[string]bool{
		`{"kind":"book","isbn":"1","page":2}`: true, `{"kind":"map","area":"north"}`: true,
		`{"isbn":"1"}`: false, `{"kind":"film"}`: false, `{"kind":"map","area":5}`: false, `{"kind":"map","page":"x"}`: false,
	} {
		if err := compiled.Validate(any(decode([]byte(args)))); (err == nil) != fits {
			t.Errorf("%s gave %v under %s", args, err, p.Schema)
		}
	}
	if !strings.HasSuffix(p.Shapes, `{kind="book", isbn} or {kind="map", area?}`) {
		t.Errorf("the shapes are %q", p.Shapes)
	}
}

func TestRefusedKeysAreRenamedAndRestored(t *testing.T) {
	long := strings.Repeat("a", 70)
	p := MakePortable([]byte(`{"required":["$filter"],"properties":{"$filter":{},"filter":{},"ids[]":{},"名":{},"` + long + `":{}}}`))
	root := decode(p.Schema)
	if got := string(encode(root["required"])); got != `["filter_2"]` {
		t.Errorf("required is %s", got)
	}
	args := node{}
	for key := range root["properties"].(node) {
		if len(key) > maxKey || key == "" || notInKey.MatchString(key) {
			t.Errorf("the key %q is left", key)
		}
		args[key] = key[:1]
	}
	want := `{"$filter":"f","` + long + `":"a","filter":"f","ids[]":"i","名":"_"}`
	if got := p.Restore(encode(args)); string(got) != want {
		t.Errorf("the server gets %s", got)
	}
}
