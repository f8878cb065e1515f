package machine

// Work is a kind of effect. A question needs none: its record is the asking.
type Work int

// The kinds of effect.
const (
	CallModel Work = iota + 1
	Prepare
	Run
)

// Effect is work that the state owes. It stays owed until its result is applied.
type Effect struct {
	Work  Work
	Call  *Call // nil for CallModel
	Agent int   // the sub-agent that it is for, or 0
}

// Next lists the effects now owed. Calls that only read go side by side. Any
// other waits for all before it, even to be prepared, so that it sees what they
// did, and holds up all after it.
func Next(s *State) []Effect {
	if !s.Running {
		return nil
	}
	open := s.Open()
	if len(open) == 0 {
		return []Effect{{Work: CallModel, Agent: s.Of}}
	}
	var owed []Effect
	for i, c := range open {
		if i > 0 && (!c.Parallel || !open[0].Parallel) {
			break
		}
		if c.Action == nil {
			return append(owed, Effect{Prepare, c, s.Of}) // one at a time, so that they are shown in order
		}
		if c.Started && c.Action.Agent != nil {
			owed = append(owed, Next(c.Agent)...)
		} else if c.Started {
			owed = append(owed, Effect{Run, c, s.Of})
		}
	}
	return owed
}
