package skills

import (
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/text"
)

const maxCatalogue = 16 << 10 // bytes

// offer is what the set adds to a prompt.
func (s *Set) offer(prompt string) core.Offer {
	offer := s.baseOffer
	prompt = strings.TrimSpace(prompt)
	if rest, ok := strings.CutPrefix(prompt, "/"); ok {
		endsName := func(r rune) bool { return unicode.IsSpace(r) || r == '[' } // a mention may follow at once
		name := rest[:strings.IndexFunc(rest+" ", endsName)]
		if k := s.slashed[name]; k != nil {
			typed := strings.TrimSpace(rest[len(name):])
			_, inline := k.fill(typed, s.workspace)
			offer.Calls = append(activation{Name: k.Name, Arguments: typed}.call(event.FromCommand), inline...)
			return offer
		}
	}
	if m := s.match(prompt); m.skill != nil {
		s.log.Debug("the skill that best matches the message",
			"skill", m.skill.Name, "score", m.score, "reason", m.reason, "activated", m.enough)
		if m.enough {
			why := fmt.Sprintf("Score %.2f: %s", m.score, m.reason)
			offer.Calls = activation{Name: m.skill.Name, Why: why}.call(event.FromMatch)
		}
	}
	return offer
}

// offered are the skills that the model knows of.
func (s *Set) offered() []*Skill {
	return slices.DeleteFunc(slices.Clone(s.Skills), func(k *Skill) bool { return !k.byModel })
}

// catalogue keeps to its room by cutting the longest descriptions, and then by leaving out the last skills.
func (s *Set) catalogue() string {
	const least = 40 // bytes of a description
	all := s.offered()
	if len(all) == 0 {
		return ""
	}
	room := maxCatalogue - 200 // for descriptions; the rest is for the first line and the last
	more := ""
	var sizes []int
	for i, k := range all {
		line := len("\n- : …") + len(k.Name)
		if room-line < least*(i+1) {
			more = fmt.Sprintf("\n%d more are not listed.", len(all)-i)
			all = all[:i]
			break
		}
		room -= line
		sizes = append(sizes, len(k.Description))
	}
	var out strings.Builder
	out.WriteString("When a task fits one of these skills, first call the tool skill with its name, " +
		"and follow the instructions that it returns.")
	most := fairShare(sizes, room)
	for _, k := range all {
		about := k.Description
		if len(about) > most {
			about = text.Head(about, most) + "…"
		}
		out.WriteString("\n- " + k.Name + ": " + about)
	}
	return out.String() + more
}
