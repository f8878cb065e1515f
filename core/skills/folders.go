package skills

import (
	"os"
	"path/filepath"
	"slices"
	"sync"

	"github.com/tenon/tenon/internal/setup"
	"github.com/tenon/tenon/internal/stamp"
	"github.com/tenon/tenon/internal/subpath"
	"github.com/tenon/tenon/permissions/jail"
)

// layout is what one agent keeps in its folder. Each may have "skills" there.
type layout struct {
	project, user string // the folder's name in a project, and in the user's home
	commands      string // the folder of its commands in Markdown, if it has any
	agents        bool   // its types of sub-agent have the form that tenon reads
	unread        []string
}

// layouts are in the order in which they claim a name. The first is tenon's own, whose user's folder is the config's.
var layouts = []layout{
	{project: ".tenon", commands: "commands", agents: true},
	{project: ".agents", user: ".agents", commands: "commands", agents: true},
	{
		project: ".claude", user: ".claude", commands: "commands", agents: true,
		unread: []string{"output-styles", "workflows"},
	},
	{project: ".codex", user: ".codex", commands: "prompts", unread: []string{"agents"}},
	{project: ".cursor", user: ".cursor", commands: "commands", unread: []string{"agents"}},
	{project: ".gemini", user: ".gemini", unread: []string{"commands", "agents"}},
	{project: ".github", user: ".copilot", commands: "prompts", unread: []string{"agents", "chatmodes"}},
}

// base is one agent's folder.
type base struct {
	dir string
	layout
}

func (reg *Registry) userBases() []base {
	bases := []base{{reg.ConfigDir, layouts[0]}}
	if reg.Home == "" {
		return bases
	}
	for _, l := range layouts[1:] {
		for _, dir := range slices.Compact([]string{setup.UserDir(reg.Home, l.user), filepath.Join(reg.Home, l.user)}) {
			bases = append(bases, base{dir, l})
		}
	}
	return bases
}

// readFolders reads the user's folders first, so that no project can crowd them out. Then it reads the workspace's,
// and those of each folder up to the top of the repository.
func (reg *Registry) readFolders(r *reader, workspace string) {
	folders := reg.Folders(workspace)
	users := reg.userBases()
	r.own = true
	r.jail = sync.OnceValues(func() (*jail.Jail, error) { return jail.New(jail.Folders{Roots: folders.Roots}) })
	r.readBases(users, reg.isTool)

	r.own = false
	r.jail = sync.OnceValues(func() (*jail.Jail, error) { return jail.New(folders, r.rules) })
	home, root := resolved(reg.Home), resolved(workspace)
	for _, dir := range slices.Backward(append(jail.Above(root), root)) {
		if dir != root && subpath.Holds(dir, home) {
			return
		}
		r.project, r.reach = dir, setup.Reach(dir, home)
		if r.rules.Confined { // its model can make links in the workspace, and may not leave that
			r.reach = dir
		}
		if dir == root {
			r.project = workspace
		}
		var bases []base
		for _, l := range layouts {
			b := base{filepath.Join(r.project, l.project), l}
			if !slices.ContainsFunc(users, func(user base) bool { return user.dir == b.dir }) {
				bases = append(bases, b)
			}
		}
		r.readBases(bases, reg.isTool)
	}
}

// resolved is a path with its links followed, or as it is if it leads nowhere.
func resolved(path string) string {
	target, err := jail.Canonical(path)
	if err != nil {
		return path
	}
	return target
}

// readBases reads one owner's skills before the commands, so that a skill has a name that both want.
func (r *reader) readBases(bases []base, isTool func(string) bool) {
	// A folder that is there is not watched itself, since agents keep changing other files in theirs.
	bases = slices.DeleteFunc(slices.Clone(bases), func(b base) bool {
		missing := stamp.Of(b.dir)
		if missing.Info == nil {
			r.stamps = append(r.stamps, missing)
		}
		return missing.Info == nil
	})
	for _, b := range bases {
		r.kind = "skill"
		dir := filepath.Join(b.dir, "skills")
		r.skills(dir, groupDepth)
		r.openFolders(dir)
		if b.agents {
			r.kind = "sub-agent"
			r.agents(filepath.Join(b.dir, "agents"), groupDepth, isTool)
		}
	}
	for _, b := range bases {
		if b.commands != "" {
			r.kind = "command"
			r.commands(filepath.Join(b.dir, b.commands), "", groupDepth, b.project == ".codex")
		}
		for _, name := range b.unread {
			r.noteUnread(filepath.Join(b.dir, name))
		}
	}
}

// openFolders lets the model read what lies beside those skills in a folder that are outside the workspace.
func (r *reader) openFolders(dir string) {
	for _, k := range r.Skills {
		if !subpath.Holds(dir, k.Dir) {
			continue
		}
		if r.project != r.workspace {
			r.addToLibrary(dir)
			r.addToLibrary(k.Dir)
		} else if k.linksOut(r.workspace) {
			r.addToLibrary(k.Dir)
		}
	}
}

func (k *Skill) linksOut(workspace string) bool {
	return !subpath.Holds(resolved(workspace), resolved(k.Dir))
}

func (r *reader) noteUnread(dir string) {
	if r.watch(dir) == nil {
		return
	}
	if entries, _ := os.ReadDir(dir); len(entries) > 0 { // one that cannot be listed is of no use to its own agent
		const why = "tenon does not read that form; write what you need as Markdown, in .agents/commands or agents"
		r.notes = append(r.notes, setup.Item{Kind: "folder", Path: dir, Use: setup.Unused, Detail: why, Matters: !r.own})
	}
}
