package wire

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Loosen mends what servers refuse in a tool's schema, and a whole request
// with it: a choice at the top, and an array with no items. Any other schema stays
// as it is, since models write arguments in its order.
func Loosen(raw json.RawMessage) json.RawMessage {
	// Every tool comes here at every step, and most need not be decoded.
	suspect := slices.ContainsFunc([]string{`Of"`, `"not"`, `"enum"`, `"array"`, `\u00`}, func(word string) bool { return bytes.Contains(raw, []byte(word)) })
	var schema map[string]any
	if !suspect || json.Unmarshal(raw, &schema) != nil {
		return raw
	}
	before := len(schema)
	for _, key := range []string{"anyOf", "oneOf", "allOf", "not", "enum"} {
		delete(schema, key)
	}
	if addItems(schema) || len(schema) != before {
		raw, _ = json.Marshal(schema) // it was decoded from JSON
	}
	return raw
}

func addItems(value any) (changed bool) {
	switch value := value.(type) {
	case []any:
		for _, inner := range value {
			changed = addItems(inner) || changed
		}
	case map[string]any:
		for _, inner := range value {
			changed = addItems(inner) || changed
		}
		types, _ := value["type"].([]any)
		if value["items"] == nil && (value["type"] == "array" || slices.Contains(types, "array")) {
			value["items"], changed = struct{}{}, true
		}
	}
	return changed
}
