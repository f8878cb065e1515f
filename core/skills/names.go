package skills

import (
	"cmp"
	"fmt"
	"strings"
	"unicode"

	"github.com/tenon/tenon/core/internal/document"
	"github.com/tenon/tenon/internal/phrase"
)

const maxName = 64 // characters

// identity is the name, which is the fallback if the file gives none, and the description.
func identity(d *document.Document, fallback string) (name, description string) {
	name = slug(cmp.Or(d.Text("name"), fallback))
	if name == "" || len([]rune(name)) > maxName {
		d.Fail("name", fmt.Sprintf("1 to %d letters, digits and hyphens", maxName))
	}
	description = d.Text("description")
	if description == "" {
		d.Fail("description", "a text that says when to use it")
	}
	return name, description
}

// slug makes a name fit to be a command and a folder.
func slug(name string) string {
	isSeparator := func(r rune) bool { return r != '_' && !inWord(r) }
	return strings.Join(strings.FieldsFunc(strings.ToLower(name), isSeparator), "-")
}

func inWord(r rune) bool { return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) }

// shorten makes one line of at most so many characters.
func shorten(text string, most int) string {
	return phrase.Shorten(strings.Join(strings.Fields(text), " "), most)
}
