// Package instructions reads the files that tell an agent how to work in a project: AGENTS.md, those of other agents,
// their rules for some paths, and all that they import.
//
// It imports no settings and no part of the loop. It serves tenon's own programs, and may change.
package instructions

import (
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/setup"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// ownPrefix begins the source of each of the user's own files. That of any other is its absolute path.
const ownPrefix = "the user's own "

// Finder says where to look, and what may be read.
type Finder struct {
	Jail   *jail.Jail // of the workspace
	Policy permissions.Policy
	// ConfigDir has the user's own AGENTS.md. If it is empty, none of the user's files are read.
	ConfigDir string
	Clean     func(string) string // masks a file's text
}

// File is what a model is told of one file, with its imports.
type File struct {
	Source string
	Text   string
	Nested bool // it holds for one folder or some paths only
}

// Found is the result of a read.
type Found struct {
	Files []File
	Items []setup.Item

	standing standing
}

// standing is what a read has found for the whole workspace. It does not change.
type standing struct {
	jail  *jail.Jail
	scope *scope
	rules []rule // that do not hold everywhere
}

// IsSource reports whether a name has the form of a File's Source.
func IsSource(name string) bool { return filepath.IsAbs(name) || strings.HasPrefix(name, ownPrefix) }

// Read finds what holds everywhere, what holds for the paths that calls have touched, and what has become of the
// sources that a model was told of before.
func (f Finder) Read(touched []permissions.Path, told []string) Found {
	roots := f.Jail.Folders().Roots
	folders := slices.Concat(jail.Above(roots[0]), roots)
	r := &reader{Finder: f, told: told}
	dirs := r.touch(touched)
	for _, source := range told {
		if filepath.IsAbs(source) {
			dirs = append(dirs, foldersTo(folderOf(source), roots)...)
		}
	}

	everywhere := newScope(nil)
	rules := r.readFolders(everywhere, slices.Concat(f.ownFolders(folders), projectFolders(folders)))
	r.standing = standing{f.Jail, everywhere, rules}
	r.applyRules(everywhere, rules)
	for _, dir := range folders {
		r.noteUnread(everywhere, dir)
	}
	r.readNested(dirs)
	return r.Found
}

// ReadMore is Read for the later steps of a turn, and finds at least what holds for the touched paths. It takes the
// workspace's own files and rules from the last read, unless a call has touched a rule or the jail is another.
func (f Finder) ReadMore(last Found, touched []permissions.Path, told []string) Found {
	isRule := func(path permissions.Path) bool {
		_, ok := aboveRules(path.Name)
		return ok
	}
	if last.standing.jail != f.Jail || slices.ContainsFunc(touched, isRule) {
		return f.Read(touched, told)
	}
	r := &reader{Finder: f, told: told}
	r.standing = last.standing
	dirs := r.touch(touched)
	r.applyRules(r.standing.scope, r.standing.rules)
	r.readNested(dirs)
	return r.Found
}

// touch notes the files among some paths, and returns the folders that lead to them all.
func (r *reader) touch(paths []permissions.Path) (dirs []string) {
	for _, path := range paths {
		if path.Zone != permissions.Workspace {
			continue
		}
		dir := path.Name
		if !path.Folder {
			dir = filepath.Dir(dir)
			r.touched = append(r.touched, path.Name)
		}
		dirs = append(dirs, foldersTo(dir, r.Jail.Folders().Roots)...)
	}
	return dirs
}

func (r *reader) readNested(dirs []string) {
	slices.Sort(dirs) // which puts each folder before those in it
	for _, dir := range slices.Compact(dirs) {
		s := newScope(r.standing.scope)
		r.applyRules(s, r.readFolders(s, projectFolders([]string{dir})))
	}
}

// reader is one read.
type reader struct {
	Finder
	Found
	touched []string // files
	told    []string
}

// scope is files that are told together. They share one room, and none is told twice.
type scope struct {
	nested bool
	room   int               // bytes that are left
	files  int               // that have been looked at
	given  map[string]bool   // by real path
	texts  map[string]string // the path that each text came from
}

// newScope starts the scope that holds everywhere, or one inside another.
func newScope(outer *scope) *scope {
	s := &scope{room: maxScope, given: map[string]bool{}, texts: map[string]string{}}
	if outer != nil {
		s.nested = true
		s.given = maps.Clone(outer.given)
	}
	return s
}

// readFolders reads the main files of all the folders before any rules, since the last may find no room.
// It returns the rules that do not hold everywhere.
func (r *reader) readFolders(s *scope, folders []folder) (others []rule) {
	for _, dir := range folders {
		for _, path := range dir.files {
			if exists(path) {
				r.readMain(s, dir, path)
			}
		}
	}
	var rules []rule
	for _, dir := range folders {
		rules = append(rules, r.rulesOf(s, dir)...)
	}
	for _, rule := range rules {
		if rule.always {
			r.tell(s, rule.file, "")
		} else {
			others = append(others, rule)
		}
	}
	return others
}

func (r *reader) applyRules(s *scope, rules []rule) {
	matched := newScope(s)
	for _, rule := range rules {
		r.applyRule(s, matched, rule)
	}
}

func (r *reader) readMain(s *scope, dir folder, path string) {
	if filepath.Base(path) == "AGENTS.md" && exists(filepath.Join(filepath.Dir(path), codexOverride)) {
		r.note(setup.Item{Path: path, Use: setup.Unused, Detail: codexOverride + " takes its place"})
		return
	}
	f, err := r.open(s, dir, path, nil)
	if err != nil {
		r.leaveOut(path, err.Error())
		return
	}
	how := ""
	if s.nested {
		how = "once a call touches its folder"
	}
	r.tell(s, f, how)
}

func (r *reader) note(item setup.Item) {
	item.Kind = "instructions"
	r.Items = append(r.Items, item)
}

func (r *reader) leaveOut(path, why string) {
	r.note(setup.Item{Path: path, Use: setup.Unused, Detail: why, Matters: true})
}
