package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/core/internal/notebook"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

// This file is what edit_file and apply_patch share: all of a change to a file's text, but how its places are found.

var errNoChange = errors.New("the file already reads as the new text, so nothing was written")

// partOfJSON matches a text that has the end of a key, the end of a stored line, or a string at its start.
var partOfJSON = regexp.MustCompile(`":|\\n"|^\s*"`)

// revision is one replacement, or the hunks of one section of a patch.
type revision struct {
	label  string // starts its errors, if a call has several
	quoted string // its old text
	added  string // its new text, as the model wrote it
	// find passes all that the model wrote through restore. Its note is for the model.
	find func(doc *text.Doc, restore restoreFunc) (edits []text.Edit, note string, err error)
}

// restoreFunc turns text as read_file shows it into text as the file has it.
type restoreFunc func(string) (string, error)

// reviser makes revisions one after another, each in the text that the last one left.
type reviser struct {
	w        *tool.Workspace
	hash     string // of the version to edit, or "" for the last that was seen
	encoding string
	literal  bool

	edit tool.Edit     // with the revisions so far, but for those in open
	open *openNotebook // while one revision after another is in a notebook's cells
}

// openNotebook lets the cells keep the numbers that the model read, though a revision adds or removes one.
// Its JSON is written once, when it is closed.
type openNotebook struct {
	doc     *text.Doc // as it was opened
	book    *notebook.Notebook
	sources []byte // with the revisions so far
}

// revised is what a revision has done.
type revised struct {
	line, places int // the line is 0 in a notebook
	note         string
}

func (r *reviser) revise(ctx context.Context, file tool.File, revisions []revision) (c change, err error) {
	name := file.Place.Short
	file.Encoding = r.encoding
	c.Edit = tool.Edit{File: file, Data: file.Data, Encoding: r.encoding}
	if !file.Exists {
		return c, errMissing(file.Place)
	}
	if !r.w.Fresh(file, r.hash) {
		return c, errStale(file)
	}
	r.edit = c.Edit
	places, notes := 0, ""
	for i, rev := range revisions {
		if ctx.Err() != nil {
			return c, context.Cause(ctx)
		}
		var doc *text.Doc
		if r.open == nil {
			doc, err = decode(r.edit.After())
			if err != nil {
				return c, err
			}
			r.open = openAsNotebook(name, doc)
		}
		step, err := r.inFile(name, doc, rev)
		if err != nil {
			// Permission to edit a file is not permission to read it, so the error must not quote it.
			if miss, ok := errors.AsType[*text.Miss](err); ok && file.Place.Zone != permissions.Workspace {
				miss.Nearest = ""
			}
			return c, fmt.Errorf("%s: %s%w", name, rev.label, err)
		}
		if i == 0 {
			c.line = step.line
		}
		places += step.places
		if !strings.Contains(notes, step.note) {
			notes += step.note
		}
	}
	if err := r.closeNotebook(); err != nil {
		return c, fmt.Errorf("%s: %w", name, err)
	}
	c.Edit = r.edit
	if bytes.Equal(c.Data, file.Data) {
		return c, fmt.Errorf("%s: %w", name, errNoChange)
	}
	c.Known = tool.Carry(r.w.Known(file), file, c.After())
	c.report = "Edited " + name
	if places > 1 {
		c.report += fmt.Sprintf(" in %d places", places)
	} else if c.line > 0 {
		c.report += fmt.Sprintf(" at line %d", c.line)
	}
	c.report += notes
	return c, nil
}

// inFile looks in a notebook's cells first. What is not in those, such as its metadata, is edited as JSON.
// Doc is the text of any other file.
func (r *reviser) inFile(name string, doc *text.Doc, rev revision) (revised, error) {
	if r.open == nil {
		return r.inWhole(name, doc, rev)
	}
	step, err := r.inCells(name, rev)
	miss, missed := errors.AsType[*text.Miss](err)
	if missed && !miss.Ambiguous && partOfJSON.MatchString(rev.quoted) {
		if step, err := r.inJSON(name, rev); err == nil {
			step.note += ". That text is in no cell's source, so the notebook's JSON was edited"
			return step, nil
		}
	}
	return step, err
}

func (r *reviser) inJSON(name string, rev revision) (revised, error) {
	if err := r.closeNotebook(); err != nil {
		return revised{}, err
	}
	doc, err := decode(r.edit.After())
	if err != nil {
		return revised{}, err
	}
	return r.inWhole(name, doc, rev)
}

func (r *reviser) inWhole(name string, doc *text.Doc, rev revision) (step revised, err error) {
	r.edit.Data, step, err = r.inText(name, doc, rev, restorerOf(r.w, doc))
	return step, err
}

// parseNotebook returns nil for a file that is to be taken as plain text.
func parseNotebook(name string, doc *text.Doc) *notebook.Notebook {
	if doc.HasInvalid() { // a JSON decoder would replace those bytes
		return nil
	}
	return notebook.Parse(name, doc.Text)
}

func openAsNotebook(name string, doc *text.Doc) *openNotebook {
	book := parseNotebook(name, doc)
	if book == nil {
		return nil
	}
	return &openNotebook{doc, book, []byte(book.Sources())}
}

func (r *reviser) closeNotebook() error {
	open := r.open
	if open == nil {
		return nil
	}
	r.open = nil
	content, err := open.book.With(string(open.sources))
	if err != nil || content == open.doc.Text {
		return err
	}
	r.edit.Data, err = open.doc.Splice(text.Edit{To: len(open.doc.Text), With: content})
	return err
}

func (r *reviser) inCells(name string, rev revision) (revised, error) {
	cells, err := text.Decode(r.open.sources)
	if err != nil {
		return revised{}, err
	}
	restoreRaw := restorerOf(r.w, cells)
	restore := func(s string) (string, error) { return restoreRaw(notebook.WithoutOutputs(s)) }
	sources, step, err := r.inText(name, cells, rev, restore)
	if err != nil {
		return step, err
	}
	r.open.sources = sources
	step.line = 0
	step.note += ". No cell was run, so the outputs are from before"
	return step, r.open.book.Check(string(sources))
}

func (r *reviser) inText(
	name string, doc *text.Doc, rev revision, restore restoreFunc,
) (data []byte, step revised, err error) {
	if r.encoding == "" && doc.AlsoUTF8() && !text.IsASCII(rev.added) {
		return nil, step, errors.New(doc.Notice())
	}
	edits, note, err := rev.find(doc, restore)
	if err != nil {
		return nil, step, err
	}
	if len(edits) == 0 {
		return nil, step, errNoChange
	}
	step = revised{line: 1 + strings.Count(doc.Text[:edits[0].From], "\n"), places: len(edits), note: note}
	data, err = doc.Splice(edits...)
	if err == nil && len(data) > tool.MaxFile {
		err = fmt.Errorf("after the change: %w", tool.ErrTooLarge)
	}
	if err == nil && !r.literal {
		err = checkNoMarks(name, doc.Text, rev.added, step.line)
	}
	if doc.AlsoUTF8() && !utf8.Valid(data) {
		step.note += fmt.Sprintf(". It was valid UTF-8 and no longer is, "+
			"so take the edit back unless it is really in %s", doc.Encoding())
	}
	return data, step, err
}
