package builtin

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"regexp"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

type writeArgs struct {
	Path    string `json:"path"`
	Content string `json:"content"`
}

func writeFile() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "write_file", Title: "Write a file", Kind: event.KindEdit, Risk: permissions.Write,
		Description: "Create a file, and its folders, or replace all of one that you have read.",
	}, func(ctx context.Context, w *tool.Workspace, args writeArgs) (tool.Plan, error) {
		return planChange(ctx, w, args.Path, "Write", func(file tool.File, doc *text.Doc) (change, error) {
			return rewrite(w, file, doc, args.Content)
		})
	})
}

func rewrite(w *tool.Workspace, file tool.File, doc *text.Doc, content string) (change, error) {
	name := file.Place.Short
	c := change{verb: "Create", done: "Created " + name}
	if file.Exists {
		c.verb, c.done = "Rewrite", "Rewrote "+name
	}
	switch clipped := regexp.MustCompile(clipMark).FindString(content); {
	case len(file.Data) > 0 && w.Seen(file.Place.Name) == "":
		return c, fmt.Errorf("%s exists and you have not read it, so nothing was written; read it first", name)
	case file.Exists && !w.Fresh(file, ""):
		return c, stale(file)
	case len(doc.Text) > lineBytes && !strings.Contains(doc.Text, clipped):
		return c, fmt.Errorf("%s: content holds a line that read_file clipped, and the rest of it would be lost; use edit_file", name)
	}
	content, err := w.Secrets.Unmask(content, doc.Text)
	if c.data = []byte(content); err == nil && len(file.Data) > 0 {
		c.data, err = doc.Splice(text.Edit{To: len(doc.Text), With: strings.TrimPrefix(content, "\ufeff")})
	}
	if err != nil {
		return c, fmt.Errorf("%s: %w", name, err)
	}
	return c, nil
}

// change is a file's new content, with the words for it.
type change struct {
	data       []byte
	verb, done string
	line       int
}

// planChange plans what compute makes of a text file, which need not exist.
func planChange(ctx context.Context, w *tool.Workspace, name, verb string, compute func(tool.File, *text.Doc) (change, error)) (tool.Plan, error) {
	if name == "" || os.IsPathSeparator(name[len(name)-1]) {
		return tool.Plan{}, fmt.Errorf("path %q names a folder; name a file, and its folders are made with it", name)
	}
	place, err := w.Jail.Resolve(name)
	if err != nil {
		return tool.Plan{}, err
	}
	var c change
	file, doc, err := openForChange(ctx, w, place)
	if err == nil {
		c, err = compute(file, doc)
	}
	if len(c.data) > tool.MaxFile {
		err = fmt.Errorf("%s after the change: %w", place.Short, tool.ErrTooLarge)
	}
	plan := tool.Plan{Action: event.Action{Title: cmp.Or(c.verb, verb) + " " + markdown.Code(place.Short)}}
	switch {
	case err == nil:
		plan.Action.Location, plan.Edits = event.Location{Path: place.Shown, Line: c.line}, []tool.Edit{{File: file, Data: c.data}}
		plan.Run = func(context.Context, func(string)) (tool.Result, error) {
			after := tool.File{Exists: true, Data: c.data}
			return tool.Result{Text: fmt.Sprintf("%s. [hash %s]", c.done, tool.ShortHash(after.Hash()))}, nil
		}
	case place.Zone == permissions.Workspace:
		return plan, err
	default:
		// Even a failure tells of the content, so it waits behind the gate.
		plan.Action.Paths = []permissions.Path{place.Path}
		plan.Run = func(context.Context, func(string)) (tool.Result, error) { return tool.Result{}, err }
	}
	return plan, nil
}

func openForChange(ctx context.Context, w *tool.Workspace, place jail.Place) (tool.File, *text.Doc, error) {
	file, err := w.Read(ctx, place)
	if err != nil {
		return file, nil, err
	}
	doc, err := text.Decode(file.Data)
	if err != nil {
		return file, nil, fmt.Errorf("%s: %w", place.Short, err)
	}
	return file, doc, file.Writable()
}

func stale(file tool.File) error {
	return fmt.Errorf("%s has changed since you read it, so nothing was written; read it again and redo the change", file.Place.Short)
}
