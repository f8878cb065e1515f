package stdio

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
)

// maxMessage is the size in bytes of the longest line that is read whole.
const maxMessage = 64 << 20

// The error codes of JSON-RPC.
const (
	ParseError     = -32700
	InvalidRequest = -32600
	MethodNotFound = -32601
	InvalidParams  = -32602
	InternalError  = -32603
)

// Error is a JSON-RPC error.
type Error struct {
	Code    int             `json:"code"`
	Message string          `json:"message"`
	Data    json.RawMessage `json:"data,omitempty"`
}

func (e *Error) Error() string { return e.Message }

// Errorf makes an Error.
func Errorf(code int, format string, args ...any) *Error {
	return &Error{Code: code, Message: fmt.Sprintf(format, args...)}
}

// frame is a line, or the start of one that is too long.
type frame struct {
	line    []byte
	tooLong bool
}

func readFrame(in *bufio.Reader) (f frame, ok bool) {
	for {
		piece, err := in.ReadSlice('\n')
		if !f.tooLong {
			f.line = append(f.line, piece...)
			f.tooLong = len(f.line) > maxMessage
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return f, len(f.line) > 0
		}
	}
}

type message struct {
	JSONRPC string          `json:"jsonrpc"`
	ID      json.RawMessage `json:"id"`
	Method  string          `json:"method"`
	Params  json.RawMessage `json:"params"`
	Result  json.RawMessage `json:"result"`
	Error   *Error          `json:"error"`

	response bool
}

// parse returns as much of a message as it can, and why the message is refused if it is.
func parse(line []byte, tooLong bool) (m message, refusal *Error) {
	if tooLong {
		return envelope(line), Errorf(InvalidRequest, "the message is over the limit of %d MiB; send less at once", maxMessage>>20)
	}
	err := json.Unmarshal(line, &m)
	if _, syntax := errors.AsType[*json.SyntaxError](err); syntax {
		return message{}, Errorf(ParseError, "the line is not JSON (%v); send one JSON-RPC message a line", err)
	}
	m.response = m.Method == "" && (m.Result != nil || m.Error != nil)
	switch {
	case line[0] == '[':
		return message{}, Errorf(InvalidRequest, "batches are not part of this protocol; send one message a line")
	case m.ID != nil && !bytes.ContainsAny(m.ID[:1], `"-0123456789n`):
		return message{}, Errorf(InvalidRequest, "an id must be a string or a number")
	case err != nil || m.JSONRPC != "2.0" || m.Method == "" && !m.response:
		return m, Errorf(InvalidRequest, `this is no JSON-RPC message; it needs "jsonrpc": "2.0" and a method or a result`)
	}
	return m, nil
}

// envelope finds the id in the start of a line that was cut, so that its sender is not left waiting.
func envelope(start []byte) (m message) {
	dec := json.NewDecoder(bytes.NewReader(start[:min(len(start), 4096)]))
	for _, err := dec.Token(); err == nil && dec.More(); {
		var key json.Token
		var value json.RawMessage
		if key, err = dec.Token(); key == "result" || key == "error" {
			m.response = true
		}
		if err = errors.Join(err, dec.Decode(&value)); err == nil && key == "id" {
			m.ID = value
		}
	}
	return m
}
