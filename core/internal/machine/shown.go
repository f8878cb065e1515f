package machine

import "github.com/tenon/tenon/core/event"

// Shown lists the lines of a file that the model has seen, in the version that Seen names.
func (s *State) Shown(path string) (lines event.Lines) {
	past := s.Compaction()
	version := ""
	for i, t := range s.Turns {
		for j, step := range t.Steps {
			for _, c := range step.Calls {
				if c.Result == nil {
					continue
				}
				hash, touched := c.Result.Files[path]
				if !touched {
					continue
				}
				if hash != version {
					version = hash
					lines = nil
				}
				// The model wrote the calls of the last step before it saw the result of any of them.
				unsent := t == s.Last() && j == len(t.Steps)-1 && c.Action != nil && len(c.Action.Changes) == 0
				clipped := event.Position{Turn: i, Step: j}.Before(past.Clipped) && c.ResultSize() > past.Clip
				if !unsent && !clipped {
					lines = lines.With(c.Result.Shown[path]...)
				}
			}
		}
	}
	if version != s.Seen[path] { // a command of the model's has changed the file since
		return nil
	}
	return lines
}
