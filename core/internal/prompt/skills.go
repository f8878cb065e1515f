package prompt

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
)

// maxSkills is how many bytes of skills outlast a compaction, however large the window is.
const maxSkills = 128 << 10

// skillRoom is in bytes: a third of the window.
func skillRoom(window int) int { return window * bytesPerToken / 3 }

// skillText is what a skill told the model: the result of a call, or a later stage of a pipeline.
type skillText struct {
	name string
	call int // 0 for a stage
	at   event.Position
	text string
}

// skillsInUse lists what skills had said by the time of a compaction. A pipeline ends with its turn, and so does a
// skill that was only matched to the words of a prompt.
func skillsInUse(s *machine.State, past event.Compacted) (texts []skillText) {
	for i, t := range s.Turns {
		current := i == past.At.Turn
		var stages []string
		for j, step := range t.Steps {
			at := event.Position{Turn: i, Step: j}
			if !at.Before(past.At) {
				return texts
			}
			for _, c := range step.Calls {
				if c.LoadsSkill() && (current || c.Origin != event.FromMatch && len(c.Action.Stages) == 0) {
					texts = append(texts, skillText{name: c.Action.Name, call: c.ID, at: at, text: c.Result.Text})
					stages = append(stages, c.Action.Stages...)
				}
			}
			if slices.Contains(stages, step.Nudge) {
				texts = append(texts, skillText{at: at, text: step.Nudge})
			}
		}
	}
	return texts
}

// keepSkills picks the skills that stay whole: the latest text of each, the latest skill first, as far as there is
// room. It also words those that a summary has passed, to follow it.
func keepSkills(s *machine.State, past event.Compacted) (calls []int, carried string) {
	room := past.Skills
	var names, noRoom []string
	for _, skill := range slices.Backward(skillsInUse(s, past)) {
		if slices.Contains(names, skill.name) { // of the stages, which have no name, only the latest is in use
			continue
		}
		names = append(names, skill.name)
		summarised := skill.at.Before(past.From)
		if len(skill.text) > room {
			if summarised && skill.name != "" {
				noRoom = append(noRoom, skill.name)
			}
			continue
		}
		room -= len(skill.text)
		calls = append(calls, skill.call)
		if summarised {
			carried = "\n\n" + defused(skill.text) + carried
		}
	}
	if carried != "" {
		carried = "\n\n[These skills were loaded earlier. Go on following them where they apply.]" + carried
	}
	if noRoom != nil {
		carried += "\n\n[These skills were loaded earlier, and removed to make room: " + strings.Join(noRoom, ", ") + ".]"
	}
	return calls, carried
}
