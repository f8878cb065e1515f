// Package choices stores what the user has decided in each project: the rules granted with "always",
// the files that are trusted, and the picks in an editor. They are kept outside the workspace, where
// no repository can supply them. It imports no settings.
package choices

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"github.com/tenon/tenon/bridge/internal/project"
	"github.com/tenon/tenon/bridge/internal/smallfile"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/durable"
)

// Choices are those of one workspace, and of the same folder in its project's other worktrees.
type Choices struct {
	Workspace string   `json:"workspace"` // where they were last changed
	Allow     []string `json:"allow,omitempty"`
	// Trust is by the checkout that it was given in, since two worktrees may hold two versions of a file.
	// Each holds in all of them.
	Trust map[string]trust `json:"trust,omitempty"`
	Picks map[string]Pick  `json:"picks,omitempty"` // by "mode", "model" or "effort"
	// Declined is the hash of what the user was last asked to trust, and would not.
	Declined string `json:"declined,omitempty"`
}

type trust struct {
	Settings string `json:"trusted,omitempty"` // the hash of the settings file
	// Files has the hashes of the skills and sub-agents that may take the place of the user's own,
	// and of the servers and rules that are set up for other agents.
	Files []string `json:"trusted_files,omitempty"`
}

// Pick is a choice made in an editor's picker. It holds only while the settings
// still say what they said then, so whichever the user changed last wins.
type Pick struct {
	Value string `json:"value"`
	Over  string `json:"over"` // what the settings said
}

// Trusts reports whether a settings file with this content is trusted.
func (c Choices) Trusts(content string) bool {
	for _, t := range c.Trust {
		if t.Settings == hash(content) {
			return true
		}
	}
	return false
}

// TrustedFiles lists the hashes of all that is trusted besides the settings file.
func (c Choices) TrustedFiles() (hashes []string) {
	for _, t := range c.Trust {
		hashes = append(hashes, t.Files...)
	}
	slices.Sort(hashes)
	return hashes
}

func hash(content string) string { return event.Hash([]byte(content)) }

// Store is a folder with a file for each of the projects' keys.
type Store struct {
	Dir      string
	Projects project.Registry
}

func (s Store) file(key string) string { return filepath.Join(s.Dir, hash(key)[:24]+".json") }

// formerFiles lists those that hold choices of a project's under another key than its own.
func (s Store) formerFiles(p project.Project) (files []string) {
	for _, former := range p.FormerKeys {
		file := s.file(former.Key)
		if info, err := os.Stat(file); err == nil && !info.ModTime().Before(former.Since) {
			files = append(files, file)
		}
	}
	return files
}

// Read takes a file that it cannot read for an empty one. That is safe, since it only brings more questions.
func (s Store) Read(p project.Project) Choices {
	all := Choices{Trust: map[string]trust{}, Picks: map[string]Pick{}}
	for _, file := range append(s.formerFiles(p), s.file(p.Key)) {
		var stored struct {
			Choices
			trust // of a file that goes by a path
		}
		data, _ := smallfile.Read(file)
		if err := json.Unmarshal(data, &stored); err != nil {
			continue
		}
		if stored.Settings != "" {
			all.Trust[s.giver(p, stored.Workspace)] = stored.trust
		}
		all.Allow = append(all.Allow, stored.Allow...)
		all.Declined = stored.Declined
		maps.Copy(all.Trust, stored.Trust)
		maps.Copy(all.Picks, stored.Picks)
	}
	slices.Sort(all.Allow)
	all.Allow = slices.Compact(all.Allow)
	return all
}

// giver names the checkout in which a workspace was trusted. If that has moved since, it is taken for p's.
func (s Store) giver(p project.Project, workspace string) string {
	if there := s.Projects.Find(workspace); there.Key == p.Key {
		return there.Checkout.ID
	}
	return p.Checkout.ID
}

// Gather moves what a workspace has under its former keys to its own, where all of its worktrees find it.
func (s Store) Gather(workspace string) error {
	if len(s.formerFiles(s.Projects.Find(workspace))) == 0 {
		return nil
	}
	return s.update(workspace, func(*Choices, string) {})
}

// update holds a lock, so that one process cannot bring back a rule that another has just revoked.
func (s Store) update(workspace string, change func(c *Choices, checkout string)) error {
	return durable.Exclusive(s.Dir, func() error {
		p := s.Projects.Find(workspace)
		if err := s.Projects.Keep(p); err != nil {
			return err
		}
		c := s.Read(p)
		c.Workspace = workspace
		change(&c, p.Checkout.ID)
		if err := smallfile.WriteJSON(s.file(p.Key), c); err != nil {
			return err
		}
		var err error
		for _, file := range s.formerFiles(p) {
			err = errors.Join(err, os.Remove(file), durable.SyncDir(s.Dir))
		}
		return err
	})
}

// Grant keeps the rules that the user chose with "always".
func (s Store) Grant(workspace string, rules []string) error {
	return s.update(workspace, func(c *Choices, _ string) {
		c.Allow = append(c.Allow, rules...)
		slices.Sort(c.Allow)
		c.Allow = slices.Compact(c.Allow)
	})
}

// Revoke forgets such rules.
func (s Store) Revoke(workspace string, rules []string) error {
	return s.update(workspace, func(c *Choices, _ string) {
		c.Allow = slices.DeleteFunc(c.Allow, func(rule string) bool { return slices.Contains(rules, rule) })
	})
}

// Trust lets the workspace's settings file do all that the user's can, for as long as it has
// this content. Files are the hashes of the other files that are trusted with it.
func (s Store) Trust(workspace, content string, files []string) error {
	return s.update(workspace, func(c *Choices, checkout string) { c.Trust[checkout] = trust{hash(content), files} })
}

// Distrust takes back what Trust gave, in any of the project's worktrees.
func (s Store) Distrust(workspace string) error {
	return s.update(workspace, func(c *Choices, _ string) { c.Trust = nil })
}

// Decline notes the hash of what the user would not trust.
func (s Store) Decline(workspace, offer string) error {
	return s.update(workspace, func(c *Choices, _ string) { c.Declined = offer })
}

// Pick keeps the value of "mode", "model" or "effort" for the workspace's next session.
func (s Store) Pick(workspace, option string, pick Pick) error {
	return s.update(workspace, func(c *Choices, _ string) { c.Picks[option] = pick })
}
