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
	if !way.NeedsSummary() {
		return way.Compacted, nil
	}
	c.tell(event.Retry{Text: "Summarising the conversation to make room…"})
	for room := window; ; room /= 2 {
		reply, summary, err := c.stream(ctx, name, m, way.Request(room, focus), false)
		if faultOf(err).Fault == model.Overflow && room > window/32 {
			continue
		} else if err != nil {
			return nil, err
		} else if strings.TrimSpace(summary) == "" {
			return nil, errors.New("it wrote an empty summary")
		}
		record := way.With(summary, room)
		record.Usage = reply.Usage
		return record, nil
	}
}

// compactNow is /compact.
func (s *Session) compactNow(focus string) error {
	g, err := s.ground()
	if err != nil {
		return err
	}
	var failed error
	c := s.consult(g, func(in machine.Input) {
		if retry, ok := in.(event.Retry); ok && failed == nil {
			failed = s.feed(event.Notice(retry))
		}
	})
	way, ok := c.history.ShortenAll()
	if !ok {
		return s.notify("There is nothing to compact.")
	}
	ctx, cancel := s.abortable()
	defer cancel()
	record, err := c.along(ctx, func(name string, m model.Model, info model.Info) (machine.Input, error) {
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
