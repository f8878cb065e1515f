package instructions

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/internal/document"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/internal/mention"
	"github.com/tenon/tenon/internal/setup"
)

// maxDepth is how many imports may lead from one to the next.
const maxDepth = 5

// tell adds a file and its imports to what the model is told. How says when that is, for the user.
func (r *reader) tell(s *scope, f *file, how string) {
	source := r.sourceOf(f)
	if slices.ContainsFunc(r.Files, func(earlier File) bool { return earlier.Source == source }) {
		return // as .claude/CLAUDE.md is a file of two folders
	}
	if told := r.expand(s, f, how, 0); told != "" {
		r.Files = append(r.Files, File{Source: source, Text: told, Nested: s.nested})
	}
}

func (r *reader) sourceOf(f *file) string {
	switch {
	case !f.folder.own():
		return f.path
	case filepath.Dir(f.path) == filepath.Clean(r.ConfigDir):
		return ownPrefix + filepath.Base(f.path)
	}
	return ownPrefix + f.path
}

// expand is a file's text with those that it imports after it. It is empty if the scope has the file already,
// which also ends a cycle.
func (r *reader) expand(s *scope, f *file, how string, depth int) string {
	item := setup.Item{Path: f.path, Detail: how}
	told := f.text
	switch {
	case s.given[f.place.Name]:
		if f.place.Name != f.path {
			r.note(setup.Item{Path: f.path, Detail: "once, as " + f.place.Short})
		}
		return ""
	case told == "":
		r.note(setup.Item{Path: f.path, Use: setup.Unused, Detail: "it is empty"})
		return ""
	case s.texts[told] != "" && depth == 0 && !f.cut:
		r.note(setup.Item{Path: f.path, Detail: "once, as its copy " + s.texts[told]})
		return r.imports(s, f, told, depth) // which may be other files from here
	case min(len(told), maxFile) > s.room:
		s.given[f.place.Name] = true
		item.Use, item.Matters = setup.Partly, true
		item.Detail = fmt.Sprintf("past %d KiB of instructions in all, the model is only told to read it", maxScope>>10)
		r.note(item)
		return "[There is no room for these instructions here. Read them in " + f.place.Shown + ".]"
	}
	s.given[f.place.Name] = true
	s.texts[told] = f.path
	rest := ""
	if len(told) > maxFile || f.cut {
		told = text.Head(told, maxFile)
		rest = "\n[The rest is in " + f.place.Shown + ".]"
		item.Use, item.Matters = setup.Partly, true
		item.Detail = fmt.Sprintf("the model gets its first %d KiB, and is told where the rest is", maxFile>>10)
	}
	s.room -= len(told)
	r.note(item)
	return told + rest + r.imports(s, f, told, depth)
}

// imports gives the files that a text mentions with @.
func (r *reader) imports(s *scope, from *file, told string, depth int) string {
	var out strings.Builder
	importedBy := "imported by " + filepath.Base(from.path)
	for _, name := range document.Mentions(told) {
		name, _, _ = mention.CutLines(name) // an import is whole
		path, info := r.locate(from, name)
		if info == nil || info.IsDir() {
			if info == nil && looksLikeImport(name) {
				r.leaveOut(path, importedBy+", but there is no such file")
			}
			continue
		}
		if r.isGiven(s, path) {
			continue
		}
		if depth == maxDepth {
			r.leaveOut(path, fmt.Sprintf("%s, but past the limit of %d imports in a row", importedBy, maxDepth))
			continue
		}
		f, err := r.open(s, from.folder, path, from)
		if err != nil {
			r.leaveOut(path, importedBy+", but "+err.Error())
			if errors.Is(err, errTooMany) {
				break
			}
			continue
		}
		if imported := r.expand(s, f, importedBy, depth+1); imported != "" {
			fmt.Fprintf(&out, "\n\n<import name=%q>\n%s\n</import>", name, imported)
		}
	}
	return out.String()
}

// isGiven reports whether a scope has a file already, under whichever name.
func (r *reader) isGiven(s *scope, path string) bool {
	target, err := filepath.EvalSymlinks(path)
	return err == nil && s.given[target]
}

// locate finds an import beside the file that names it, beside a link to that, or in the folder that the instructions
// are for, where Cursor looks. If it is nowhere, the path is the first of those and the info is nil.
func (r *reader) locate(from *file, name string) (string, os.FileInfo) {
	var paths []string
	rest, inHome := strings.CutPrefix(name, "~/")
	switch {
	case inHome && r.Jail.Home() != "":
		paths = []string{filepath.Join(r.Jail.Home(), rest)}
	case filepath.IsAbs(name):
		paths = []string{filepath.Clean(name)}
	default:
		for _, dir := range []string{filepath.Dir(from.place.Name), filepath.Dir(from.path), from.folder.dir} {
			if dir != "" {
				paths = append(paths, filepath.Join(dir, name))
			}
		}
	}
	for _, path := range paths {
		if info, err := os.Stat(path); err == nil {
			return path, info
		}
	}
	return paths[0], nil
}

// looksLikeImport tells a file that is missing from a name such as @types/node or @Override.
func looksLikeImport(name string) bool {
	start, _, hasSlash := strings.Cut(name, "/")
	return hasSlash && slices.Contains([]string{".", "..", "~"}, start) ||
		slices.Contains([]string{".md", ".mdc", ".txt"}, filepath.Ext(name))
}
