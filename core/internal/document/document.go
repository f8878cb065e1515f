// Package document reads the Markdown that people write for agents: its front matter, as loosely as other agents
// take it, and the files that its text mentions. It does no I/O.
package document

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"go.yaml.in/yaml/v3"
)

const maxFront = 16 << 10 // bytes

// errNoFrontMatter is Parse's error for a file that is only text.
var errNoFrontMatter = errors.New("it has no front matter; " +
	`begin it with a name and a description between two lines of "---"`)

// knownKeys end a description that runs over bare lines. Every key that tenon acts on must be among them.
var knownKeys = strings.Fields(`name tools disallowedTools read_only permissionMode steps maxTurns model color skills
	tags metadata requires pipeline disable-model-invocation user-invocable argument-hint arguments allowed-tools hooks
	license version globs paths applyTo alwaysApply excludeAgent`)

var (
	// yamlEntry is a key, its value, and the lines that go on with it.
	yamlEntry = regexp.MustCompile(`(?m)^[\w-]+:[ \t]+\S.*(\n[ \t]+.*)*`)
	// starredItem is an item of a list that YAML takes for an alias, as it does the pattern *.go.
	starredItem = regexp.MustCompile(`(?m)^([ \t]*- +)(\*[*./].*?|\*)[ \t]*$`)
	bracketed   = regexp.MustCompile(`\([^)]*\)`)
)

// Document is a Markdown file with front matter. Its getters keep their first fault in Err.
type Document struct {
	Source string
	Body   string
	Line   int // of the file, where the body begins
	Err    error

	fields map[string]yaml.Node
}

// ParseOptional is Parse for a file that need not have front matter.
func ParseOptional(text string) (*Document, error) {
	d, err := Parse(text)
	if errors.Is(err, errNoFrontMatter) {
		text = strings.ReplaceAll(text, "\r\n", "\n")
		return &Document{Source: text, Body: strings.TrimRightFunc(text, unicode.IsSpace), Line: 1}, nil
	}
	return d, err
}

// Parse splits a file into its front matter and its body.
func Parse(text string) (*Document, error) {
	text = strings.ReplaceAll(text, "\r\n", "\n")
	lines := strings.Split(text, "\n")
	isRule := func(line string) bool { return strings.TrimRightFunc(line, unicode.IsSpace) == "---" }
	start := skipBlank(lines, 0)
	if start == len(lines) || !isRule(lines[start]) {
		return nil, errNoFrontMatter
	}
	end := start + 1
	for end < len(lines) && !isRule(lines[end]) {
		end++
	}
	if end == len(lines) {
		return nil, errors.New(`its front matter has no end; close it with a line of "---"`)
	}
	front := strings.Map(cleanRune, strings.Join(lines[start+1:end], "\n"))
	if len(front) > maxFront {
		return nil, fmt.Errorf("its front matter is over the limit of %d KiB; move text to the body", maxFront>>10)
	}
	first := skipBlank(lines, end+1)
	body := strings.TrimRightFunc(strings.Join(lines[first:], "\n"), unicode.IsSpace)
	d := &Document{Source: text, Body: body, Line: first + 1}
	padding := strings.Repeat("\n", start+1) // makes an error's line that of the file
	strictErr := yaml.Unmarshal([]byte(padding+front), &d.fields)
	if strictErr == nil {
		return d, nil
	}
	for _, mended := range []string{front, joinDescription(front)} {
		d.fields = nil
		if yaml.Unmarshal([]byte(quoteLoose(mended)), &d.fields) == nil {
			return d, nil
		}
	}
	cause := strings.Join(strings.Fields(strings.TrimPrefix(strictErr.Error(), "yaml: ")), " ")
	return nil, fmt.Errorf("its front matter is not YAML (%.200s); mend it", cause)
}

