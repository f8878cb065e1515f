package schema

import "encoding/json"

// ForOllama is Relax, and also mends what Ollama cannot decode into its structs: a list of types at the top,
// true in place of a schema, or "required" as a flag. Any other schema stays as it is, in its order.
func ForOllama(raw json.RawMessage) json.RawMessage {
	raw = Relax(raw)
	var schema node
	if json.Unmarshal(raw, &schema) != nil || schema == nil {
		return raw
	}
	_, listed := schema["type"].([]any)
	changed := makeDecodable(schema)
	if changed || listed {
		schema["type"] = "object"
		raw = encode(schema)
	}
	return raw
}

// makeDecodable changes a decoded schema in place, and those nested in it.
func makeDecodable(schema node) (changed bool) {
	inner := func(value any) node {
		object, ok := value.(node)
		if !ok {
			changed = true
			return node{}
		}
		if makeDecodable(object) {
			changed = true
		}
		return object
	}
	if _, flag := schema["required"].(bool); flag {
		delete(schema, "required")
		changed = true
	}
	properties, _ := schema["properties"].(node)
	for name, value := range properties {
		properties[name] = inner(value)
	}
	choices, _ := schema["anyOf"].([]any)
	for i, value := range choices {
		choices[i] = inner(value)
	}
	return changed
}
