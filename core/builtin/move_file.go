package builtin

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
)

type moveArgs struct {
	From string `json:"from"`
	To   string `json:"to"`
}

func moveFile() *tool.Tool {
	return tool.New(tool.Spec{
		Name:        "move_file",
		Title:       "Move a file",
		Kind:        event.KindMove,
		Risk:        permissions.Write,
		Dialect:     moveDialect,
		Description: "Move or rename one file, to a name that is free.",
	}, func(ctx context.Context, w *tool.Workspace, args moveArgs) (tool.Plan, error) {
		from, fromErr := w.Jail.Resolve(args.From)
		to, toErr := w.Jail.Resolve(args.To)
		if err := errors.Join(fromErr, toErr); err != nil {
			return tool.Plan{}, err
		}
		recased, onlyCase := w.Jail.Recased(from, args.To)
		if onlyCase {
			to = recased
		}
		plan := tool.Plan{
			Action: event.Action{Title: fmt.Sprintf("Move %s to %s", markdown.Code(from.Short), markdown.Code(to.Short))},
			Run:    fixedResult(fmt.Sprintf("Moved %s to %s.", from.Short, to.Short)),
		}
		file, err := ordinaryFile(ctx, w, from, args.From, "mv")
		if err != nil {
			return plan, err
		}
		namesFolder := args.To == "" || os.IsPathSeparator(args.To[len(args.To)-1])
		if _, err := os.Lstat(to.Name); err == nil && !onlyCase || to.Link || namesFolder {
			return plan, fmt.Errorf("%s exists or names a folder, and nothing is overwritten; "+
				"give the file's whole new name, or delete that first", to.Short)
		}
		create := tool.Edit{
			File: tool.File{Place: to}, Data: file.Data, Perm: file.Perm(), Known: w.Known(file), Exact: true,
		}
		remove := tool.Edit{File: file, Remove: true}
		plan.Edits = []tool.Edit{create, remove}
		plan.Apply = func(ctx context.Context) error {
			if onlyCase {
				return w.Recase(ctx, remove, to)
			}
			return w.Move(ctx, create, remove)
		}
		return plan, nil
	})
}
