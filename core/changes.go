package core

import (
	"fmt"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/machine"
)

// Changes lists by path what a turn has done to files, each from before its first change to after its last, as /diff
// shows them. Turns count from 1, among those that stand. The content of a change that is Secret must not be shown.
func (s *Session) Changes(turn int) ([]event.Change, error) {
	env, err := s.commands.Env()
	if err != nil {
		return nil, err
	}
	var changes []event.Change
	s.driver.Read(func(state *machine.State) {
		if turn < 1 || turn > len(state.Turns) {
			err = driver.Invalid(fmt.Errorf("there is no turn %d; send /rewind to list the turns", turn))
			return
		}
		changes, _ = state.Turns[turn-1].Footprint.Files()
	})
	for i, change := range changes {
		changes[i].Secret = change.Secret || env.Workspace.Jail.IsSecret(change.Path)
	}
	return changes, err
}
