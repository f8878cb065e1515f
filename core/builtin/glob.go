package builtin

import (
	"cmp"
	"context"
	"path"
	"path/filepath"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/search"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
)

const maxPaths = 500

type globArgs struct {
	Pattern string `json:"pattern" jsonschema:"Such as *.go (at any depth) or src/**/*.{ts,tsx}"`
	Path    string `json:"path,omitempty" jsonschema:"Folder"`
	Ignored bool   `json:"ignored,omitempty"`
}

type globOutput struct {
	Paths   []string  `json:"paths"`
	Omitted int       `json:"omitted"`
	Skipped []skipped `json:"skipped,omitempty"`
}

func glob() *tool.Tool {
	return tool.New(tool.Spec{
		Name:        "glob",
		Title:       "Find files by name",
		Kind:        event.KindSearch,
		Risk:        permissions.Read,
		Output:      tool.SchemaOf[globOutput],
		Dialect:     globDialect,
		Description: "Find files by name. Skips what git ignores, unless ignored is set.",
	}, func(_ context.Context, w *tool.Workspace, args globArgs) (tool.Plan, error) {
		args.Pattern = permissions.SlashGlob(args.Pattern)
		if isAbsolute(args.Pattern) {
			args.Path, args.Pattern = splitGlob(w, args.Pattern)
		}
		scope, err := newScope(w, args.Path, cmp.Or(args.Pattern, "*"), args.Ignored)
		if err != nil {
			return tool.Plan{}, err
		}
		action := readAction(scope.Place, "Find "+markdown.Code(args.Pattern)+inFolder(scope.Place))
		return tool.Plan{Action: action, Run: func(ctx context.Context, show func(string)) (tool.Result, error) {
			names, summary, err := search.Files(ctx, withProgress(scope, show), maxPaths)
			if err != nil {
				return tool.Result{}, searchError(scope.Place, err)
			}
			return globResult(scope, names, summary), nil
		}}, nil
	})
}

func globResult(scope search.Scope, names []string, summary search.Summary) tool.Result {
	found := globOutput{Paths: []string{}}
	var out strings.Builder
	for _, name := range names {
		name = path.Join(filepath.ToSlash(scope.Place.Short), name)
		line := onOneLine(name) + "\n"
		if out.Len()+len(line) > maxOutput {
			break
		}
		found.Paths = append(found.Paths, name)
		out.WriteString(line)
	}
	found.Omitted = summary.Total - len(found.Paths)
	out.WriteString(leftOut(found.Omitted, "files", "narrow the pattern or the path"))
	kinds, note := describeSkipped(scope, summary)
	found.Skipped = kinds
	return tool.Result{Text: searchText(out.String(), "No file matches.", note), Data: found}
}

func isAbsolute(glob string) bool { return filepath.IsAbs(glob) || strings.HasPrefix(glob, "~/") }
