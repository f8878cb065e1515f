package serve

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"net/http"
	"slices"
	"strconv"
	"time"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
)

const (
	maxStreams = 1024
	heartbeat  = 15 * time.Second
)

// events sends a session's records from a point on. A reader has nothing of its own but
// that point, so a slow one costs no memory and holds up nobody.
func (s *server) events(w http.ResponseWriter, r *http.Request, session *core.Session) error {
	after, err := strconv.Atoi(cmp.Or(r.Header.Get("Last-Event-ID"), r.URL.Query().Get("after"), "0"))
	if err != nil || after < 0 {
		return invalid("Last-Event-ID, or after, must be the id of an event of this session")
	}
	follow, err := strconv.ParseBool(cmp.Or(r.URL.Query().Get("follow"), "true"))
	if err != nil {
		return invalid("follow must be true or false")
	}
	select {
	case s.streams <- struct{}{}:
		defer func() { <-s.streams }()
	default:
		return refuse(http.StatusTooManyRequests, "too_many",
			"%d event streams are open, which is the limit; close one", maxStreams)
	}
	// Of a journal that is damaged further on, the records so far can still be read.
	_, err = session.Send(core.Refresh{}).Wait()
	if errors.Is(err, core.ErrUnknownSession) || errors.Is(err, core.ErrClosed) {
		return err
	}
	if last := session.Seq(); after > last {
		return refuse(http.StatusConflict, "ahead",
			"session %s has %d events, so %d is none of its own; read it again from the start", session.ID(), last, after)
	}
	w.Header().Set("X-Accel-Buffering", "no") // or nginx holds the stream back
	w.Header().Set("Content-Type", "text/event-stream")
	if !write(w, nil) {
		return nil
	}
	if !follow {
		writeRecords(w, session.Between(after, session.Seq()))
		return nil
	}
	stream(r.Context(), w, session, after)
	return nil
}

// stream writes records as they come, and a comment at each heartbeat, until the client leaves or the session closes.
func stream(ctx context.Context, w http.ResponseWriter, session *core.Session, after int) {
	untilHeartbeat := func() (goOn bool) {
		beat, stop := context.WithTimeout(ctx, heartbeat)
		defer stop()
		for records := range session.Subscribe(beat, after) {
			after = records[len(records)-1].Seq
			if !writeRecords(w, slices.Values(records)) {
				return false
			}
		}
		return errors.Is(beat.Err(), context.DeadlineExceeded)
	}
	for untilHeartbeat() {
		if !write(w, []byte(":\n\n")) {
			return
		}
	}
}

// writeRecords reports whether the reader is still there.
func writeRecords(w http.ResponseWriter, records iter.Seq[event.Record]) bool {
	var buf bytes.Buffer
	for r := range records {
		if notice, ok := r.Body.(event.Notice); ok && notice.Gap {
			// An id past the gap would make the client skip those events for good. A broken stream makes it ask again.
			fmt.Fprintf(&buf, ": %q\n\n", notice.Text)
			write(w, buf.Bytes())
			panic(http.ErrAbortHandler)
		}
		fmt.Fprintf(&buf, "id: %d\nevent: %s\ndata: ", r.Seq, r.Body.Type())
		if program.WriteJSON(&buf, display.LineOf(r)) != nil {
			return false
		}
		buf.WriteByte('\n')
		if buf.Len() >= batch {
			if !write(w, buf.Bytes()) {
				return false
			}
			buf.Reset()
		}
	}
	return buf.Len() == 0 || write(w, buf.Bytes())
}
