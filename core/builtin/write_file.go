package builtin

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/charset"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/bom"
	"github.com/tenon/tenon/permissions"
)

var lineEnds = map[string]string{"lf": "\n", "crlf": "\r\n"}

type writeArgs struct {
	Path     string `json:"path"`
	Content  string `json:"content"`
	Encoding string `json:"encoding,omitempty"`
	LineEnds string `json:"line_ends,omitempty" jsonschema:"lf or crlf"`
	BOM      *bool  `json:"bom,omitempty"`
	Literal  bool   `json:"literal,omitempty" jsonschema:"Only if an error asks"`
}

func writeFile() *tool.Tool {
	return tool.New(tool.Spec{
		Name:    "write_file",
		Title:   "Write a file",
		Kind:    event.KindEdit,
		Risk:    permissions.Write,
		Dialect: writeDialect,
		Description: "Create a file, and its folders, or replace all of one that you have read. " +
			"It keeps its encoding, line_ends and bom unless you give them.",
	}, func(ctx context.Context, w *tool.Workspace, args writeArgs) (tool.Plan, error) {
		args.LineEnds = strings.ToLower(args.LineEnds)
		if args.LineEnds != "" && lineEnds[args.LineEnds] == "" {
			return tool.Plan{}, fmt.Errorf("line_ends %.20q is not known; give lf or crlf, or leave it out", args.LineEnds)
		}
		return planChange(ctx, w, args.Path, "Write", func(file tool.File) (change, error) {
			return writeWhole(w, file, args)
		})
	})
}

// writeWhole gives a file, which need not exist, the content of args.
func writeWhole(w *tool.Workspace, file tool.File, args writeArgs) (change, error) {
	write := rewrite
	if len(file.Data) == 0 {
		write = create
	}
	c, err := write(w, file, args)
	c.Known = event.Lines{{1, 1 + strings.Count(args.Content, "\n")}}
	return c, err
}

// restyled is a style with the line ends and the BOM that args ask for.
func (args writeArgs) restyled(style text.Style) text.Style {
	if args.LineEnds != "" {
		style.EOL = lineEnds[args.LineEnds]
	}
	if args.BOM != nil {
		style.BOM = *args.BOM
	}
	return style
}

// create fills a file that is new or empty, and so has no style to keep.
func create(w *tool.Workspace, file tool.File, args writeArgs) (change, error) {
	name := file.Place.Short
	c := change{Edit: tool.Edit{File: file, Encoding: args.Encoding}, verb: "Create", report: "Created " + name}
	if file.Exists {
		c.verb, c.report = "Rewrite", "Rewrote "+name
	}
	if file.Exists && !w.Fresh(file, "") {
		return c, errStale(file)
	}
	encoding, err := charset.Of(file.Place.Name, args.Encoding)
	if err != nil {
		return c, err
	}
	content, err := w.Secrets.Unmask(args.Content, "")
	if err == nil && !args.Literal {
		err = checkNoMarks(name, "", content, 1)
	}
	if err == nil {
		c.Data, err = args.restyled(encoding.NewStyle()).Encode(content)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", name, err)
	}
	if !encoding.IsUTF8() {
		c.report += " in " + encoding.String()
	}
	c.Exact = args.LineEnds != "" // an editor would save with its own line ends
	return c, nil
}

// rewrite replaces all the text of a file that has some.
func rewrite(w *tool.Workspace, file tool.File, args writeArgs) (change, error) {
	name := file.Place.Short
	c := change{verb: "Rewrite", report: "Rewrote " + name}
	doc, err := decode(file)
	// The encoding to write in is also the one to read in, unless the file decodes cleanly without it.
	var hasEscapes bool // the model read the file without the encoding, and copied its \xNN escapes
	if args.Encoding != "" && (err != nil || doc.HasInvalid() || doc.AlsoUTF8()) {
		if err == nil {
			unescaped, _ := doc.Unescaper()(args.Content) // it gives "" if an escape is ambiguous
			hasEscapes = unescaped != args.Content
		}
		file.Encoding = args.Encoding
		doc, err = decode(file)
	}
	c.Edit = tool.Edit{File: file, Encoding: args.Encoding}
	switch {
	case err != nil:
		return c, err
	case w.Seen(file.Place.Name) == "":
		return c, fmt.Errorf("%s exists and you have not read it, so nothing was written; read it first", name)
	case !w.Fresh(file, ""):
		return c, errStale(file)
	case hasEscapes && !doc.Encoding().IsUTF8():
		return c, fmt.Errorf(`%s: content holds \xNN in place of characters, so nothing was written; `+
			`read the file with that encoding first`, name)
	}
	var after *text.Doc
	content, err := restorerOf(w, doc)(args.Content)
	if err == nil {
		err = checkUnseenLinesKept(w.Known(file), doc.Text, content)
	}
	if err == nil && !args.Literal {
		err = checkNoMarks(name, doc.Text, content, 1)
	}
	if err == nil {
		c.Data, after, err = restyle(doc, bom.Trim(content), args)
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", name, err)
	}
	was, now := doc.Style().String(), after.Style().String()
	// A file with invalid bytes was read as UTF-8, so the name of its encoding does not show that it was converted.
	madeValid := args.Encoding != "" && doc.HasInvalid() && !after.HasInvalid()
	converted := after.Encoding().String() != doc.Encoding().String() || madeValid
	switch unchanged := bytes.Equal(c.Data, file.Data); {
	case unchanged && content != string(file.Data) && args.LineEnds == "" && args.BOM == nil:
		return c, fmt.Errorf("%s already has this text, in %s, so nothing was written; "+
			"to change that, give line_ends, bom or encoding", name, was)
	case args.LineEnds != "" || args.BOM != nil || converted:
		// A diff of the text shows none of this, and an editor would save in its own style.
		c.detail = " in " + now
		c.report += c.detail
		c.Exact = was != now
	case content != string(c.Data) && !after.HasInvalid():
		c.report += ", still in " + now
	}
	return c, nil
}

// restyle encodes content in place of doc's text. It keeps doc's style, except for what args change.
func restyle(doc *text.Doc, content string, args writeArgs) (data []byte, after *text.Doc, err error) {
	encoding := doc.Encoding()
	if args.Encoding != "" {
		encoding, err = text.Lookup(args.Encoding)
	} else if doc.AlsoUTF8() && !text.IsASCII(content) {
		err = errors.New(doc.Notice())
	}
	if err != nil {
		return nil, nil, err
	}
	keepsOddBytes := doc.HasInvalid() && (!utf8.ValidString(content) || strings.Contains(content, "\ufffd"))
	if encoding.String() != doc.Encoding().String() || args.Encoding != "" && doc.HasInvalid() && !keepsOddBytes {
		style := encoding.NewStyle()
		style.EOL = doc.Style().EOL
		data, err = args.restyled(style).Encode(content)
	} else {
		data, err = doc.Splice(text.Edit{To: len(doc.Text), With: content})
		if err == nil && (args.LineEnds != "" || args.BOM != nil) {
			data, err = encoding.Restyle(data, args.restyled(text.Style{BOM: doc.Style().BOM}))
		}
	}
	if err != nil {
		return nil, nil, err
	}
	after, err = encoding.Decode(data)
	return data, after, err
}
