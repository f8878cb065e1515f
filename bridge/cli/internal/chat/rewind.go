package chat

import (
	"fmt"
	"slices"

	tea "charm.land/bubbletea/v2"

	"github.com/tenon/tenon/bridge/internal/display"
)

// escape stops the turn. With no turn, a second in a row offers the earlier turns.
func (m *model) escape(again bool) {
	switch {
	case m.busy():
		m.stop()
	case again:
		m.pickTurn()
	case len(m.transcript.Turns) > 0:
		m.armed = "esc"
		m.hint = "Esc again goes back to a prompt"
	}
}

func (m *model) pickTurn() {
	var choices []choice
	for _, turn := range slices.Backward(m.transcript.Turns) {
		choices = append(choices, choice{
			text: display.Words(turn.Parts, m.transcript.Workspace),
			note: fmt.Sprint("turn ", turn.Number),
			choose: func() tea.Cmd {
				m.pickHalf(turn.Number)
				return nil
			},
		})
	}
	m.pick("Go back to before", "There is no turn yet", choices)
}

// pickHalf is also what keeps one stray Enter from changing files.
func (m *model) pickHalf(number int) {
	turns := len(m.transcript.Turns)
	rewind := func(half string) func() tea.Cmd {
		return func() tea.Cmd {
			if m.busy() || len(m.transcript.Turns) != turns {
				m.hint = "Another window has moved the session on; nothing was changed"
				return nil
			}
			return m.send(fmt.Sprint("/rewind ", number, half))
		}
	}
	m.pick(fmt.Sprintf("From turn %d on, take back", number), "", []choice{
		{text: "The conversation and the files", choose: rewind("")},
		{text: "Only the conversation", choose: rewind(" chat")},
		{text: "Only the files", choose: rewind(" files")},
	})
}

// redraft puts the first prompt that a /rewind took back into the draft, so that it can be changed and sent again.
func (m *model) redraft(sent outgoing) {
	if left := len(m.transcript.Turns); left < len(sent.turns) {
		m.replaceDraft(display.Words(sent.turns[left].Parts, m.transcript.Workspace))
	}
}
