package cli

import (
	"github.com/tenon/tenon/bridge/cli/internal/chat"
	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
)

// With those of screen, these methods make a lineChat a transcript.View.

func (c *lineChat) Message(m transcript.Message) {
	if !c.own {
		c.line("\n> " + display.Words(m.Parts, c.transcript.Workspace))
	}
}

func (c *lineChat) Text(piece event.Text) {
	if !piece.Thought {
		c.write(piece.Text)
	}
}

func (c *lineChat) Replied(transcript.Reply) { c.endLine() }

func (c *lineChat) Changed(aspect transcript.Aspect) {
	if aspect == transcript.Background && c.transcript.BackgroundChanged().Background.Ended {
		c.line(chat.BackgroundEnd(*c.transcript.BackgroundChanged().Background))
	}
}

func (c *lineChat) Ended(end transcript.End) {
	c.printChanged(end)
	if why := display.ErrorOf(end); why != "" {
		c.line("Error: " + why)
	} else if words := display.Stopped(end.End, c.transcript.Last()); words != "" && !end.Command {
		c.line(words)
	}
}
