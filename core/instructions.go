package core

import (
	"fmt"
	"maps"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/prompt"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// maxInstructions is how many bytes of one AGENTS.md the model is sent.
const maxInstructions = 32 << 10

const environment = "environment"

// brief records what the model should know before its next step and has not been
// told: at a turn's start, all that has changed; later, a change to or from plan mode, and the
// instructions of the folders that its last calls went into.
func (s *Session) brief(g ground, st *machine.State) error {
	told, t := st.Briefing(), st.Last()
	fresh := []event.Context{{Source: "plan mode"}}
	if st.Of == 0 && st.Settings.Mode == permissions.ModePlan {
		fresh[0].Text = prompt.Planning
	}
	roots := g.ws.Jail.Folders().Roots
	standing := slices.Concat(jail.Above(roots[0]), roots)
	var dirs []string
	if len(t.Steps) == 1 {
		fresh = append(fresh, event.Context{
			Source: environment, Text: fmt.Sprintf("Platform: %s/%s\nDate: %s", runtime.GOOS, runtime.GOARCH, time.Now().Format(time.DateOnly)),
		})
		if own, err := jail.New(jail.Folders{Roots: []string{s.host.cfg.Instructions}}); err == nil {
			fresh = append(fresh, event.Context{Source: "the user's own AGENTS.md", Text: s.instructions(own, own.Dir(), true)})
		}
		if st.Of == 0 {
			fresh = append(fresh, event.Context{Source: "skills", Text: s.host.clean(g.offer("").Catalogue)})
		}
		dirs = slices.Clone(standing)
		for _, source := range slices.Sorted(maps.Keys(told)) {
			if filepath.IsAbs(source) {
				dirs = append(dirs, filepath.Dir(source))
			}
		}
	}
	for _, c := range t.Steps[len(t.Steps)-1].Calls {
		if c.Action != nil && c.Started {
			dirs = append(dirs, foldersOf(c.Action.Paths, roots)...)
		}
	}
	for i, dir := range dirs {
		if !slices.Contains(dirs[:i], dir) {
			fresh = append(fresh, event.Context{
				Source: filepath.Join(dir, "AGENTS.md"), Text: s.instructions(g.ws.Jail, dir, false), Nested: !slices.Contains(standing, dir),
			})
		}
	}
	for _, context := range fresh {
		was, known := told[context.Source]
		if context.Text == "" && known {
			context.Text = "These instructions no longer hold."
		}
		if context.Text != was {
			if err := s.feed(machine.Delegated{Agent: st.Of, In: context}); err != nil {
				return err
			}
		}
	}
	return nil
}

// foldersOf lists the folders between the roots and each of the paths, the outer ones first.
func foldersOf(paths []permissions.Path, roots []string) (dirs []string) {
	for _, path := range paths {
		dir, at := path.Name, len(dirs)
		if !path.Folder {
			dir = filepath.Dir(dir)
		}
		// A dependency's instructions are for its own authors.
		for ; path.Zone == permissions.Workspace && !slices.Contains(roots, dir) && filepath.Dir(dir) != dir; dir = filepath.Dir(dir) {
			if dirs = slices.Insert(dirs, at, dir); slices.Contains([]string{"node_modules", "vendor", "site-packages"}, filepath.Base(dir)) {
				dirs = dirs[:at]
			}
		}
	}
	return dirs
}

// instructions reads a folder's AGENTS.md, or else its CLAUDE.md. Unless the folder
// is the user's own, a link may not lead to what the model could not read unasked.
func (s *Session) instructions(j *jail.Jail, dir string, own bool) string {
	for _, name := range []string{"AGENTS.md", "CLAUDE.md"} {
		place, err := j.Resolve(filepath.Join(dir, name))
		if err != nil || place.Zone == permissions.Secret || !own && place.Zone != permissions.Workspace && filepath.Dir(place.Name) != dir {
			continue
		}
		file, _ := tool.ReadDisk(place) // one that cannot be read gives no instructions
		content, _ := file.Text()
		if content = s.host.clean(strings.TrimSpace(content)); len(content) > maxInstructions {
			content = text.Head(content, maxInstructions) + "\n[The rest is in " + place.Shown + ".]"
		}
		if content != "" {
			return content
		}
	}
	return ""
}
