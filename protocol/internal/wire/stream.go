package wire

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"
	"iter"
	"time"

	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/internal/awake"
)

const (
	// FirstTokenTimeout is the least limit on silence before the first token. A local model may have to load and read
	// a long prompt.
	FirstTokenTimeout = 10 * time.Minute
	// IdleTimeout is the default limit on silence after it. Some servers hold back a whole call.
	IdleTimeout = 5 * time.Minute
	// KeepAliveTimeout is the least time for which keep-alives alone hold a request open.
	KeepAliveTimeout = time.Hour
	// MaxEvent is the limit in bytes on one event, and on what a client gathers of one reply.
	MaxEvent = 64 << 20
)

// Reader reads one API's stream. It calls emit whenever the reply grows: with text or thought,
// or with an empty chunk for a piece of a call. It does not call it for a keep-alive.
// It returns the reply only if the server said that it is whole; nil and no error
// mean that the stream ended first.
type Reader func(body io.Reader, emit func(model.Chunk)) (*model.Reply, error)

var (
	errSilent  = errors.New("the server went silent")
	errStalled = errors.New("the server sent nothing but keep-alives")
)

// watched is a body whose reads are timed. Any byte ends a silence, and the time between reads is not the server's.
type watched struct {
	body    io.Reader
	silence *awake.Timer
	limit   time.Duration
}

func (w *watched) Read(p []byte) (int, error) {
	w.silence.Reset(w.limit)
	defer w.silence.Stop()
	return w.body.Read(p)
}

// Stream posts body as JSON, and yields what read finds in the answer, as model.Model asks.
func (s Server) Stream(ctx context.Context, path string, body any, read Reader) iter.Seq2[model.Chunk, error] {
	return func(yield func(model.Chunk, error) bool) {
		request, cancel := context.WithCancelCause(ctx)
		defer cancel(nil)
		idleLimit := cmp.Or(s.IdleTimeout, IdleTimeout)
		firstLimit := max(idleLimit, FirstTokenTimeout)
		stallLimit := max(idleLimit, KeepAliveTimeout)
		silence := awake.AfterFunc(firstLimit, func() { cancel(errSilent) })
		defer silence.Stop()
		stream, err := s.do(request, path, withFields(body, s.Body))
		if err != nil {
			yield(model.Chunk{}, cmp.Or(ctx.Err(), err))
			return
		}
		defer stream.Close()
		source := &watched{stream, silence, firstLimit}
		stall := awake.AfterFunc(stallLimit, func() { cancel(errStalled) })
		defer stall.Stop()
		var start head
		var began, callerStopped bool
		emit := func(piece model.Chunk) {
			stall.Stop() // the time that the caller takes is not the server's
			defer stall.Reset(stallLimit)
			began = true
			source.limit = idleLimit
			if callerStopped || piece == (model.Chunk{}) {
				return
			}
			if !yield(piece, nil) {
				callerStopped = true
				cancel(nil)
			}
		}
		reply, err := read(io.TeeReader(source, &start), emit)
		switch {
		case callerStopped:
		case err == nil && reply != nil:
			yield(model.Chunk{Reply: reply}, nil)
		case ctx.Err() != nil:
			yield(model.Chunk{}, ctx.Err())
		case errors.Is(context.Cause(request), errStalled): // another try would take as long, and cost as much
			yield(model.Chunk{}, Fail(model.Refused, "%w for %s", errStalled, stallLimit))
		case request.Err() != nil:
			yield(model.Chunk{}, Fail(model.Transient, "%w for %s", errSilent, source.limit))
		case err != nil:
			yield(model.Chunk{}, err)
		case began:
			yield(model.Chunk{}, Fail(model.Transient, "the stream ended before the reply did"))
		default:
			yield(model.Chunk{}, noReply(start))
		}
	}
}

// head keeps the start of a body, which says what is wrong if it holds no reply.
type head []byte

func (h *head) Write(p []byte) (int, error) {
	*h = append(*h, p[:min(len(p), maxErrorBody-len(*h))]...)
	return len(p), nil
}

// noReply is the error for a body that held no reply, given how it starts.
func noReply(start []byte) error {
	start = bytes.TrimSpace(start)
	if report, ok := bytes.CutPrefix(start, []byte("error:")); ok || isError(start) { // a field of llama.cpp's own
		report, _, _ = bytes.Cut(report, []byte("\n\n"))
		return Failure(report)
	}
	fault := model.Transient
	if bytes.HasPrefix(start, []byte("<")) {
		fault = model.Refused // a web page
	}
	return Fail(fault, "the server sent no reply: %.300s", Explain(start))
}
