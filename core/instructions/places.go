package instructions

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/internal/setup"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

const (
	codexOverride = "AGENTS.override.md"
	maxSurveyed   = 20_000 // folders
)

var (
	// mainFiles hold for all of their folder. They are told in this order.
	mainFiles = []string{
		"AGENTS.md", codexOverride, "CLAUDE.md", ".claude/CLAUDE.md", "GEMINI.md", ".github/copilot-instructions.md",
		".cursorrules", "CLAUDE.local.md",
	}
	// unreadFiles are those of agents whose forms tenon does not know. They are only named.
	unreadFiles = []string{".windsurfrules", ".windsurf/rules", ".clinerules", ".roo/rules", ".kiro/steering"}
	// dependencyFolders hold instructions that are for their own authors.
	dependencyFolders = []string{"node_modules", "vendor", "site-packages"}
)

// folder is where one owner's instructions may be.
type folder struct {
	dir   string   // empty for the user's own
	bases []string // where the patterns of its rules start
	files []string
	rules []ruleFolder
}

func (f folder) own() bool { return f.dir == "" }

func projectFolders(dirs []string) (folders []folder) {
	for _, dir := range dirs {
		f := folder{dir: dir, bases: []string{dir}}
		for _, name := range mainFiles {
			f.files = append(f.files, filepath.Join(dir, name))
		}
		for _, format := range ruleFormats {
			f.rules = append(f.rules, ruleFolder{filepath.Join(dir, format.folder), format})
		}
		folders = append(folders, f)
	}
	return folders
}

func (f Finder) ownFolders(bases []string) []folder {
	if f.ConfigDir == "" {
		return nil
	}
	own := folder{bases: bases}
	own.files = []string{filepath.Join(f.ConfigDir, "AGENTS.md"), filepath.Join(f.ConfigDir, "CLAUDE.md")}
	if f.Jail.Home() == "" {
		return []folder{own}
	}
	in := func(agent, name string) string { return filepath.Join(setup.UserDir(f.Jail.Home(), agent), name) }
	own.files = append(own.files, in(".claude", "CLAUDE.md"), in(".codex", "AGENTS.md"), in(".codex", codexOverride),
		in(".gemini", "GEMINI.md"), in(".copilot", "copilot-instructions.md"))
	own.rules = []ruleFolder{{in(".claude", "rules"), claudeRules}, {in(".copilot", "instructions"), copilotRules}}
	return []folder{own}
}

// folderOf is the folder that a file's instructions are for.
func folderOf(source string) string {
	if dir, isRule := aboveRules(source); isRule {
		return dir
	}
	slashed := filepath.ToSlash(source)
	for _, name := range mainFiles {
		if dir, ok := strings.CutSuffix(slashed, "/"+name); ok && strings.Contains(name, "/") {
			return filepath.FromSlash(dir)
		}
	}
	return filepath.Dir(source)
}

// aboveRules returns the folder whose rules a path is among, if it is.
func aboveRules(path string) (dir string, isRule bool) {
	for _, format := range ruleFormats {
		if i := strings.LastIndex(filepath.ToSlash(path)+"/", "/"+format.folder+"/"); i >= 0 {
			return path[:i], true
		}
	}
	return "", false
}

// foldersTo lists the folders below a root, down to dir. It is empty for a folder that is in no root.
func foldersTo(dir string, roots []string) (chain []string) {
	for ; !slices.Contains(roots, dir); dir = filepath.Dir(dir) {
		if filepath.Dir(dir) == dir {
			return nil
		}
		chain = append(chain, dir)
		if slices.Contains(dependencyFolders, filepath.Base(dir)) {
			chain = nil
		}
	}
	return chain
}

// exists counts a link to nothing too, which the user should hear of.
func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}

func (r *reader) noteUnread(s *scope, dir string) {
	for _, name := range unreadFiles {
		path := filepath.Join(dir, name)
		if !exists(path) {
			continue
		}
		if place, err := r.Jail.Resolve(path); err != nil || !s.given[place.Name] {
			r.leaveOut(path, "tenon does not read that agent's rules; import those that you want in AGENTS.md, with @PATH")
		}
	}
}

// Survey lists all that Read could come to find: the files of every subfolder too, and those above the repository.
func (f Finder) Survey(ctx context.Context) []setup.Item {
	root := f.Jail.Folders().Roots[0]
	var folders []permissions.Path
	var elsewhere []setup.Item
	// What cannot be listed has no instructions that a session could read.
	_ = filepath.WalkDir(root, func(path string, e fs.DirEntry, _ error) error {
		switch {
		case ctx.Err() != nil || len(folders) == maxSurveyed:
			return fs.SkipAll
		case e == nil || !e.IsDir() || path == root:
			return nil
		case e.Name()[0] == '.' && filepath.Dir(path) != root:
			elsewhere = append(elsewhere, subfolderSetUp(path)...)
			return fs.SkipDir
		case e.Name()[0] == '.' || slices.Contains(dependencyFolders, e.Name()):
			return fs.SkipDir
		}
		folders = append(folders, permissions.Path{Name: path, Zone: permissions.Workspace, Folder: true})
		return nil
	})
	r := reader{Found: f.Read(folders, nil)}
	if len(folders) == maxSurveyed {
		r.note(setup.Item{Path: root, Use: setup.Partly, Detail: "it has too many folders to list the files of all"})
	}
	top := append(jail.Above(root), root)[0]
	for dir := top; dir != filepath.Dir(dir); {
		dir = filepath.Dir(dir)
		for _, name := range []string{"AGENTS.md", "CLAUDE.md", "GEMINI.md"} {
			if path := filepath.Join(dir, name); exists(path) {
				const why = "it is above the project; import it in your own AGENTS.md, with @PATH"
				r.note(setup.Item{Path: path, Use: setup.Unused, Detail: why})
			}
		}
	}
	return append(r.Items, elsewhere...)
}

// subfolderSetUp names what an agent's folder below the workspace has besides instructions.
func subfolderSetUp(dir string) (items []setup.Item) {
	for _, name := range []string{"skills", "commands", "prompts", "agents"} {
		if path := filepath.Join(dir, name); exists(path) {
			const why = "it is below the workspace; start tenon in its folder to use it"
			items = append(items, setup.Item{Kind: "folder", Path: path, Use: setup.Unused, Detail: why})
		}
	}
	return items
}
