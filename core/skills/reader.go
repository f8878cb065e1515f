package skills

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/builtin"
	"github.com/tenon/tenon/core/internal/document"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/setup"
	"github.com/tenon/tenon/internal/stamp"
	"github.com/tenon/tenon/internal/subpath"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

const (
	maxFile    = 512 << 10 // bytes
	maxFolders = 5000      // looked into, for one set
	groupDepth = 3         // of folders, in which skills may be grouped
)

// reader fills a set from folders.
type reader struct {
	*Set
	jail       func() (*jail.Jail, error)
	own        bool   // the folder is the user's, whose links may lead out of it
	withHidden bool   // hidden folders are looked into
	project    string // the folder whose set-up is being read; empty for the user's
	reach      string // a folder outside the workspace that links may lead into, if any
	mask       func(string) string
	seen       map[string]bool // the folders, by their real names
	folders    int
	kind       string // of what is being read
}

// watch has the set read again when a path changes, and returns what is there now, or nil.
func (r *reader) watch(path string) fs.FileInfo {
	r.stamps = append(r.stamps, stamp.Of(path))
	return r.stamps[len(r.stamps)-1].Info
}

func (r *reader) skip(path string, err error) {
	r.Faults = append(r.Faults, Fault{Path: path, Why: r.mask(err.Error()), kind: r.kind})
}

// skipDeep names a folder that is too far down to be looked into.
func (r *reader) skipDeep(path string) {
	if info, err := os.Stat(path); err == nil && info.IsDir() {
		r.skip(path, fmt.Errorf("it is over %d folders down; move it up", groupDepth))
	}
}

// resolve refuses what a model could not read unasked.
func (r *reader) resolve(path string) (jail.Place, error) {
	j, err := r.jail()
	if err != nil {
		return jail.Place{}, err
	}
	place, err := j.Resolve(path)
	switch {
	case err != nil:
	case place.Zone == permissions.Secret:
		err = errors.New("it is a secret path or one that a rule closes, or a link to one; " +
			"put the file itself there, or change the rule")
	case place.Zone != permissions.Workspace && !r.own && !subpath.Holds(r.reach, place.Name):
		err = errors.New("it is a link that leads outside; put a copy there")
	}
	return place, err
}

// list gives the entries of a folder that has not been met before.
func (r *reader) list(dir string) []fs.DirEntry {
	info := r.watch(dir)
	if info == nil || !info.IsDir() || r.folders > maxFolders {
		return nil
	}
	r.folders++
	if r.folders > maxFolders {
		r.skip(dir, fmt.Errorf("it is past the limit of %d folders, as is all after it; keep fewer", maxFolders))
		return nil
	}
	place, err := r.resolve(dir)
	var entries []fs.DirEntry
	if err == nil && !r.seen[place.Name] {
		r.seen[place.Name] = true
		entries, err = os.ReadDir(place.Name)
	}
	if err != nil {
		r.skip(dir, err)
	}
	return slices.DeleteFunc(entries, func(e fs.DirEntry) bool {
		return e.Name() == ".git" || e.Name() == "node_modules" || e.Name()[0] == '.' && !r.withHidden
	})
}

// document reads a file and watches it.
func (r *reader) document(path string, parse func(string) (*document.Document, error)) (*document.Document, error) {
	info := r.watch(path)
	place, err := r.resolve(path)
	switch {
	case err != nil:
		return nil, err
	case info == nil:
		return nil, errors.New("it is a link to nothing; mend or remove it")
	case info.Size() > maxFile:
		return nil, fmt.Errorf("it is over the limit of %d KiB; move parts to files beside it", maxFile>>10)
	}
	file, err := tool.ReadDisk(place)
	if err != nil {
		return nil, err
	}
	text, err := file.Text()
	if err != nil {
		return nil, err
	}
	return parse(r.mask(text))
}

func isMarkdown(name string) bool {
	return strings.EqualFold(filepath.Ext(name), ".md") && !strings.EqualFold(name, "README.md")
}

func mayBeFolder(e fs.DirEntry) bool { return e.IsDir() || e.Type()&fs.ModeSymlink != 0 }

