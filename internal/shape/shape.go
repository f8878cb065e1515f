// Package shape holds a model's answer to the JSON Schema that the user gave. It imports nothing of tenon.
package shape

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"
)

// maxSchema is the size in bytes of the largest schema.
const maxSchema = 256 << 10

// fenced is an answer that is one block of code, as models write JSON however they are asked.
var fenced = regexp.MustCompile("(?is)^```(?:json)?\\s(.*)```$")

// Check says why answers cannot be held to a schema.
func Check(schema string) error {
	_, err := compile(schema)
	return err
}

// Fit returns the JSON of an answer, on one line, or says why it does not fit the schema.
func Fit(schema, text string) (string, error) {
	resolved, err := compile(schema)
	if err != nil {
		return "", err
	}
	text = fenced.ReplaceAllString(strings.TrimSpace(text), "$1")
	var value any
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		return "", fmt.Errorf("it is not JSON: %w", err)
	}
	if err := resolved.Validate(value); err != nil {
		return "", fmt.Errorf("%.500s", err.Error())
	}
	var line bytes.Buffer
	err = json.Compact(&line, []byte(text))
	return line.String(), err
}

func compile(text string) (*jsonschema.Resolved, error) {
	if len(text) > maxSchema {
		return nil, fmt.Errorf("the schema is over the limit of %d KiB; shorten it", maxSchema>>10)
	}
	var plain any
	var schema jsonschema.Schema
	if err := json.Unmarshal([]byte(text), &plain); err != nil {
		return nil, fmt.Errorf("the schema is not JSON: %w", err)
	}
	if err := json.Unmarshal([]byte(text), &schema); err != nil || plain == nil {
		return nil, errors.Join(errors.New("it is no JSON Schema"), err)
	}
	if err := checkReferences(plain); err != nil {
		return nil, err
	}
	resolved, err := schema.Resolve(nil)
	if err != nil {
		return nil, fmt.Errorf("the schema cannot be used: %w", err)
	}
	// The library names an unknown draft only as it validates.
	draft, _ := (&jsonschema.Schema{Schema: schema.Schema}).Resolve(nil)
	if draft == nil || draft.Validate(nil) != nil {
		return nil, fmt.Errorf("the $schema %.80q is not known; use draft 2020-12 or draft-07", schema.Schema)
	}
	return resolved, nil
}
