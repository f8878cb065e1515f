package mcpclient

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"net/mail"
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions/secret"
	"github.com/tenon/tenon/protocol/internal/schema"
)

const (
	maxFields       = 50 // in a form
	maxChoiceCommas = 20 // in one choice of a field that takes several
)

// clearField is the answer that leaves out a field which is not required.
const clearField = "-"

// field is one value of a form.
type field struct {
	*jsonschema.Schema
	name     string
	required bool
	options  []option // that it picks one of, or several if it is an array
}

type option struct {
	title string
	value any
}

// fill asks for each required field that has no default, and then shows the whole form, where the user can change
// any field before it is sent. A form of one field is only that question.
func (d dialogue) fill(requested any) (map[string]any, error) {
	fields, err := fieldsOf(requested)
	if err != nil {
		return nil, err
	}
	values := map[string]any{}
	if len(fields) == 1 {
		return values, d.askFor(fields[0], values)
	}
	choices := []string{choiceSend}
	for _, f := range fields {
		choices = append(choices, "Change "+f.label())
		var preset any
		if json.Unmarshal(f.Default, &preset) == nil && preset != nil {
			values[f.name] = preset
		} else if f.required {
			if err := d.askFor(f, values); err != nil {
				return nil, err
			}
		}
	}
	for {
		picked, err := d.choose(review(fields, values), choices...)
		if err != nil || picked == 0 {
			return values, err
		}
		if err := d.askFor(fields[picked-1], values); err != nil {
			return nil, err
		}
	}
}

// fieldsOf lists the required fields first, in their order. The order of the rest is lost in decoding.
func fieldsOf(requested any) (fields []field, err error) {
	raw, _ := json.Marshal(requested) // it was decoded from JSON
	var form jsonschema.Schema
	if json.Unmarshal(schema.Mend(raw), &form) != nil || len(form.Properties) > maxFields {
		return nil, fmt.Errorf("its form cannot be read, or has over %d fields", maxFields)
	}
	for _, name := range slices.Concat(form.Required, slices.Sorted(maps.Keys(form.Properties))) {
		if property := form.Properties[name]; property != nil {
			required := slices.Contains(form.Required, name)
			fields = append(fields, field{property, name, required, optionsOf(cmp.Or(property.Items, property))})
			delete(form.Properties, name)
		}
	}
	return fields, nil
}

func optionsOf(s *jsonschema.Schema) (options []option) {
	if s.Type == "boolean" {
		return []option{{"Yes", true}, {"No", false}}
	}
	titles, _ := s.Extra["enumNames"].([]any)
	for i, value := range s.Enum {
		title := value
		if i < len(titles) {
			title = titles[i]
		}
		options = append(options, option{fmt.Sprint(title), value})
	}
	for _, choice := range slices.Concat(s.OneOf, s.AnyOf) {
		if choice.Const != nil {
			options = append(options, option{cmp.Or(choice.Title, fmt.Sprint(*choice.Const)), *choice.Const})
		}
	}
	return options
}

func (f field) label() string { return cmp.Or(f.Title, f.name) }

// review shows what would be sent.
func review(fields []field, values map[string]any) string {
	var lines []string
	for _, f := range fields {
		shown := "left out"
		if value, given := values[f.name]; given {
			encoded, _ := json.Marshal(value) // it was decoded from JSON, or is a string
			shown = markdown.Code(string(encoded))
		}
		lines = append(lines, "- "+markdown.Code(f.label())+": "+shown)
	}
	return strings.Join(lines, "\n")
}

// askFor sets a field's value to what the user answers.
func (d dialogue) askFor(f field, values map[string]any) error {
	text := markdown.Code(f.label())
	if f.Description != "" {
		text += ": " + markdown.Code(f.Description)
	}
	var choices []string
	for _, o := range f.options {
		choices = append(choices, o.title)
	}
	if f.Type == "array" {
		text += "\n\nName any of these, with commas between them: " + markdown.Code(strings.Join(choices, ", "))
		choices = nil // of which only one could be picked
	}
	if f.Default != nil {
		text += "\n\nThe server suggests " + markdown.Code(string(f.Default)) + "."
	}
	if !f.required {
		text += "\n\nAnswer " + clearField + " to leave it out."
	}
	return d.ask(text, choices, func(answer string) error {
		if !f.required && (answer == clearField || answer == "") {
			delete(values, f.name)
			return nil
		}
		value, err := f.parse(answer)
		if err == nil {
			values[f.name] = value
		}
		return err
	})
}

