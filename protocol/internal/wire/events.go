package wire

import (
	"bufio"
	"bytes"
	"errors"
	"io"
	"iter"
	"strings"

	"github.com/tmaxmax/go-sse"

	"github.com/tenon/tenon/core/model"
)

// Events yields the data of each server-sent event that has any. It ends with an
// error if the stream breaks or an event reports a failure.
func Events(body io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		// Some servers leave out the blank line after their last event.
		ended := io.MultiReader(body, strings.NewReader("\n\n"))
		for e, err := range sse.Read(ended, &sse.ReadConfig{MaxEventSize: MaxEvent}) {
			if err != nil {
				yield(nil, brokenError(err))
				return
			}
			data := bytes.TrimSpace([]byte(e.Data))
			if e.Type == "error" || isError(data) {
				yield(nil, Failure(data))
				return
			}
			if len(data) > 0 && !yield(data, nil) {
				return
			}
		}
	}
}

// Lines is Events for a stream with one JSON value a line.
func Lines(body io.Reader) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		lines := bufio.NewScanner(body)
		lines.Buffer(nil, MaxEvent)
		for lines.Scan() {
			data := bytes.TrimSpace(lines.Bytes())
			if isError(data) {
				yield(nil, Failure(data))
				return
			}
			if len(data) > 0 && !yield(data, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, brokenError(err))
		}
	}
}

// ErrBroken is in the error for a stream that could not be read on. It does not
// matter after the server has said that the reply is whole.
var ErrBroken = errors.New("the stream broke")

func brokenError(err error) error { return Fail(model.Transient, "%w: %w", ErrBroken, err) }

// Malformed is the error for an event that cannot be decoded, as when a stream ends inside it.
func Malformed(data []byte) error {
	if bytes.HasPrefix(data, []byte("<")) {
		return noReply(data)
	}
	return Fail(model.Transient, "the server sent an event that cannot be read: %.200q", data)
}

// TooLarge is the error for a reply of which more than MaxEvent has been gathered.
func TooLarge() error {
	return Fail(model.Refused, "the reply is over the limit of %d MiB", MaxEvent>>20)
}
