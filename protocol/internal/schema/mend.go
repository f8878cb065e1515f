package schema

import (
	"bytes"
	"encoding/json"
	"maps"
	"math"
	"regexp"
	"slices"
	"strings"
)

// maxExpansion is how many schemas one reference may apply to the same value. A loop has no end of them, and a few
// nested choices can stand for millions.
const maxExpansion = 1000

var (
	typeNames = []string{"string", "integer", "number", "boolean", "array", "object", "null"}
	// foreignTypes are those of programming languages, which servers write by mistake.
	foreignTypes = map[string]string{
		"str": "string", "int": "integer", "float": "number", "double": "number", "bool": "boolean",
		"list": "array", "dict": "object",
	}
	textKeywords   = []string{"title", "description", "format", "pattern", "$ref"}
	flagKeywords   = []string{"uniqueItems", "deprecated", "readOnly", "writeOnly"}
	numberKeywords = []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum"}
	countKeywords  = []string{
		"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties", "minContains", "maxContains",
	}
	// sameValue are the keywords whose schemas apply to the value of the schema that holds them.
	sameValue = []string{"allOf", "anyOf", "oneOf", "not", "if", "then", "else", "dependentSchemas", "dependencies"}
)

// Mend makes a schema valid by the draft of 2020-12, which APIs check it against. One that is valid keeps its bytes,
// since models write arguments in its order. For anything but an object it returns nil.
func Mend(raw json.RawMessage) json.RawMessage {
	root := decode(raw)
	if root == nil {
		return nil
	}
	before := encode(root)
	walk(root, mendKeywords)
	walk(root, func(n node) {
		budget := maxExpansion
		if n["$ref"] != nil && (target(root, n) == nil || !expandsWithin(root, n, &budget)) {
			delete(n, "$ref")
		}
	})
	if bytes.Equal(encode(root), before) {
		return raw
	}
	delete(root, "$schema") // it may name a draft that the mended schema no longer fits
	return encode(root)
}

func expandsWithin(root, n node, budget *int) bool {
	*budget--
	applied := held(n, sameValue...)
	if referred := target(root, n); referred != nil {
		applied = append(applied, referred)
	}
	return *budget >= 0 && !slices.ContainsFunc(applied, func(inner node) bool {
		return !expandsWithin(root, inner, budget)
	})
}

// mendKeywords rewrites the keywords of older drafts, and removes those whose value has the wrong form.
func mendKeywords(n node) {
	if tuple, ok := n["items"].([]any); ok {
		n["prefixItems"] = tuple
		n["items"] = node{}
	}
	for bound, exclusive := range map[string]string{"minimum": "exclusiveMinimum", "maximum": "exclusiveMaximum"} {
		if n[exclusive] == true {
			n[exclusive] = n[bound]
			delete(n, bound)
		}
	}
	maps.DeleteFunc(n, func(keyword string, value any) bool { return !fits(keyword, value) })
	mendType(n)
	mendPattern(n)

	required := stringsOf(n["required"])
	properties, _ := n["properties"].(node)
	for _, name := range slices.Sorted(maps.Keys(properties)) {
		property := asSchema(properties[name])
		properties[name] = property
		if property["required"] == true && !slices.Contains(required, name) {
			required = append(required, name)
		}
	}
	if listed, ok := n["required"].([]any); !ok || len(listed) != len(required) {
		setStrings(n, "required", required)
	}
	for _, keyword := range holdList {
		for i, inner := range list(n[keyword]) {
			list(n[keyword])[i] = asSchema(inner)
		}
	}
}

// fits reports whether a keyword's value has the form that the draft gives it.
func fits(keyword string, value any) bool {
	_, isText := value.(string)
	_, isFlag := value.(bool)
	written, isNumber := value.(json.Number)
	number, _ := written.Float64() // one that is too large is infinite
	_, isObject := value.(node)
	switch {
	case keyword == "$dynamicRef", keyword == "$id": // with these, a reference is more than a path from the top
		return false
	case slices.Contains(textKeywords, keyword):
		return isText
	case slices.Contains(flagKeywords, keyword):
		return isFlag
	case slices.Contains(numberKeywords, keyword):
		return isNumber
	case slices.Contains(countKeywords, keyword):
		return isNumber && number >= 0 && number == math.Trunc(number)
	case keyword == "multipleOf":
		return number > 0
	case slices.Contains(holdOne, keyword):
		return isObject || isFlag
	case slices.Contains(holdNamed, keyword):
		return isObject
	case slices.Contains(holdList, keyword), keyword == "enum", keyword == "examples":
		return len(list(value)) > 0
	}
	return true
}

// asSchema reads a value that stands where a schema should, such as true or "string".
func asSchema(value any) node {
	switch value := value.(type) {
	case node:
		return value
	case string:
		return node{"type": value}
	}
	return node{}
}

// mendType keeps a type only if all its names are known, since any other may stand for anything.
func mendType(n node) {
	_, listed := n["type"].([]any)
	var names []string
	for _, name := range stringsOf(append([]any{n["type"]}, list(n["type"])...)) {
		name = strings.ToLower(name)
		if known, foreign := foreignTypes[name]; foreign {
			name = known
		}
		if !slices.Contains(typeNames, name) {
			delete(n, "type")
			return
		}
		if !slices.Contains(names, name) {
			names = append(names, name)
		}
	}
	setStrings(n, "type", names)
	if !listed && len(names) == 1 {
		n["type"] = names[0]
	}
}

// mendPattern turns into words a pattern that only some engines can read: one that looks around, or names a class.
func mendPattern(n node) {
	pattern, _ := n["pattern"].(string)
	if _, err := regexp.Compile(pattern); err == nil && !strings.Contains(pattern, `\p{`) {
		return
	}
	about, _ := n["description"].(string)
	n["description"] = strings.TrimSpace(about + " It must match " + pattern)
	delete(n, "pattern")
}
