package builtin

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
)

type editArgs struct {
	Path       string `json:"path"`
	OldText    string `json:"old_text" jsonschema:"Exact text, enough of it to be unique"`
	NewText    string `json:"new_text"`
	ReplaceAll bool   `json:"replace_all,omitempty"`
	Hash       string `json:"hash,omitempty" jsonschema:"Version to edit; by default the last that you saw"`
}

func editFile() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "edit_file", Title: "Edit a file", Kind: event.KindEdit, Risk: permissions.Write,
		Description: "Replace text in a file. Its encoding and line ends are kept.",
	}, func(ctx context.Context, w *tool.Workspace, args editArgs) (tool.Plan, error) {
		file, doc, err := openForChange(ctx, w, args.Path)
		if err != nil {
			return tool.Plan{}, err
		}
		name := file.Place.Short
		failed := tool.Plan{Action: event.Action{Title: "Edit " + markdown.Code(name)}}
		if !file.Exists {
			return failed, missing(file.Place)
		} else if !w.Fresh(file, args.Hash) {
			return failed, stale(file)
		}
		edits, err := findEdits(w, doc, args)
		var data []byte
		if err == nil {
			data, err = doc.Splice(edits...)
		}
		if err != nil {
			// The error may quote the file, and the gate has not yet let it be read.
			if miss, ok := errors.AsType[*text.Miss](err); ok && file.Place.Zone != permissions.Workspace {
				miss.Nearest = ""
			}
			return failed, fmt.Errorf("%s: %w", name, err)
		}
		line := 1 + strings.Count(doc.Text[:edits[0].From], "\n")
		done := fmt.Sprintf("Edited %s at line %d", name, line)
		if len(edits) > 1 {
			done = fmt.Sprintf("Edited %s in %d places", name, len(edits))
		}
		return changing(file, data, failed.Action.Title, done, line)
	})
}

func findEdits(w *tool.Workspace, doc *text.Doc, args editArgs) ([]text.Edit, error) {
	old, oldErr := w.Secrets.Unmask(args.OldText, doc.Text)
	with, newErr := w.Secrets.Unmask(args.NewText, doc.Text)
	switch {
	case oldErr != nil || newErr != nil:
		return nil, errors.Join(oldErr, newErr)
	case old == "" && doc.Text != "":
		return nil, errors.New("old_text is empty; quote the text next to where the new text goes, and repeat it in new_text")
	case old == with:
		return nil, errors.New("old_text and new_text are the same, so there is nothing to change")
	case args.ReplaceAll && old != "" && strings.Count(doc.Text, old)*len(with) > tool.MaxFile:
		return nil, tool.ErrTooLarge
	}
	return doc.Find(old, with, args.ReplaceAll, w.Secrets.Mask)
}
