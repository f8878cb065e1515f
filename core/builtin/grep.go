package builtin

import (
	"context"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/regex"
	"github.com/tenon/tenon/core/internal/search"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
)

const (
	maxMatches       = 200
	maxMatchingFiles = 500
	maxContext       = 20

	narrowTheSearch = "narrow the pattern, the path or the glob"
)

type grepArgs struct {
	Pattern    string `json:"pattern" jsonschema:"RE2 regex, within a line"`
	Path       string `json:"path,omitempty" jsonschema:"File or folder"`
	Glob       string `json:"glob,omitempty" jsonschema:"Only files like this, such as *.go"`
	IgnoreCase bool   `json:"ignore_case,omitempty"`
	Context    int    `json:"context,omitempty" jsonschema:"Lines around each match"`
	Encoding   string `json:"encoding,omitempty" jsonschema:"If not UTF-8, such as gbk"`
	Ignored    bool   `json:"ignored,omitempty"`
	Output     string `json:"output,omitempty" jsonschema:"lines, files or count"`
}

type grepOutput struct {
	Lines   []foundLine `json:"lines"`
	Files   []foundFile `json:"files,omitempty" jsonschema:"In place of lines, if output asks for files or count"`
	Omitted int         `json:"omitted" jsonschema:"Matching lines, or files, that are left out"`
	Skipped []skipped   `json:"skipped,omitempty"`
}

type foundFile struct {
	Path  string `json:"path"`
	Count int    `json:"count" jsonschema:"Of its matching lines"`
}

type foundLine struct {
	Path    string `json:"path"`
	Line    int    `json:"line"`
	Text    string `json:"text"`
	Context bool   `json:"context,omitempty" jsonschema:"It is near a match and is none itself"`
}

func grep() *tool.Tool {
	return tool.New(tool.Spec{
		Name:        "grep",
		Title:       "Search file contents",
		Kind:        event.KindSearch,
		Risk:        permissions.Read,
		Output:      tool.SchemaOf[grepOutput],
		Dialect:     grepDialect,
		Description: "Search in files. Skips binaries, secrets and, unless ignored is set, what git ignores.",
	}, func(_ context.Context, w *tool.Workspace, args grepArgs) (tool.Plan, error) {
		if args.Context < 0 || args.Context > maxContext {
			return tool.Plan{}, fmt.Errorf("context must be from 0 to %d; use read_file for more", maxContext)
		}
		if !slices.Contains([]string{"", "lines", "files", "count"}, args.Output) {
			return tool.Plan{}, fmt.Errorf("output %.40q is not known; give lines, files or count", args.Output)
		}
		pattern, err := regex.Compile(args.Pattern, args.IgnoreCase)
		if err != nil {
			return tool.Plan{}, err
		}
		query := search.Query{Pattern: pattern, Context: args.Context, Limit: maxMatches, Mask: w.Secrets.Mask}
		if args.onlyFiles() {
			query.OnlyCount, query.Limit = true, maxMatchingFiles
		}
		if args.Encoding != "" {
			encoding, err := text.Lookup(args.Encoding)
			if err != nil {
				return tool.Plan{}, err
			}
			query.Encoding = &encoding
		}
		args.Glob = permissions.SlashGlob(args.Glob)
		// Any other glob that starts with a slash starts at path.
		isInWorkspace := strings.HasPrefix(args.Glob, w.Jail.Dir()+"/")
		if (isInWorkspace || filepath.VolumeName(args.Glob) != "") && args.Path == "" {
			args.Path, args.Glob = splitGlob(w, args.Glob)
		}
		scope, err := newScope(w, args.Path, args.Glob, args.Ignored)
		if err != nil {
			return tool.Plan{}, err
		}
		action := readAction(scope.Place, "Search for "+markdown.Code(args.Pattern)+inFolder(scope.Place))
		return tool.Plan{Action: action, Run: func(ctx context.Context, show func(string)) (tool.Result, error) {
			unsaved, err := w.Unsaved(ctx, scope.Place)
			if err != nil {
				return tool.Result{}, err
			}
			scope.Unsaved = unsaved
			files, summary, err := search.Grep(ctx, withProgress(scope, show), query)
			if err != nil {
				return tool.Result{}, searchError(scope.Place, err)
			}
			return grepResult(scope, files, summary, args), nil
		}}, nil
	})
}

func (args grepArgs) onlyFiles() bool { return args.Output == "files" || args.Output == "count" }

func grepResult(scope search.Scope, files []search.Found, summary search.Summary, args grepArgs) tool.Result {
	list := listLines
	if args.onlyFiles() {
		list = listFiles
	}
	found, shown := list(filepath.ToSlash(scope.Place.Short), files, summary, args)
	nothing := "No line matches."
	if summary.Files == 0 && args.Glob != "" {
		nothing = "No file matches the glob, which starts at path."
	}
	kinds, note := describeSkipped(scope, summary)
	found.Skipped = kinds
	return tool.Result{Text: searchText(shown, nothing, note), Data: found}
}

// listLines formats lines as grep does, until maxOutput. It drops the context of a match that did not fit.
func listLines(base string, files []search.Found, summary search.Summary, args grepArgs) (grepOutput, string) {
	found := grepOutput{Lines: []foundLine{}, Omitted: summary.Total}
	var out []byte
	var wholeText, wholeLines int // how much there is up to the last match and the context after it
files:
	for _, file := range files {
		name := path.Join(base, file.Name)
		contextEnd := 0 // the last line of the latest match's context
		for _, line := range file.Lines {
			mark := "-"
			if line.Match {
				mark = ":"
			}
			out = fmt.Appendf(out, "%s%s%d%s%s\n", onOneLine(name), mark, line.Number, mark, line.Text)
			if len(out) > maxOutput {
				break files
			}
			found.Lines = append(found.Lines, foundLine{name, line.Number, line.Text, !line.Match})
			if line.Match {
				found.Omitted--
				contextEnd = line.Number + args.Context
			}
			if line.Number <= contextEnd {
				wholeText, wholeLines = len(out), len(found.Lines)
			}
		}
	}
	found.Lines = found.Lines[:wholeLines]
	shown := string(out[:wholeText]) + leftOut(found.Omitted, "matches", narrowTheSearch)
	return found, shown
}

// listFiles gives the names of the files, with their counts if those are asked for, until maxOutput.
func listFiles(base string, files []search.Found, summary search.Summary, args grepArgs) (grepOutput, string) {
	found := grepOutput{Lines: []foundLine{}}
	var out strings.Builder
	for _, file := range files {
		if out.Len() > maxOutput {
			break
		}
		name := path.Join(base, file.Name)
		found.Files = append(found.Files, foundFile{name, file.Count()})
		out.WriteString(onOneLine(name))
		if args.Output == "count" {
			fmt.Fprintf(&out, ":%d", file.Count())
		}
		out.WriteString("\n")
	}
	found.Omitted = summary.Matching - len(found.Files)
	out.WriteString(leftOut(found.Omitted, "files", narrowTheSearch))
	if args.Output == "count" && summary.Matching > 1 {
		fmt.Fprintf(&out, "[%d lines in %d files]\n", summary.Total, summary.Matching)
	}
	return found, out.String()
}
