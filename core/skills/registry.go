package skills

import (
	"log/slog"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/internal/durable"
	"github.com/tenon/tenon/internal/setup"
	"github.com/tenon/tenon/internal/stamp"
	"github.com/tenon/tenon/internal/subpath"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
	"github.com/tenon/tenon/permissions/secret"
)

// Registry keeps each workspace's set for as long as its files stay the same. Its fields
// are set before its first use, and from then on it is safe for concurrent use.
type Registry struct {
	ConfigDir string // the user's own skills and sub-agents are below it
	DataDir   string
	Home      string                             // other agents' folders in it are read too
	Folders   func(roots ...string) jail.Folders // says what a project's files may not link to
	Tools     []string                           // the names of tenon's own
	Environ   func() []string                    // for git, which Install runs
	Secrets   *secret.Masker
	Log       *slog.Logger

	mu   sync.Mutex
	sets map[string]*Set
}

// Set is what a workspace has. It does not change.
type Set struct {
	Skills   []*Skill `json:"skills"`
	Commands []*Skill `json:"commands,omitempty"`
	Agents   []*Agent `json:"agents"`
	Faults   []Fault  `json:"skipped"`
	// Overrides are those that are trusted, and those that are not.
	Overrides []Override `json:"-"`

	// library is the user's folders of skills, and those that links in them lead to. They are free to read.
	library   []string
	workspace string
	slashed   map[string]*Skill // by the name of each slash command
	notes     []setup.Item      // what is left out, and is no fault
	log       *slog.Logger
	rules     permissions.Policy // under which it was read
	trusted   []string           // the hashes of the overrides that hold
	stamps    []stamp.Stamp
	baseOffer core.Offer // to any prompt
}

// Fault is why a file or a folder is skipped.
type Fault struct {
	Path string `json:"path"`
	Why  string `json:"why"`

	kind string
}

// Find returns the skill of a name, or nil.
func (s *Set) Find(name string) *Skill {
	name = slug(name)
	if i := slices.IndexFunc(s.Skills, func(k *Skill) bool { return k.Name == name }); i >= 0 {
		return s.Skills[i]
	}
	return nil
}

// named returns the skill or the command of a name, or nil.
func (s *Set) named(name string) *Skill {
	hasName := func(k *Skill) bool { return k.Name == name }
	for _, all := range [][]*Skill{s.Skills, s.Commands} {
		if i := slices.IndexFunc(all, hasName); i >= 0 {
			return all[i]
		}
	}
	return nil
}

// maxSets bounds a registry in a process that goes from workspace to workspace. A full one starts over.
const maxSets = 32

// For is a workspace's set. Unless something has changed, it costs one stat for each file and each folder of them.
func (reg *Registry) For(workspace string, policy permissions.Policy, trusted []string) *Set {
	reg.mu.Lock()
	defer reg.mu.Unlock()
	rules := permissions.Policy{Ask: policy.Ask, Deny: policy.Deny, Confined: policy.Confined}
	if s := reg.sets[workspace]; s != nil && s.upToDate(rules, trusted) {
		return s
	}
	if reg.sets == nil || len(reg.sets) >= maxSets {
		reg.sets = map[string]*Set{}
	}
	reg.sets[workspace] = reg.read(workspace, rules, trusted)
	return reg.sets[workspace]
}

func (s *Set) upToDate(rules permissions.Policy, trusted []string) bool {
	sameInputs := reflect.DeepEqual(s.rules, rules) && slices.Equal(s.trusted, trusted)
	return sameInputs && !slices.ContainsFunc(s.stamps, stamp.Stamp.Stale)
}

// ClearCache has this process read its skills again.
func (reg *Registry) ClearCache() {
	reg.mu.Lock()
	defer reg.mu.Unlock()
	reg.sets = nil
}

// Reload has every running tenon read its skills again.
func (reg *Registry) Reload() error { return durable.WriteFile(reg.marker(), nil) }

// marker is a file that every set watches.
func (reg *Registry) marker() string { return filepath.Join(reg.DataDir, "skills.reload") }

// Dir is the folder that skills are installed in.
func (reg *Registry) Dir() string { return filepath.Join(reg.ConfigDir, "skills") }

func (reg *Registry) isTool(name string) bool {
	return slices.Contains(reg.Tools, name) || strings.Contains(name, "__")
}

func (reg *Registry) read(workspace string, rules permissions.Policy, trusted []string) *Set {
	// The lists are never nil, so that JSON has them as [].
	set := &Set{Skills: []*Skill{}, Agents: []*Agent{}, Faults: []Fault{}, log: reg.Log, rules: rules, trusted: trusted}
	set.workspace = workspace
	r := &reader{Set: set, mask: reg.Secrets.Mask, seen: map[string]bool{}}
	r.watch(reg.marker())
	reg.readFolders(r, workspace)

	// A catalogue that is too long loses its last skills, and the project's matter most here.
	ofUser := func(k *Skill) bool { return k.Own }
	ofProject := func(k *Skill) bool { return !k.Own }
	userSkills := slices.DeleteFunc(slices.Clone(set.Skills), ofProject)
	set.Skills = slices.DeleteFunc(set.Skills, ofUser)
	set.Skills = append(set.Skills, userSkills...)
	slices.SortFunc(set.Agents, func(a, b *Agent) int { return strings.Compare(a.Name, b.Name) })
	set.link(reg.isTool)
	commands := set.nameCommands() // before the notice, which tells of names that are taken
	set.baseOffer = core.Offer{Commands: commands, Catalogue: set.catalogue(), Notice: set.notice()}
	return set
}

// addToLibrary adds a folder, unless the library holds it.
func (s *Set) addToLibrary(dir string) {
	dir, err := filepath.EvalSymlinks(dir)
	holds := func(parent string) bool { return subpath.Holds(parent, dir) }
	if err == nil && !slices.ContainsFunc(s.library, holds) {
		s.library = append(s.library, dir)
	}
}
