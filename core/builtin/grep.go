package builtin

import (
	"cmp"
	"context"
	"fmt"
	"path"
	"path/filepath"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/search"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
)

const (
	maxMatches = 200
	maxContext = 20
)

type grepArgs struct {
	Pattern    string `json:"pattern" jsonschema:"RE2 regex, within a line"`
	Path       string `json:"path,omitempty" jsonschema:"File or folder"`
	Glob       string `json:"glob,omitempty" jsonschema:"Only files like this, such as *.go"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	Context    int    `json:"context,omitempty" jsonschema:"Lines around each match"`
}

type grepped struct {
	Lines   []foundLine `json:"lines"`
	Omitted int         `json:"omitted" jsonschema:"Matching lines that are left out"`
}

type foundLine struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Text    string `json:"text"`
	Context bool   `json:"context,omitempty" jsonschema:"It is near a match and is none itself"`
}

func grep() *tool.Tool {
	return tool.New(tool.Spec{
		Name: "grep", Title: "Search file contents", Kind: event.KindSearch, Risk: permissions.Read, Output: tool.SchemaOf[grepped],
		Description: "Search in files. Skips binaries, secrets and what git ignores.",
	}, func(_ context.Context, w *tool.Workspace, args grepArgs) (tool.Plan, error) {
		if args.Context < 0 || args.Context > maxContext {
			return tool.Plan{}, fmt.Errorf("context must be from 0 to %d; use read_file for more", maxContext)
		}
		pattern, err := search.Compile(args.Pattern, args.IgnoreCase)
		if err != nil {
			return tool.Plan{}, err
		}
		scope, err := newScope(w, args.Path, args.Glob)
		if err != nil {
			return tool.Plan{}, err
		}
		title := "Search for " + markdown.Code(args.Pattern) + within(scope.Place)
		return tool.Plan{Action: reading(scope.Place, title), Run: func(ctx context.Context, show func(string)) (tool.Result, error) {
			query := search.Query{Pattern: pattern, Context: args.Context, Most: maxMatches, Mask: w.Secrets.Mask}
			files, total, err := search.Grep(ctx, withProgress(scope, show), query)
			if err != nil {
				return tool.Result{}, searchError(scope.Place, err)
			}
			return grepResult(filepath.ToSlash(scope.Place.Short), files, total, args.Context), nil
		}}, nil
	})
}

func grepResult(base string, files []search.Found, total, around int) tool.Result {
	found := grepped{Lines: []foundLine{}, Omitted: total}
	var out []byte
	var wholeText, wholeLines int // how much there is up to the last match and the context after it
files:
	for _, file := range files {
		name, reach := path.Join(base, file.Name), 0
		for _, line := range file.Lines {
			mark := "-"
			if line.Match {
				mark = ":"
			}
			if out = fmt.Appendf(out, "%s%s%d%[2]s%[4]s\n", onOneLine(name), mark, line.Number, line.Text); len(out) > budget {
				break files
			}
			found.Lines = append(found.Lines, foundLine{name, line.Number, line.Text, !line.Match})
			if line.Match {
				found.Omitted, reach = found.Omitted-1, line.Number+around
			}
			if line.Number <= reach {
				wholeText, wholeLines = len(out), len(found.Lines)
			}
		}
	}
	found.Lines = found.Lines[:wholeLines]
	shown := string(out[:wholeText]) + leftOut(found.Omitted, "matches", "narrow the pattern, the path or the glob")
	return tool.Result{Text: cmp.Or(shown, "No line matches."), Data: found}
}
