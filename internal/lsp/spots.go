package lsp

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/permissions"
)

const (
	maxSpots       = 500      // in one result
	maxResultBytes = 48 << 10 // bytes of one result
	maxMessage     = 400      // characters that are shown of a server's message, or of a line of source
)

// mark is a place in a file as a server gives it, and what it says of it, if anything.
type mark struct {
	path    string
	at      position
	message string
}

// spot is a mark as a model or a client is shown it.
type spot struct {
	Path   string `json:"path"`
	Line   int    `json:"line"`
	Column int    `json:"column,omitempty" jsonschema:"In characters, from 1"`
	Text   string `json:"text"`
	source string // the line
}

type listing struct {
	Results []spot `json:"results"`
	Omitted int    `json:"omitted"`
	Closed  int    `json:"closed,omitempty" jsonschema:"Places in secret or denied files, or in no file"`
}

// collect brings the server up to date and gets marks from it. If some are in files that
// the server read from disk and the user sees otherwise, it opens those and asks again.
func (c *client) collect(
	ctx context.Context, w *tool.Workspace, wanted []string, get func() ([]mark, error),
) ([]spot, error) {
	for again := false; ; again = true {
		if err := c.sync(ctx, w, wanted...); err != nil {
			return nil, err
		}
		marks, err := get()
		if err != nil {
			return nil, err
		}
		spots, differing := c.toSpots(ctx, w, marks)
		if again || len(differing) == 0 {
			return spots, ctx.Err()
		}
		wanted = append(differing, wanted...)
	}
}

// toSpots sorts the marks and leaves out those in secret files. It reads no file outside the workspace and its
// libraries. It also returns the files that the server read from disk, and that the user sees otherwise.
func (c *client) toSpots(ctx context.Context, w *tool.Workspace, marks []mark) (spots []spot, differing []string) {
	slices.SortFunc(marks, func(a, b mark) int {
		return cmp.Or(
			cmp.Compare(a.path, b.path),
			cmp.Compare(a.at.Line, b.at.Line),
			cmp.Compare(a.at.Character, b.at.Character),
			cmp.Compare(a.message, b.message),
		)
	})
	byPath := map[string][]mark{}
	var paths []string
	for _, m := range slices.Compact(marks) {
		if byPath[m.path] == nil {
			paths = append(paths, m.path)
		}
		byPath[m.path] = append(byPath[m.path], m)
	}
	for i, path := range paths {
		place, err := w.Jail.Resolve(path)
		if err != nil || path == "" || place.Zone == permissions.Secret || ctx.Err() != nil {
			continue
		}
		var text string
		if d := c.document(path); d != nil {
			text = d.text
		} else if readable(place) {
			saved, err := tool.ReadDisk(place)
			if err == nil && !saved.Exists {
				continue
			}
			text, err = sourceOf(saved)
			if err == nil && i < maxOpen/2 && c.handles(path) {
				now, err := read(ctx, w, path)
				hasBOM := bytes.HasPrefix(saved.Data, []byte("\uFEFF")) // servers differ on whether it takes a column
				if err == nil && (now != text || hasBOM) {
					differing = append(differing, path)
				}
			}
		}
		lines := strings.Split(text, "\n")
		for _, m := range byPath[path] {
			s := spot{Path: place.Short, Line: max(m.at.Line, 0) + 1}
			if text != "" && s.Line > 0 && s.Line <= len(lines) {
				s.Column = columnOf(lines[s.Line-1], m.at.Character)
				s.source = strings.TrimSpace(lines[s.Line-1])
			}
			s.Text = c.sanitize(cmp.Or(m.message, s.source))
			spots = append(spots, s)
		}
	}
	return spots, differing
}

// sanitize makes a server's text one short line. It masks before it cuts, since half a secret would not be recognised.
func (c *client) sanitize(text string) string {
	return fmt.Sprintf("%.*s", maxMessage, phrase.OneLine(c.secrets.Mask(text)))
}

func (s spot) String() string {
	where := fmt.Sprintf("%s:%d", shownPath(s.Path), s.Line)
	if s.Column > 0 {
		where += fmt.Sprintf(":%d", s.Column)
	}
	return strings.TrimSuffix(where+": "+s.Text, ": ")
}

// list is a result of at most limit lines, or the words for none.
func list(spots []spot, limit int, line func(spot) string, none string) tool.Result {
	found := listing{Results: []spot{}}
	var out strings.Builder
	for _, s := range spots[:min(len(spots), limit)] {
		text := line(s) + "\n"
		if out.Len()+len(text) > maxResultBytes {
			break
		}
		found.Results = append(found.Results, s)
		out.WriteString(text)
	}
	found.Omitted = len(spots) - len(found.Results)
	if found.Omitted > 0 {
		fmt.Fprintf(&out, "[%d more left out]\n", found.Omitted)
	}
	return tool.Result{Text: cmp.Or(out.String(), none), Data: found}
}

// shownPath quotes a name that would pass for two results.
func shownPath(name string) string {
	if strings.ContainsFunc(name, unicode.IsControl) {
		return strconv.Quote(name)
	}
	return name
}
