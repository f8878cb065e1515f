package archive

import (
	"fmt"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/journal"
	"github.com/tenon/tenon/core/internal/machine"
)

// Fork makes a new session of the first turns of another, or of all of them if
// turns is zero, and returns its ID. Turns that were undone do not count. It
// changes neither the original nor any file of the workspace.
func (a *Archive) Fork(id string, turns int) (string, error) {
	j, err := a.lock(id)
	if err != nil {
		return "", err
	}
	defer j.Unlock()
	var state machine.State
	var title []event.Record
	byTurn := map[int][]event.Record{} // by the Seq of the turn's prompt
	err = j.Read(func(r event.Record) error {
		err := machine.Apply(&state, r)
		if prompt, ok := r.Body.(event.Prompt); ok {
			prompt.Queued = 0 // the queue stays with the original
			r.Body = prompt
		}
		if _, ok := r.Body.(event.Title); ok {
			title = []event.Record{r}
		}
		if turn := state.Last(); turn != nil && machine.BelongsToTurn(r.Body) {
			byTurn[turn.Seq] = append(byTurn[turn.Seq], r)
		}
		return err
	})
	if err != nil {
		return "", err
	}
	if turns < 0 || turns > len(state.Turns) {
		return "", fmt.Errorf("session %s has no turn %d; it has %d", id, turns, len(state.Turns))
	}
	header := state.Header
	header.Format = journal.Format
	header.Parent = id
	records := slices.Concat([]event.Record{{Body: header}, {Body: state.Settings}}, title)
	for i, turn := range state.Turns {
		if turns == 0 || i < turns {
			records = append(records, byTurn[turn.Seq]...)
		}
	}
	return j.Fork(records)
}
