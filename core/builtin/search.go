package builtin

import (
	"errors"
	"fmt"
	"io/fs"
	"path"
	"path/filepath"
	"strconv"
	"strings"
	"sync"

	"github.com/tenon/tenon/core/internal/search"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions/jail"
)

// This file is what glob and grep share: where they search, and what they say of what they skipped.

// splitGlob splits an absolute glob into the folder to search and the pattern below that.
func splitGlob(w *tool.Workspace, glob string) (dir, rest string) {
	return search.SplitGlob(glob, func(path string) bool {
		_, exists := w.Jail.Look(path)
		return exists
	})
}

func newScope(w *tool.Workspace, name, pattern string, ignored bool) (search.Scope, error) {
	place, err := w.Jail.Resolve(name)
	if err != nil {
		return search.Scope{}, err
	}
	filter, err := search.NewFilter(pattern)
	environ := sync.OnceValue(func() []string {
		env, _ := w.Unapproved()
		return env
	})
	if w.Environ == nil {
		environ = nil
	}
	return search.Scope{Jail: w.Jail, Place: place, Filter: filter, Ignored: ignored, Environ: environ}, err
}

func withProgress(scope search.Scope, show func(string)) search.Scope {
	scope.Progress = func(files int) { show(fmt.Sprintf("%d files searched\n", files)) }
	return scope
}

// onOneLine quotes a name that would pass for two results.
func onOneLine(name string) string {
	if strings.ContainsAny(name, "\r\n") {
		return strconv.Quote(name)
	}
	return name
}

// inFolder ends the title of a search that does not cover the whole workspace.
func inFolder(place jail.Place) string {
	if place.Short == "." {
		return ""
	}
	return " in " + markdown.Code(place.Short)
}

func searchError(place jail.Place, err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errMissing(place)
	}
	return err
}

// skipKinds has the text for each reason. Only the unusual ones come with names, so that the note stays one short line.
var skipKinds = map[search.Reason]struct {
	kind, what, advice string
	named              bool
}{
	search.Ignored:    {"ignored", "ignored by git", "set ignored", false},
	search.Closed:     {"closed", "secret or denied by a rule", "give one as path to ask the user", false},
	search.Link:       {"link", "behind a link", "give it as path", true},
	search.Unreadable: {"unreadable", "unreadable", "check its permissions", true},
	search.Binary:     {"binary", "binary", "use run_command", false},
	search.Undecoded:  {"encoding", "in another encoding", "give encoding", true},
}

// skipped is one kind of what a search passed over.
type skipped struct {
	Kind     string   `json:"kind" jsonschema:"ignored, closed, link, unreadable, binary or encoding"`
	Count    int      `json:"count" jsonschema:"Files, and folders as one each"`
	Examples []string `json:"examples,omitempty"`
	Advice   string   `json:"advice" jsonschema:"How to reach them"`
}

// describeSkipped tells what a search did not look at, as data and as lines for the end of its text.
func describeSkipped(scope search.Scope, summary search.Summary) (kinds []skipped, note string) {
	var parts []string
	for reason, those := range summary.Skipped {
		if those.Count == 0 {
			continue
		}
		words := skipKinds[search.Reason(reason)]
		kind := skipped{Kind: words.kind, Count: those.Count, Advice: words.advice}
		hint := words.advice
		if words.named {
			for _, name := range those.First {
				kind.Examples = append(kind.Examples, onOneLine(path.Join(filepath.ToSlash(scope.Place.Short), name)))
			}
			hint = fmt.Sprintf("such as %.300s: %s", strings.Join(kind.Examples, ", "), hint)
		}
		kinds = append(kinds, kind)
		parts = append(parts, fmt.Sprintf("%d %s (%s)", those.Count, words.what, hint))
	}
	if summary.Widened && summary.Total > 0 {
		note = "[This includes files that git ignores]\n"
	}
	if parts != nil {
		note += "[Files or folders skipped: " + strings.Join(parts, "; ") + "]\n"
	}
	return kinds, note
}

// searchText is the whole text of a search: what it found or else the words for nothing, and then its note.
func searchText(found, nothing, note string) string {
	if found != "" {
		return found + note
	}
	return strings.TrimSpace(nothing + "\n" + note)
}
