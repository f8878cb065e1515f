package chat

import (
	"bufio"
	"io"
	"sync/atomic"

	tea "charm.land/bubbletea/v2"
)

// Log passes on log lines that are meant for the terminal. While a chat holds
// that, they go to its scrollback, where they tear nothing.
type Log struct{ chat atomic.Pointer[tea.Program] }

type logged string

// Copy passes on lines until from ends.
func (l *Log) Copy(terminal io.Writer, from io.Reader) {
	for lines := bufio.NewReader(from); ; {
		line, err := lines.ReadString('\n')
		if err != nil {
			return
		} else if p := l.chat.Load(); p != nil {
			p.Send(logged(line))
		} else {
			_, _ = io.WriteString(terminal, line) // there is nowhere else to say it
		}
	}
}

func (l *Log) divert(p *tea.Program) (undo func()) {
	l.chat.Store(p)
	return func() { l.chat.Store(nil) }
}
