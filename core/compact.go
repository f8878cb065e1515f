package core

import (
	"cmp"
	"context"
	"errors"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/prompt"
	"github.com/tenon/tenon/core/model"
)

// usualWindow is tried first, in tokens, for a model that does not say.
const usualWindow = 128_000

// compact carries out a shortening. It is one record, written once the summary is
// whole, so a kill leaves the conversation as it was before or as it is after.
func (c *consultation) compact(ctx context.Context, name string, m model.Model, way prompt.Shortening, window int, focus string) (machine.Input, error) {
	if way.Model = name; way.Pieces(window) == nil {
		return way.Compacted, nil
	}
	c.announce("Summarising the conversation to make room…")
	for room := window; ; room /= 2 {
		summary, usage, err := c.summarise(ctx, name, m, way.Pieces(room), room, focus)
		if faultOf(err).Fault != model.Overflow || room <= window/32 {
			record := way.With(summary, room)
			record.Usage = usage
			return record, err
		}
	}
}

// summarise carries a summary through the pieces in turn.
func (c *consultation) summarise(ctx context.Context, name string, m model.Model, pieces []string, window int, focus string) (summary string, spent event.Usage, _ error) {
	const stub = 200 // bytes; a summary that the output limit cut this short has lost nearly all
	for _, piece := range pieces {
		reply, next, err := c.stream(ctx, name, m, prompt.SummaryRequest(window, summary, piece, focus), false)
		if err != nil {
			return "", spent, err
		}
		if summary = strings.TrimSpace(next); summary == "" || reply.Cut && len(summary) < stub {
			return "", spent, errors.New("its summary is empty or cut short")
		}
		spent = spent.Plus(reply.Usage)
	}
	return summary, spent, nil
}

// compactNow is /compact.
func (s *Session) compactNow(focus string) error {
	g, err := s.ground()
	if err != nil {
		return err
	}
	var failed error
	c := s.consult(g, &s.state, func(in machine.Input) {
		if retry, ok := in.(event.Retry); ok && failed == nil {
			failed = s.feed(event.Notice{Text: retry.Text, Unfinished: true})
		}
	})
	way, ok := c.history.ShortenAll()
	if !ok {
		return s.notify("There is nothing to compact.")
	}
	ctx, cancel := s.abortable()
	defer cancel()
	record, err := c.along(ctx, "/compact", func(name string, m model.Model, info model.Info) (machine.Input, error) {
		return c.compact(ctx, name, m, way, cmp.Or(info.Window, usualWindow), s.host.clean(focus))
	})
	if err != nil {
		err = errors.New(s.host.clean("nothing was compacted: " + err.Error()))
	}
	if err := cmp.Or(failed, ctx.Err(), err); err != nil {
		return err
	}
	return s.feed(record)
}