// joinDescription makes one value of a description and the lines after it, up to the next known key. Such lines are
// mostly an example's dialogue, in which "user:" looks like a key.
func joinDescription(front string) string {
	lines := strings.Split(front, "\n")
	start := slices.IndexFunc(lines, func(line string) bool { return strings.HasPrefix(line, "description:") })
	if start < 0 {
		return front
	}
	end := start + 1
	for end < len(lines) && !hasKnownKey(lines[end]) {
		end++
	}
	value := strings.TrimPrefix(strings.Join(lines[start:end], " "), "description:")
	value = strings.ReplaceAll(value, `\n`, " ")
	return strings.Join(slices.Replace(lines, start, end, "description: "+strconv.Quote(value)), "\n")
}

// hasKnownKey also takes one that is indented or quoted: a list of tools must never be lost in a description.
func hasKnownKey(line string) bool {
	key, _, isEntry := strings.Cut(line, ":")
	return isEntry && slices.Contains(knownKeys, strings.Trim(key, " \t\"'"))
}

// cleanRune mends what a paste brings and YAML refuses: odd spaces and control characters.
func cleanRune(r rune) rune {
	switch {
	case unicode.Is(unicode.Zs, r):
		return ' '
	case unicode.IsControl(r) && r != '\n' && r != '\t':
		return -1
	}
	return r
}

func skipBlank(lines []string, i int) int {
	for i < len(lines) && strings.TrimSpace(lines[i]) == "" {
		i++
	}
	return i
}

// quoteLoose quotes each value that is not YAML, such as "Use when: asked", which other agents take.
func quoteLoose(front string) string {
	front = starredItem.ReplaceAllString(front, "$1'$2'")
	return yamlEntry.ReplaceAllStringFunc(front, func(text string) string {
		if yaml.Unmarshal([]byte(text), new(yaml.Node)) == nil {
			return text
		}
		key, value, _ := strings.Cut(text, ":")
		return key + ": " + strconv.Quote(strings.TrimSpace(value))
	})
}

// Fail notes that a key does not have what it must.
func (d *Document) Fail(key, want string) {
	if d.Err == nil {
		d.Err = fmt.Errorf("its %s must be %s", key, want)
	}
}

func (d *Document) node(key string) *yaml.Node {
	n := d.fields[key]
	if n.Alias != nil {
		return n.Alias
	}
	if n.ShortTag() == "!!null" {
		return &yaml.Node{}
	}
	return &n
}

// Below is the mapping that a key has, or an empty one.
func (d *Document) Below(key string) *Document {
	inner := &Document{}
	_ = d.node(key).Decode(&inner.fields) // anything else leaves it empty
	return inner
}

// Has reports whether a key has a value.
func (d *Document) Has(key string) bool { return d.node(key).Kind != 0 }

// IsMapping reports whether a key has keys below it.
func (d *Document) IsMapping(key string) bool { return d.node(key).Kind == yaml.MappingNode }

// Text is a key's value on one line.
func (d *Document) Text(key string) string {
	return strings.Join(strings.Fields(d.node(key).Value), " ")
}

// List takes a sequence, or a text of items between commas.
func (d *Document) List(key string) (items []string) {
	n := d.node(key)
	if n.Kind == yaml.ScalarNode {
		items = strings.Split(n.Value, ",")
	} else if n.Kind != 0 && n.Decode(&items) != nil {
		d.Fail(key, "a list, such as [one, two]")
	}
	return items
}

// Names is List for items that have no space in them. What follows one in brackets is dropped.
func (d *Document) Names(key string) []string {
	text := strings.Join(d.List(key), " ")
	return strings.Fields(bracketed.ReplaceAllString(text, " "))
}

// Flag takes true, yes and on, or their opposites.
func (d *Document) Flag(key string, byDefault bool) bool {
	switch strings.ToLower(d.Text(key)) {
	case "true", "yes", "on":
		return true
	case "false", "no", "off":
		return false
	}
	if d.node(key).Kind != 0 {
		d.Fail(key, "true or false")
	}
	return byDefault
}
