package effect

import (
	"context"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/checkpoint"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// The gate is pure, so it is told two things of a destructive call: whether that deletes only the session's own work,
// and whether /undo can bring back what it destroys.

// whyLost follows the name of a path that checkpoints leave out.
var whyLost = map[event.Skip]string{
	event.Ignored:      "which git ignores",
	event.TooLarge:     "which is too large for a checkpoint",
	event.Unreadable:   "which cannot be read",
	event.OddName:      "whose name is not UTF-8",
	event.Special:      "which is no ordinary file",
	checkpoint.Outside: "which is outside the workspace",
	event.GitData:      "which is git's own data",
}

// assessLoss fills in the action's OwnWork, Undo and Lost.
func (s *Session) assessLoss(ctx context.Context, task *driver.Task, env Env, plan tool.Plan, in *machine.Prepared) {
	atBest := *in
	atBest.Action.OwnWork = true
	if atBest.Decision().Verdict == permissions.Deny {
		return
	}
	action := &in.Action.Action
	mayBeOwn := atBest.Decision().Verdict == permissions.Allow && !s.DryRun
	if len(plan.Edits) > 0 && action.Command == "" { // both sides of an edit are stored before it is made
		action.Undo = permissions.UndoYes
		action.OwnWork = mayBeOwn && s.removesOwnWork(ctx, task, env, plan.Edits)
		return
	}
	if plan.Loss.Elsewhere != "" {
		action.Undo = permissions.UndoNo
		action.Lost = plan.Loss.Elsewhere
		return
	}
	if s.DryRun { // which stores no checkpoint
		return
	}
	contents, err := s.currentContents(ctx, task, env)
	if err != nil {
		action.Undo = permissions.UndoNo
		action.Lost = "anything, since there is no checkpoint"
		return
	}
	action.OwnWork = mayBeOwn && plan.Loss.Certain() && s.ownWork(env).isAllAt(plan.Loss.Paths, contents)

	gap, found := firstGap(contents, plan.Loss)
	switch {
	case found:
		action.Undo = permissions.UndoNo
		action.Lost = s.Clean(text.Escape(Short(env.Workspace.Jail, gap.Path))) + ", " + whyLost[gap.Why]
	case plan.Loss.Unnamed || len(plan.Loss.Paths) == 0:
		action.Undo = permissions.UndoPartly
	default:
		action.Undo = permissions.UndoYes
	}
}

// currentContents takes a checkpoint, since an earlier one cannot speak for the files that came after it.
func (s *Session) currentContents(ctx context.Context, task *driver.Task, env Env) (checkpoint.Contents, error) {
	taken, err := s.takeCheckpoint(ctx, task, env)
	if err != nil {
		return checkpoint.Contents{}, err
	}
	return s.Journal.Checkpoints().Contents(ctx, env.covered(), taken.Files)
}

func firstGap(contents checkpoint.Contents, loss tool.Loss) (event.Uncovered, bool) {
	for _, path := range loss.Paths {
		if gap, found := contents.Gap(path); found {
			return gap, true
		}
	}
	for _, folder := range loss.Within {
		if why := contents.Skips(folder); why != "" {
			return event.Uncovered{Path: folder, Why: why}, true
		}
	}
	return event.Uncovered{}, false
}

// ownWork is what the session has created.
type ownWork struct {
	versions map[string]event.Version
	began    time.Time
	jail     *jail.Jail
}

func (s *Session) ownWork(env Env) ownWork {
	own := ownWork{jail: env.Workspace.Jail, began: s.Driver.Began()}
	s.Driver.Read(func(state *machine.State) { own.versions = ownVersions(state) })
	return own
}

// removesOwnWork reports whether the edits do nothing but remove own files, which no editor has changed either.
func (s *Session) removesOwnWork(ctx context.Context, task *driver.Task, env Env, edits []tool.Edit) bool {
	isWork := func(edit tool.Edit) bool { return edit.File.Place.Zone != permissions.Scratch }
	if !slices.ContainsFunc(edits, isWork) {
		return true
	}
	own := s.ownWork(env)
	var paths []string
	for _, edit := range edits {
		path := edit.File.Place.Name
		if !edit.Remove || edit.File.Hash() != own.versions[path].Hash {
			return false
		}
		paths = append(paths, path)
	}
	contents, err := s.currentContents(ctx, task, env)
	return err == nil && own.isAllAt(paths, contents)
}

// isAllAt reports whether all that is at and below the paths is own work, and none of it a copy of another file.
func (o ownWork) isAllAt(paths []string, contents checkpoint.Contents) bool {
	hashes := map[string]bool{}
	for _, top := range paths {
		err := filepath.WalkDir(top, func(path string, _ fs.DirEntry, err error) error {
			if err != nil || !o.isAt(path) {
				return fs.ErrPermission
			}
			hashes[o.versions[path].Hash] = true
			return nil
		})
		if err != nil {
			return false
		}
	}
	delete(hashes, event.NoBytes)
	return !contents.HasCopy(hashes, func(path string) bool { return !o.versions[path].Exists() })
}

// isAt reports whether a path is exactly as the session made it. The gate sees only the paths that a call names, so
// one that it would ask about is refused here.
func (o ownWork) isAt(path string) bool {
	version, created := o.versions[path]
	if !created || !checkpoint.IsAt(path, version) {
		return false
	}
	place, _ := o.jail.Look(path)
	if place.Zone == permissions.Secret || place.Startup || o.jail.IsGuarded(path) || o.jail.IsDenied(path) {
		return false
	}
	// A file keeps its time when it is moved, which gives away one from where checkpoints do not look.
	info, err := os.Lstat(path)
	return err == nil && !info.ModTime().Before(o.began)
}
