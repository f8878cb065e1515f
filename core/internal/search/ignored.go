package search

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
)

// folderRules is what git ignores in one folder. Its paths are absolute, with slashes.
type folderRules struct {
	rules   *rules
	ignored bool // the folder itself is, so only what is tracked in it counts
}

// matches reports whether a rule covers a path in the folder, be it tracked or not.
func (f folderRules) matches(path string, isDir bool) bool {
	return f.ignored || f.rules.ignore(path, isDir)
}

// ignores judges a path in the folder. What git tracks is never ignored.
func (f folderRules) ignores(path string, isDir bool) bool {
	return f.matches(path, isDir) && !f.rules.index.tracks(path)
}

// below is what a subfolder inherits.
func (f folderRules) below(path string) folderRules {
	return folderRules{f.rules, f.matches(path, true)}
}

// withRepository starts anew if the folder with the prefix dir, which has these entries, is the top of a repository.
func (f folderRules) withRepository(ctx context.Context, s Scope, dir string, entries []fs.DirEntry) folderRules {
	if !slices.ContainsFunc(entries, func(e fs.DirEntry) bool { return e.Name() == ".git" }) {
		return f
	}
	if own := s.repositoryRules(ctx, dir); own != nil {
		return folderRules{rules: own}
	}
	return f
}

func isIgnoreFile(e fs.DirEntry) bool { return e.Name() == ".gitignore" && e.Type().IsRegular() }

// Ignore says what git ignores in one folder, for a caller that walks the tree itself.
type Ignore struct {
	scope Scope
	folderRules
}

// Ignore has the rules from above the scope's place. The walk begins by entering that place.
func (s Scope) Ignore(ctx context.Context) Ignore {
	return Ignore{s, folderRules{rules: s.rulesAbove(ctx, s.Place)}}
}

// Enter gives the rules in dir, which has these entries and is in the folder that i is for.
func (i Ignore) Enter(ctx context.Context, dir string, entries []fs.DirEntry) Ignore {
	if dir != i.scope.Place.Name {
		i.folderRules = i.below(filepath.ToSlash(dir)).withRepository(ctx, i.scope, asPrefix(dir), entries)
	}
	if slices.ContainsFunc(entries, isIgnoreFile) {
		i.rules = i.rules.with(readOpened(os.OpenInRoot(dir, ".gitignore")), asPrefix(dir))
	}
	return i
}

// Ignores judges an absolute path in the folder.
func (i Ignore) Ignores(path string, isDir bool) bool {
	return i.ignores(filepath.ToSlash(path), isDir)
}
