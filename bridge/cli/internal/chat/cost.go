package chat

import (
	"context"
	"fmt"
	"strings"

	tea "charm.land/bubbletea/v2"

	llm "github.com/tenon/tenon/core/model"
)

const (
	hugeDraft     = 16 << 10 // bytes
	bytesPerToken = 3        // as the loop guesses when it makes room
)

// described is what is known of the model of a name.
type described struct {
	name string
	llm.Info
}

// size is the bytes of the message that the draft stands for.
func (e *editor) size() int {
	size := len(e.text)
	for _, p := range e.pastes {
		size += strings.Count(e.text, p.label) * (len(p.text) - len(p.label))
	}
	return size
}

// describe looks up the model's window and price once a draft needs them, since that may ask its server.
func (m *model) describe() tea.Cmd {
	name := m.transcript.Settings.Model
	if m.described.name == name || m.draft.size() < hugeDraft {
		return nil
	}
	m.described = described{name: name}
	return func() tea.Msg {
		ctx, cancel := context.WithTimeout(context.Background(), listTimeout)
		defer cancel()
		return described{name, m.Describe(ctx, name)}
	}
}

// cost says what sending a huge draft will take, and is empty for any other.
func (m *model) cost() string {
	size := m.draft.size()
	if size < hugeDraft {
		return ""
	}
	n, info := size/bytesPerToken, m.described
	text := fmt.Sprintf("This is about %s tokens", tokens(n))
	if info.Window > 0 {
		text += fmt.Sprintf(", %d%% of the context", n*100/info.Window)
	}
	if price := info.Price; price != nil && price.Input > 0 {
		text += fmt.Sprintf(", and %s to send once", dollars(float64(n)*price.For(n).Input/1e6))
	}
	return text + "."
}

func dollars(cost float64) string {
	if cost < 0.005 {
		return "<$0.01"
	}
	return fmt.Sprintf("$%.2f", cost)
}
