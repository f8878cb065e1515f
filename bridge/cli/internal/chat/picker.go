package chat

import (
	"fmt"
	"slices"
	"strings"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"
)

const pickerRows = 10

// choice is a row of a picker.
type choice struct {
	text   string // what is shown and searched
	note   string // stands beside it
	choose func() tea.Cmd
}

// picker is a list that typing narrows. While one is open it has the draft's place, and all the keys.
type picker struct {
	title   string
	all     []choice
	query   editor
	matches []choice
	at      int // in matches
}

// pick opens a picker, unless there is nothing to choose from. Then it says none.
func (m *model) pick(title, none string, choices []choice) {
	if len(choices) == 0 {
		m.hint = none
		return
	}
	m.picker = &picker{title: title, all: choices, matches: choices}
}

func (m *model) pressInPicker(key tea.KeyPressMsg) tea.Cmd {
	p := m.picker
	switch key.String() {
	case "esc", "alt+esc", "ctrl+c", "ctrl+d", "ctrl+g":
		m.picker = nil
	case "enter":
		if len(p.matches) > 0 {
			m.picker = nil
			return p.matches[p.at].choose()
		}
	case "up", "ctrl+p", "shift+tab":
		p.move(-1)
	case "down", "ctrl+n", "tab", "ctrl+r":
		p.move(1)
	case "pgup":
		p.move(-pickerRows)
	case "pgdown":
		p.move(pickerRows)
	default:
		before := p.query.text
		p.query.press(key)
		if p.query.text != before {
			p.narrow()
		}
	}
	return nil
}

func (p *picker) move(by int) { p.at = max(min(p.at+by, len(p.matches)-1), 0) }

func (p *picker) paste(text string) {
	p.query.insert(excerpt(text))
	p.narrow()
}

// narrow keeps the choices that have every word of the query, in any case.
func (p *picker) narrow() {
	words := strings.Fields(strings.ToLower(p.query.text))
	p.at = 0
	p.matches = slices.DeleteFunc(slices.Clone(p.all), func(c choice) bool {
		text := strings.ToLower(c.text + " " + c.note)
		return slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(text, word) })
	})
}

// pickerLines draws the query, and then the matches around the picked one and the keys, as far as there is room.
func (m *model) pickerLines(room int) (lines []string, y, x int) {
	p, s := m.picker, m.style
	lead := p.title + ": "
	x = cells(lead + p.query.before())
	over := max(x+1-s.Width, 0)
	lines = []string{"", ansi.TruncateLeft(s.Bold(lead)+plain(p.query.text), over, "")}

	limit := max(min(pickerRows, room-len(lines)-1), 1)
	top := max(p.at+1-limit, 0)
	for i, c := range p.matches[top:min(top+limit, len(p.matches))] {
		note := ""
		if c.note != "" {
			note = " · " + plainLine(c.note)
		}
		text := ansi.Truncate(excerpt(c.text), max(s.Width-2-cells(note), s.Width/2), "…")
		if top+i == p.at {
			lines = append(lines, s.Accent("› "+text)+s.Dim(note))
		} else {
			lines = append(lines, "  "+text+s.Dim(note))
		}
	}
	keys := fmt.Sprintf("%d of %d · Enter chooses, Esc closes", p.at+1, len(p.matches))
	if len(p.matches) == 0 {
		keys = "Nothing matches · Esc closes"
	}
	if m.question.open() {
		return append(lines, s.Warn("A question waits · Esc closes this")), 1, x - over
	}
	return append(lines, s.Dim(keys)), 1, x - over
}
