// Package setup is the one list of what people have set up for an agent, be that tenon or another: what was found,
// what is used, and why the rest is not. Each reader of such files gives Items. A session tells the user of those
// that matter, and "tenon doctor" prints all.
//
// Of tenon it imports only markdown, phrase, subpath and the jail.
package setup

import (
	"strings"

	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/internal/phrase"
)

// maxNoticed is how many items a notice names.
const maxNoticed = 10

// Use is how much of an item is in force.
type Use int

// The uses.
const (
	Used Use = iota
	Partly
	Unused
)

// Item is a file, a folder, or one thing in a file.
type Item struct {
	Kind string // such as "instructions" or "command"
	Path string
	Use  Use
	// Detail says how it is used, or why it is not and what to do about that.
	Detail string
	// Matters says that the user would miss what is left out, and so is told in the session.
	Matters bool
}

// Notice words the items that matter for the user, in Markdown. It is empty if there are none.
func Notice(items []Item) string {
	var lines []string
	for _, item := range items {
		if item.Matters {
			lines = append(lines, markdown.Code(item.Path)+": "+markdown.Escape(item.Detail))
		}
	}
	if len(lines) == 0 {
		return ""
	}
	const head = "Some of the set-up is not used as it is written (`tenon doctor` lists all of it):"
	return head + "\n- " + strings.Join(phrase.First(lines, maxNoticed), "\n- ")
}