// parse reads an answer, and checks it against the field's schema.
func (f field) parse(answer string) (value any, err error) {
	switch {
	case answer == "":
		return nil, errors.New("it is required")
	case secret.NewMask(answer, "") != "":
		return nil, errors.New("it holds a secret, which a server may not ask for in a form")
	case f.Type == "array":
		value, err = f.pickSeveral(answer)
	case f.options != nil:
		value, err = f.pick(answer)
	case f.Type == "number" || f.Type == "integer":
		return f.parseNumber(answer)
	default:
		value, err = answer, checkFormat(f.Format, answer)
	}
	if err != nil {
		return nil, err
	}
	return value, f.check(value)
}

func (f field) parseNumber(answer string) (any, error) {
	var number float64
	if json.Unmarshal([]byte(answer), &number) != nil || answer == "null" {
		return nil, errors.New("it must be a number")
	}
	if f.Minimum != nil && number < *f.Minimum {
		return nil, fmt.Errorf("it must be at least %v", *f.Minimum)
	}
	if f.Maximum != nil && number > *f.Maximum {
		return nil, fmt.Errorf("it must be at most %v", *f.Maximum)
	}
	return json.Number(answer), f.check(number) // as it was typed, since a long one does not fit a float
}

// check leaves to the server a field whose schema cannot be compiled.
func (f field) check(value any) error {
	resolved, _ := f.Resolve(nil)
	if resolved == nil {
		return nil
	}
	if err := resolved.Validate(value); err != nil {
		return errors.New(strings.TrimPrefix(err.Error(), "validating root: "))
	}
	return nil
}

func (f field) pick(answer string) (any, error) {
	if flag, isFlag := parseFlag(answer); isFlag && f.Type == "boolean" {
		return flag, nil
	}
	i := slices.IndexFunc(f.options, func(o option) bool { return o.title == answer })
	if i < 0 {
		i = slices.IndexFunc(f.options, func(o option) bool {
			return strings.EqualFold(o.title, answer) || fmt.Sprint(o.value) == answer
		})
	}
	if i < 0 {
		return nil, fmt.Errorf("%.80q is none of the choices", answer)
	}
	return f.options[i].value, nil
}

// pickSeveral takes the longest choice that fits each time, since a choice may have a comma of its own.
func (f field) pickSeveral(answer string) (values []any, err error) {
	for rest := strings.Split(answer, ","); len(rest) > 0; {
		var value any
		for end := min(len(rest), maxChoiceCommas+1); end > 0; end-- {
			value, err = f.pick(strings.TrimSpace(strings.Join(rest[:end], ",")))
			if err == nil {
				rest = rest[end:]
				break
			}
		}
		if err != nil {
			return nil, err
		}
		values = append(values, value)
	}
	return values, nil
}

func parseFlag(answer string) (flag, isFlag bool) {
	switch strings.ToLower(answer) {
	case "y", "yes", "true":
		return true, true
	case "n", "no", "false":
		return false, true
	}
	return false, false
}

// checkFormat knows the four formats that a form may ask for.
func checkFormat(format, answer string) error {
	var example string
	fits := true
	switch format {
	case "email":
		example = "name@example.com"
		address, err := mail.ParseAddress(answer)
		fits = err == nil && address.Address == answer // and so has no name beside it
	case "uri":
		example = "https://example.com/page"
		u, err := url.Parse(answer)
		fits = err == nil && u.IsAbs()
	case "date":
		example = "2026-12-31"
		_, err := time.Parse(time.DateOnly, answer)
		fits = err == nil
	case "date-time":
		example = "2026-12-31T09:30:00Z"
		_, err := time.Parse(time.RFC3339, answer)
		fits = err == nil
	}
	if !fits {
		return errors.New("write it like " + example)
	}
	return nil
}