// skills takes dir for a skill if it has a SKILL.md, and else looks in its folders.
func (r *reader) skills(dir string, depth int) {
	entries := r.list(dir)
	i := slices.IndexFunc(entries, func(e fs.DirEntry) bool { return strings.EqualFold(e.Name(), "SKILL.md") })
	if i >= 0 {
		file := filepath.Join(dir, entries[i].Name())
		// The folder that holds all skills is not one itself, though the top of a source to install may be.
		if depth != groupDepth || r.withHidden {
			r.stamps = r.stamps[:len(r.stamps)-1] // the file is watched in place of its folder
			r.skill(file)
			return
		}
		r.skip(file, errors.New("it has no folder of its own; move it into one that has the skill's name"))
	}
	for _, e := range entries {
		path := filepath.Join(dir, e.Name())
		switch {
		case depth > 0 && mayBeFolder(e):
			r.skills(path, depth-1)
		case r.withHidden: // a source to install has much besides skills
		case mayBeFolder(e):
			r.skipDeep(path)
		case depth == groupDepth && isMarkdown(e.Name()) && !strings.EqualFold(e.Name(), "SKILL.md"):
			item := setup.Item{Kind: "skill", Path: path, Use: setup.Unused}
			item.Detail = "a skill is a folder with a SKILL.md"
			r.notes = append(r.notes, item)
		}
	}
}

func (r *reader) skill(file string) {
	d, err := r.document(file, document.Parse)
	var k *Skill
	if err == nil {
		k, err = newSkill(file, d)
	}
	if err != nil {
		r.skip(file, err)
		return
	}
	r.add(k, d)
}

// add gives a skill or a command its name, unless that is taken.
func (r *reader) add(k *Skill, d *document.Document) {
	k.Own, k.project = r.own, r.project
	earlier := r.named(k.Name)
	switch {
	case earlier == nil && k.isCommand:
		r.Commands = append(r.Commands, k)
	case earlier == nil:
		r.Skills = append(r.Skills, k)
	case earlier.Own && !k.Own && !k.isCommand && earlier.isCommand:
		if r.mayOverride(k.file, "your command "+k.Name, d) {
			r.Commands = slices.DeleteFunc(r.Commands, func(c *Skill) bool { return c == earlier })
			r.Skills = append(r.Skills, k)
			r.shadowed("command", earlier.file, k.file, false)
		}
	case earlier.Own && !k.Own && k.isCommand == earlier.isCommand:
		if r.mayOverride(k.file, "your "+k.kind()+" "+k.Name, d) {
			r.shadowed(k.kind(), earlier.file, k.file, false)
			*earlier = *k
		}
	default: // a team that uses two agents keeps a version of each skill for both
		r.shadowed(k.kind(), k.file, earlier.file, k.isCommand && k.body != earlier.body)
	}
}

func (r *reader) agents(dir string, depth int, isTool func(string) bool) {
	for _, e := range r.list(dir) {
		path := filepath.Join(dir, e.Name())
		switch {
		case isMarkdown(e.Name()):
			r.agent(path, isTool)
		case depth > 0 && mayBeFolder(e):
			r.agents(path, depth-1, isTool)
		case mayBeFolder(e):
			r.skipDeep(path)
		}
	}
}

func (r *reader) agent(file string, isTool func(string) bool) {
	d, err := r.document(file, document.Parse)
	var a *Agent
	if err == nil {
		a, err = newAgent(file, d, isTool)
	}
	if err != nil {
		r.skip(file, err)
		return
	}
	a.own = r.own
	i := slices.IndexFunc(r.Agents, func(earlier *Agent) bool { return earlier.Name == a.Name })
	switch {
	case i >= 0:
		if earlier := r.Agents[i]; !earlier.own || a.own {
			r.shadowed("sub-agent", file, earlier.File, a.role != earlier.role)
		} else if r.mayOverride(file, "your sub-agent "+a.Name, d) {
			r.shadowed("sub-agent", earlier.File, file, false)
			r.Agents[i] = a
		}
	case len(r.Agents) == maxAgents:
		r.skip(file, fmt.Errorf("it is past the limit of %d types of sub-agent; keep fewer", maxAgents))
	case a.own || !builtin.IsAgentType(a.Name) || r.mayOverride(file, "the built-in sub-agent "+a.Name, d):
		r.Agents = append(r.Agents, a)
	}
}
