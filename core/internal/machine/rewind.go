package machine

import (
	"errors"
	"maps"
	"slices"

	"github.com/tenon/tenon/core/event"
)

// Undone is an undo that can be redone.
type Undone struct {
	Intent event.Rewind // with the changes that it made
	Turns  []*Turn      // that it was about
	// Stranded says that the conversation has moved on, so only the files can be brought back.
	Stranded bool
}

// Rewinding is what it takes to undo or redo.
type Rewinding struct {
	// Intent has one change for each path: Before is what must be there, and After is what is put there.
	Intent    event.Rewind
	Summary   string          // of the first turn's prompt
	Footprint Footprint       // of the turns
	Mixed     map[string]bool // see Footprint.Net
	MovedIn   map[string]bool // the paths whose files came from where no checkpoint looks
	Stranded  bool
	Resumed   bool // it goes on from one that was cut
}

// MayBeTorn reports whether a write to a path was cut. Any other mixture of its two versions is someone's edit.
func (r Rewinding) MayBeTorn(path string) bool {
	return r.Resumed || slices.Contains(r.Footprint.Cut, path)
}

// Undoing describes the undo of the last turns. There must be that many.
func Undoing(s *State, count int, only event.Half) Rewinding {
	turns := s.Turns[len(s.Turns)-count:]
	r := Rewinding{Intent: event.Rewind{Only: only}, Summary: Summary(turns[0].Parts)}
	if count > 1 {
		r.Intent.Turns = count
	}
	if only == event.ChatOnly {
		return r
	}
	r.Footprint = FootprintOf(turns)
	var net []event.Change
	net, r.Mixed = r.Footprint.Net()
	r.MovedIn = r.Footprint.movedIn()
	r.Intent.Changes = inverse(net)
	return r
}

// Redoing describes the redo of the last undo, if there is one.
func Redoing(s *State) (r Rewinding, ok bool) {
	if len(s.Undone) == 0 {
		return r, false
	}
	last := s.Undone[len(s.Undone)-1]
	r = Rewinding{Intent: last.Intent, Summary: Summary(last.Turns[0].Parts), Stranded: last.Stranded}
	r.Intent.Redo = true
	r.Intent.Changes = inverse(last.Intent.Changes)
	if last.Intent.Only != event.ChatOnly && !last.Intent.Some {
		r.Footprint.Receipts = FootprintOf(last.Turns).Receipts
	}
	return r, true
}

// Resuming describes how to go on from an undo or a redo that was cut: to finish it, or in the other direction
// to reverse it.
func Resuming(s *State, redo bool) (r Rewinding, ok bool) {
	cut := s.Rewind
	if cut == nil {
		return r, false
	}
	from := s
	if redo != cut.Redo {
		from = s.afterRewind()
	}
	switch {
	case redo:
		r, _ = Redoing(from)
		r.Stranded = false // the user has asked for it once
	case cut.Redo && s.Undone[len(s.Undone)-1].Stranded:
		return r, false // only files were being brought back, and no turn stands for them
	case cut.Some:
		r = undoingSome(from, cut.TurnCount(), cut.Changes)
	default:
		r = Undoing(from, cut.TurnCount(), cut.Only)
	}
	r.Resumed = true
	r.Intent.Changes = cut.Changes
	if redo != cut.Redo {
		r.Intent.Changes = inverse(cut.Changes)
	}
	return r, true
}

func inverse(changes []event.Change) []event.Change {
	changes = slices.Clone(changes)
	slices.Reverse(changes)
	for i := range changes {
		c := &changes[i]
		c.Before, c.After = c.After, c.Before
		c.BeforeMode, c.AfterMode = c.AfterMode, c.BeforeMode
		c.BeforeEncoding, c.AfterEncoding = c.AfterEncoding, c.BeforeEncoding
	}
	return changes
}

// rewind records the intent. To reverse one that was cut is to count that as done, and then to do its opposite.
func (s *State) rewind(in event.Rewind) []event.Body {
	switch {
	case s.Running:
		return nil
	case s.Rewind == nil || s.Rewind.Redo == in.Redo:
		return []event.Body{in}
	}
	return []event.Body{event.Rewound{}, in}
}

func (s *State) beginRewind(b event.Rewind) error {
	possible := b.TurnCount() <= len(s.Turns)
	if b.Redo {
		possible = len(s.Undone) > 0
	}
	if s.Running || !possible {
		return errors.New("there is no turn to rewind")
	}
	s.Rewind = &b
	s.rewinding = true
	return nil
}

// afterRewind is a copy of the state, as it will be when the rewind that has begun is over.
func (s *State) afterRewind() *State {
	after := *s
	after.Turns = slices.Clone(s.Turns)
	after.Undone = slices.Clone(s.Undone)
	after.Seen = map[string]string{}
	_ = after.finishRewind() // one has begun
	return &after
}

// finishRewind moves turns out of the conversation, or back into it, now that their files are in place.
// It changes no turn, but puts a copy in its place, so that afterRewind can share them.
func (s *State) finishRewind() error {
	switch {
	case s.Rewind == nil:
		return errors.New("no rewind was begun")
	case s.Rewind.Redo:
		s.redo()
	default:
		s.undo(*s.Rewind)
	}
	s.Rewind = nil
	s.rewinding = false

	// The model has seen only what the turns that are left show it.
	clear(s.Seen)
	for _, t := range s.Turns {
		for _, step := range t.Steps {
			for _, c := range step.Calls {
				if c.Result != nil {
					maps.Copy(s.Seen, c.Result.Files)
				}
			}
		}
	}
	return nil
}

func (s *State) undo(intent event.Rewind) {
	first := len(s.Turns) - intent.TurnCount()
	s.Undone = append(s.Undone, Undone{Intent: intent, Turns: slices.Clone(s.Turns[first:])})
	if intent.Only != event.FilesOnly {
		s.Turns = s.Turns[:first]
		return
	}
	for i := first; i < len(s.Turns); i++ {
		reverted := *s.Turns[i]
		if intent.Some {
			reverted.putBack(intent.Changes)
		} else {
			reverted.Footprint = Footprint{}
			reverted.Reverted = true
		}
		s.Turns[i] = &reverted
	}
}

func (s *State) redo() {
	last := s.Undone[len(s.Undone)-1]
	s.Undone = s.Undone[:len(s.Undone)-1]
	switch {
	case last.Stranded:
	case last.Intent.Only != event.FilesOnly:
		s.Turns = append(s.Turns, last.Turns...)
	default:
		first := len(s.Turns) - len(last.Turns)
		for i, was := range last.Turns {
			restored := *s.Turns[first+i] // which may have been compacted since
			restored.Footprint = was.Footprint
			restored.Reverted = was.Reverted
			restored.PutBack = was.PutBack
			s.Turns[first+i] = &restored
		}
	}
}
