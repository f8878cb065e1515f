package effect

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"unicode/utf8"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/internal/subpath"
	"github.com/tenon/tenon/permissions/jail"
)

const maxNamedFiles = 20 // that the model is told a call has changed

// changesSince compares the workspace with a checkpoint. It leaves out the declared changes, and sets apart those
// of other sessions.
func (s *Session) changesSince(
	ctx context.Context, env Env, since event.Checkpoint, declared []event.Change, secretPaths map[string]bool,
) event.Observed {
	observed := event.Observed{Call: since.Call}
	var askGit sync.WaitGroup
	askGit.Go(func() { observed.Head = env.Head(ctx) })
	covered := env.covered()
	covered.Moved = since.Moved
	found, err := s.Journal.Checkpoints().Since(ctx, covered, since.Files)
	askGit.Wait()
	if err != nil {
		s.Board().EndUnseen()
		observed.Error = s.Clean(err.Error())
		return observed
	}
	for _, change := range declared {
		declared = slices.Concat(declared, change.MadeFolders())
	}
	for _, change := range found.Changes {
		if slices.ContainsFunc(declared, func(d event.Change) bool { return d.Path == change.Path }) {
			continue
		}
		// JSON would mangle such a name, and an undo would then write to another.
		if !utf8.ValidString(change.Path) {
			found.Uncovered = append(found.Uncovered, event.Uncovered{Path: change.Path, Why: event.OddName})
			continue
		}
		observed.Changes = append(observed.Changes, change)
	}
	own, theirs := s.Board().Split(observed.Changes)
	s.Board().End(own)
	observed.Changes = own
	for _, change := range theirs {
		if !change.OnlyFolder() {
			found.Uncovered = append(found.Uncovered, event.Uncovered{Path: change.Path, Why: event.Theirs})
		}
	}
	for _, uncovered := range found.Uncovered {
		uncovered.Path = text.Escape(uncovered.Path)
		observed.Uncovered = append(observed.Uncovered, uncovered)
	}
	isSecret := func(path string) bool { return secretPaths[path] || env.Workspace.Jail.IsSecret(path) }
	s.markSecrets(observed.Changes, found.Originals, isSecret)
	return observed
}

// markSecrets marks the changes to secret files, and follows their content through a copy or a move.
func (s *Session) markSecrets(changes []event.Change, originals map[string]string, isSecret func(path string) bool) {
	secretHashes := map[string]bool{}
	for path, hash := range originals {
		secretHashes[hash] = secretHashes[hash] || isSecret(path)
	}
	for i := range changes {
		change := &changes[i]
		change.Secret = isSecret(change.Path) || secretHashes[change.After] || s.wasSecret(*change)
	}
}

// wasSecret is for a file that is secret by its content, such as an .npmrc with a login, which may be gone by now.
func (s *Session) wasSecret(change event.Change) bool {
	if jail.SecretContent(change.Path) == "" || change.Before == "" || change.BeforeMode.IsDir() {
		return false
	}
	before, err := s.Journal.Checkpoints().Get(change.Before)
	return err != nil || jail.HoldsSecret(change.Path, before)
}

// describeObserved tells the model what a call has changed, so that it need not look.
func describeObserved(j *jail.Jail, o event.Observed) string {
	var files []string
	for _, change := range o.Changes {
		switch {
		case change.OnlyFolder(): // its files say more
		case change.Before == "":
			files = append(files, Short(j, change.Path)+" (new)")
		case change.After == "":
			files = append(files, Short(j, change.Path)+" (deleted)")
		default:
			files = append(files, Short(j, change.Path))
		}
	}
	if len(files) == 0 {
		return ""
	}
	return "[Files changed: " + strings.Join(phrase.First(files, maxNamedFiles), ", ") + "]"
}

// Short is a journaled path as the user knows it: relative to the workspace, if it is inside.
func Short(j *jail.Jail, path string) string {
	rel, inside := subpath.Rel(j.Folders().Roots[0], path)
	if !inside {
		return path
	}
	return filepath.ToSlash(rel)
}
