package builtin

import (
	"context"
	"fmt"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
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
		file, doc, err := openForChange(ctx, w, args.Path)
		if err != nil {
			return tool.Plan{}, err
		}
		verb, done, name := "Create", "Created", file.Place.Short
		if file.Exists {
			verb, done, args.Content = "Rewrite", "Rewrote", strings.TrimPrefix(args.Content, "\ufeff")
		}
		failed := tool.Plan{Action: event.Action{Title: verb + " " + markdown.Code(name)}}
		if len(file.Data) > 0 && w.Seen(file.Place.Name) == "" {
			return failed, fmt.Errorf("%s exists and you have not read it, so nothing was written; read it first", name)
		} else if file.Exists && !w.Fresh(file, "") {
			return failed, stale(file)
		}
		content, err := w.Secrets.Unmask(args.Content, doc.Text)
		data := []byte(content)
		if err == nil && len(file.Data) > 0 {
			data, err = doc.Splice(text.Edit{To: len(doc.Text), With: content})
		}
		if err != nil {
			return failed, fmt.Errorf("%s: %w", name, err)
		}
		return changing(file, data, failed.Action.Title, done+" "+name, 0)
	})
}

// openForChange reads a text file, or finds that there is none.
func openForChange(ctx context.Context, w *tool.Workspace, name string) (tool.File, *text.Doc, error) {
	place, err := w.Jail.Resolve(name)
	if err != nil {
		return tool.File{}, nil, err
	}
	file, err := w.Read(ctx, place)
	if err != nil {
		return file, nil, err
	}
	doc, err := text.Decode(file.Data)
	if err != nil {
		return file, nil, fmt.Errorf("%s: %w", place.Short, err)
	}
	return file, doc, nil
}

func stale(file tool.File) error {
	return fmt.Errorf("%s has changed since you read it, so nothing was written; read it again and redo the change", file.Place.Short)
}

// changing is the plan that gives a file new content.
func changing(file tool.File, data []byte, title, done string, line int) (tool.Plan, error) {
	plan := tool.Plan{Action: event.Action{Title: title, Location: event.Location{Path: file.Place.Shown, Line: line}}}
	if len(data) > tool.MaxFile {
		return plan, fmt.Errorf("%s after the change: %w", file.Place.Short, tool.ErrTooLarge)
	}
	plan.Edits = []tool.Edit{{File: file, Data: data}}
	plan.Run = func(context.Context, func(string)) (tool.Result, error) {
		after := tool.File{Exists: true, Data: data}
		return tool.Result{Text: fmt.Sprintf("%s. [hash %s]", done, tool.ShortHash(after.Hash()))}, nil
	}
	return plan, nil
}
