package schema

import (
	"bytes"
	"encoding/json"
	"slices"
)

// Relax mends two things in a tool's schema for which servers refuse the whole request: a choice at the top,
// and an array with no items. Any other schema keeps its bytes, since models write arguments in its order.
func Relax(raw json.RawMessage) json.RawMessage {
	// Every tool comes here at every step, and most need not be decoded.
	clues := []string{`Of"`, `"$ref"`, `"not"`, `"enum"`, `"array"`, `\u00`} // an escape could spell any of the others
	if !slices.ContainsFunc(clues, func(clue string) bool { return bytes.Contains(raw, []byte(clue)) }) {
		return raw
	}
	raw = Flatten(raw)
	var decoded node
	if json.Unmarshal(raw, &decoded) != nil {
		return raw
	}
	if added := addItems(decoded); added {
		raw = encode(decoded)
	}
	return raw
}

// addItems gives every array in a decoded schema an "items" keyword, if it has none.
func addItems(value any) (changed bool) {
	switch value := value.(type) {
	case []any:
		for _, inner := range value {
			changed = addItems(inner) || changed
		}
	case node:
		for _, inner := range value {
			changed = addItems(inner) || changed
		}
		types, _ := value["type"].([]any)
		if value["items"] == nil && (value["type"] == "array" || slices.Contains(types, "array")) {
			value["items"] = struct{}{}
			changed = true
		}
	}
	return changed
}
