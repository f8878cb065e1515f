package transcript

import (
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

// Done is the call's action with each file as the call left it, which an editor or a hook may have formatted.
func (c *Call) Done() event.Action {
	action := c.Judged.Action
	if c.Result == nil {
		return action
	}
	action.Changes = slices.Clone(action.Changes)
	for i, change := range action.Changes {
		if hash, written := c.Result.Files[change.Path]; written {
			action.Changes[i].After = hash
		}
	}
	return action
}

// Move is a file that has a new path.
type Move struct {
	From, To string
	Hash     string // of what was taken from the old path
}

// Moves lists the files that a settled call has moved, by its own plan or as it was seen to.
func (c *Call) Moves() []Move {
	moves := movesByContent(c.Observed)
	if c.Result == nil || c.Result.Status != event.OK {
		return moves
	}
	// A patch may change a file as it moves it. It declares the new names, and then the old ones in the same order.
	action := c.Judged.Action
	var created []string
	for _, change := range action.Changes {
		isMoved := func(p permissions.Path) bool { return p.Name == change.Path && p.As == "move_file" }
		switch {
		case action.Tool != "move_file" && !slices.ContainsFunc(action.Paths, isMoved):
		case change.Before == "":
			created = append(created, change.Path)
		case len(created) > 0:
			moves = append(moves, Move{change.Path, created[0], change.Before})
			created = created[1:]
		}
	}
	return moves
}

// RewindMoves lists the files that the last undo or redo has moved.
func (t *Transcript) RewindMoves() []Move { return movesByContent(t.rewinding.Changes) }

// movesByContent pairs a deleted file with a new one, if no other of either has their content.
func movesByContent(changes []event.Change) (moves []Move) {
	deleted, created := map[string][]string{}, map[string][]string{}
	for _, change := range changes {
		switch {
		case change.OnlyFolder():
		case change.After == "":
			deleted[change.Before] = append(deleted[change.Before], change.Path)
		case change.Before == "":
			created[change.After] = append(created[change.After], change.Path)
		}
	}
	for _, change := range changes {
		from, to := deleted[change.Before], created[change.Before]
		if len(from) == 1 && len(to) == 1 && from[0] == change.Path {
			moves = append(moves, Move{from[0], to[0], change.Before})
		}
	}
	return moves
}

// restoredFile is a path that is as it was before a turn, though that turn stands.
type restoredFile struct {
	turn *Turn
	path string
}

// PutBack lists, for each turn that stands, the files that an undo has taken back without it.
func (t *Transcript) PutBack() map[*Turn][]string {
	paths := map[*Turn][]string{}
	for _, file := range slices.Concat(t.restored...) {
		paths[file.turn] = append(paths[file.turn], file.path)
	}
	return paths
}

// noteRestored follows a rewind, so that t.restored has an entry for each one that a redo could reverse.
func (t *Transcript) noteRestored(r event.Rewind) {
	if r.Redo {
		t.restored = t.restored[:max(len(t.restored)-1, 0)]
		return
	}
	var files []restoredFile
	switch {
	case r.Some:
		files = t.lastToChange(changedFiles(r.Changes))
	case r.Only == event.FilesOnly:
		for _, turn := range t.Turns[max(len(t.Turns)-r.TurnCount(), 0):] {
			for _, path := range changedFiles(r.Changes) {
				files = append(files, restoredFile{turn, path})
			}
		}
	}
	t.restored = append(t.restored, files)
}

// lastToChange finds for each path the last turn whose change of it stands.
func (t *Transcript) lastToChange(paths []string) (files []restoredFile) {
	putBack := t.PutBack()
	for _, path := range paths {
		changes := func(c *Call) bool { return slices.Contains(c.Changed(), path) }
		for _, turn := range slices.Backward(t.Turns) {
			changed := slices.Contains(turn.changed, path) || slices.ContainsFunc(turn.calls, changes)
			if changed && !slices.Contains(putBack[turn], path) {
				files = append(files, restoredFile{turn, path})
				break
			}
		}
	}
	return files
}
