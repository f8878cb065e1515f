package builtin

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"os"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/charset"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// change is an edit, with what the user and the model are told of it.
type change struct {
	tool.Edit
	verb, detail string // of the title, before the file's name and after it
	report       string // the model's result
	line         int    // where an editor should go
}

// changeFunc computes the change of a text file, which need not exist.
type changeFunc func(tool.File) (change, error)

// planChange is the first half of write_file and edit_file.
func planChange(ctx context.Context, w *tool.Workspace, name, verb string, compute changeFunc) (tool.Plan, error) {
	place, err := resolveFile(w, name)
	if err != nil {
		return tool.Plan{}, err
	}
	c, err := computeChange(ctx, w, place, compute)
	plan := tool.Plan{Action: event.Action{Title: cmp.Or(c.verb, verb) + " " + markdown.Code(place.Short) + c.detail}}
	switch {
	case err == nil:
		if c.File.Exists && bytes.Equal(c.Data, c.File.Data) {
			c.report = place.Short + " already holds exactly this, so nothing changed"
		}
		plan.Action.Location = event.Location{Path: place.Shown, Line: c.line}
		plan.Edits = []tool.Edit{c.Edit}
		plan.Run = fixedResult(fmt.Sprintf("%s. [hash %s]", c.report, tool.ShortHash(event.Hash(c.Data))))
	case place.Zone == permissions.Workspace:
		return plan, err
	default:
		// Even an error reveals something of the content, so it is reported only once the gate has allowed the call.
		plan.Action.Paths = []permissions.Path{place.Path}
		plan.Run = func(context.Context, func(string)) (tool.Result, error) { return tool.Result{}, err }
	}
	return plan, nil
}

func resolveFile(w *tool.Workspace, name string) (jail.Place, error) {
	if name == "" || os.IsPathSeparator(name[len(name)-1]) {
		return jail.Place{}, fmt.Errorf("path %q names a folder; name a file, and its folders are made with it", name)
	}
	return w.Jail.Resolve(name)
}

// computeChange reads a file, and computes and checks its change. Even with an error, that may have a title.
func computeChange(ctx context.Context, w *tool.Workspace, place jail.Place, compute changeFunc) (change, error) {
	file, err := w.Read(ctx, place)
	if err != nil {
		return change{}, err
	}
	if err := file.Writable(); err != nil {
		return change{}, err
	}
	c, err := compute(file)
	if err != nil {
		return c, err
	}
	if len(c.Data) > tool.MaxFile {
		return c, fmt.Errorf("%s after the change: %w", place.Short, tool.ErrTooLarge)
	}
	if err := c.Check(); err != nil {
		return c, err
	}
	note, err := checkJSON(c.Edit)
	c.report += note
	return c, err
}

func decode(file tool.File) (*text.Doc, error) {
	doc, err := charset.Decode(file.Place.Name, file.Encoding, file.Data)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", file.Place.Short, err)
	}
	return doc, nil
}

// restorerOf puts back in an argument what read_file showed in another form: the file's secrets and invalid bytes.
func restorerOf(w *tool.Workspace, doc *text.Doc) restoreFunc {
	unmask := w.Secrets.Unmasker(doc.Text)
	unescape := doc.Unescaper()
	return func(argument string) (string, error) {
		unmasked, err := unmask(argument)
		if err != nil {
			return "", err
		}
		return unescape(unmasked)
	}
}

func errStale(file tool.File) error {
	return fmt.Errorf("%s has changed since you read it, so nothing was written; read it again and redo the change",
		file.Place.Short)
}
