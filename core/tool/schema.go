package tool

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/google/jsonschema-go/jsonschema"
)

// SchemaOf makes the JSON Schema of a struct. It panics on a type that JSON cannot hold.
func SchemaOf[T any]() json.RawMessage {
	schema, err := jsonschema.For[T](nil)
	if err != nil {
		panic(err)
	}
	flatten(schema)
	raw, err := json.Marshal(schema)
	if err != nil {
		panic(err)
	}
	return raw
}

// flatten drops the null that Go's slices and pointers bring: some providers refuse a list of types.
func flatten(s *jsonschema.Schema) {
	if s == nil {
		return
	}
	if len(s.Types) == 2 {
		s.Type, s.Types = s.Types[1], nil
	}
	flatten(s.Items)
	for _, property := range s.Properties {
		flatten(property)
	}
}

// checker returns a function that holds arguments to a schema, which it compiles
// on first use. A schema that cannot be compiled leaves the checking to the tool.
func checker(raw json.RawMessage) func(json.RawMessage) (json.RawMessage, error) {
	compile := sync.OnceValues(func() (*jsonschema.Schema, *jsonschema.Resolved) {
		var schema jsonschema.Schema
		if json.Unmarshal(raw, &schema) != nil {
			return &schema, nil
		}
		if !strings.Contains(schema.Schema, "draft-07") {
			schema.Schema = "" // the validator refuses a draft that it does not know
		}
		resolved, _ := schema.Resolve(nil)
		return &schema, resolved
	})
	return func(args json.RawMessage) (json.RawMessage, error) {
		fields, err := object(args)
		if err != nil {
			return nil, err
		}
		schema, resolved := compile()
		coerce(schema, fields)
		if args, err = json.Marshal(fields); err != nil || resolved == nil {
			return args, err
		}
		var value any
		if err = json.Unmarshal(args, &value); err == nil {
			err = resolved.Validate(value)
		}
		if err != nil {
			cause := regexp.MustCompile(`validating (root|/properties/)(: )?`).ReplaceAllString(err.Error(), "")
			return nil, fmt.Errorf("%.300s; it takes: %s", cause, strings.Join(slices.Sorted(maps.Keys(schema.Properties)), ", "))
		}
		return args, nil
	}
}

// object is lenient about how the arguments are encoded, and never about whether they are whole.
func object(args json.RawMessage) (map[string]json.RawMessage, error) {
	var quoted string
	if json.Unmarshal(args, &quoted) == nil {
		args = []byte(quoted)
	}
	fields := map[string]json.RawMessage{}
	if len(bytes.TrimSpace(args)) == 0 {
		return fields, nil
	}
	if err := json.Unmarshal(args, &fields); err != nil {
		return nil, errors.New("they are not a whole JSON object, so nothing was run; if the output limit cut them off, write in smaller parts")
	}
	return fields, nil
}

// coerce mends what leaves no doubt: a null for an optional field, and a number,
// a boolean or a list that was sent as a string.
func coerce(schema *jsonschema.Schema, fields map[string]json.RawMessage) {
	for name, raw := range fields {
		property := schema.Properties[name]
		if property == nil || property.Type == "" {
			continue
		}
		if string(raw) == "null" && !slices.Contains(schema.Required, name) {
			delete(fields, name)
			continue
		}
		var inner string
		if property.Type != "string" && json.Unmarshal(raw, &inner) == nil && json.Valid([]byte(inner)) {
			fields[name] = []byte(inner)
		}
	}
}
