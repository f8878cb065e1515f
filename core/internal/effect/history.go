package effect

import (
	"slices"

	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/history"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/prompt"
)

// history is what search_session reads for the agent that a task is for. A sub-agent gets only its own conversation.
// A turn that was undone is not in the state, so it stays forgotten.
func (s *Session) history(task *driver.Task) history.History {
	entries := func(yield func(history.Entry, error) bool) {
		var turns int
		s.read(task, func(state *machine.State) { turns = len(state.Turns) })
		for i := turns - 1; i >= 0; i-- {
			entries, err := s.entriesOf(task, i)
			if err != nil {
				yield(history.Entry{}, err)
				return
			}
			for _, e := range slices.Backward(entries) {
				if !yield(e, nil) {
					return
				}
			}
		}
	}
	return history.History{Entries: entries, Blob: s.Journal.Get, Mask: s.Clean}
}

// entriesOf takes the turn at an index from the journal, if the state no longer has all of it.
func (s *Session) entriesOf(task *driver.Task, i int) (entries []history.Entry, _ error) {
	var source *machine.Source
	s.read(task, func(state *machine.State) {
		if state.Turns[i].Abridged {
			source = new(state.SourceOf(i))
		} else {
			entries = prompt.History(state.Turns[i], i, task.Agent != 0)
		}
	})
	if source == nil {
		return entries, nil
	}
	turn, err := s.Driver.Reread(*source)
	if err != nil {
		return nil, err
	}
	return prompt.History(turn, i, false), nil
}
