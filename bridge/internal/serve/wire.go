package serve

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"
	"unicode/utf8"

	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/bridge/internal/sessions"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/internal/bom"
)

const (
	batch        = 32 << 10         // bytes in one write
	writeTimeout = 30 * time.Second // for a reader to take those, before it is dropped
)

// problem is an error as a client is told it.
type problem struct {
	status    int
	Code      string     `json:"code"`
	Message   string     `json:"error"`
	Questions []question `json:"questions,omitempty"`
}

func (p *problem) Error() string { return p.Message }

func refuse(status int, code, format string, args ...any) *problem {
	return &problem{status: status, Code: code, Message: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error {
	return refuse(http.StatusBadRequest, "invalid", format, args...)
}

// noSession is the same for one that does not exist and one that is outside the root.
func noSession(id string) error {
	return refuse(http.StatusNotFound, "not_found",
		"there is no session %.80q under this server's root; GET /v1/sessions lists them", id)
}

func problemOf(err error) *problem {
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	if errors.Is(err, sessions.ErrStopping) {
		return refuse(http.StatusServiceUnavailable, "stopping", "the server is stopping; send this again when it is back")
	}
	if errors.Is(err, sessions.ErrTooManyTurns) {
		return refuse(http.StatusTooManyRequests, "too_many", "%v; try again when one has ended, or raise --max-turns", err)
	}
	for _, known := range []struct {
		err    error
		status int
		code   string
	}{
		{core.ErrInvalid, http.StatusBadRequest, "invalid"},
		{settings.ErrOutside, http.StatusForbidden, "outside_root"},
		{core.ErrUnknownSession, http.StatusNotFound, "not_found"},
		{core.ErrBusy, http.StatusConflict, "busy"},
		{core.ErrNoQuestion, http.StatusConflict, "no_question"},
		{core.ErrChanged, http.StatusConflict, "question_changed"},
		{core.ErrKeyReused, http.StatusUnprocessableEntity, "key_reused"},
	} {
		if errors.Is(err, known.err) {
			return refuse(known.status, known.code, "%v", err)
		}
	}
	return refuse(http.StatusInternalServerError, "failed", "%v", err)
}

func (s *server) fail(w http.ResponseWriter, r *http.Request, err error) {
	p := *problemOf(err)
	p.Message = s.app.Settings.Secrets.Mask(p.Message)
	log := s.app.Log.Info
	switch p.status {
	case http.StatusInternalServerError:
		log = s.app.Log.Warn
	case http.StatusTooManyRequests, http.StatusServiceUnavailable:
		w.Header().Set("Retry-After", "1")
	}
	log("refused", "method", r.Method, "route", r.Pattern, "from", r.RemoteAddr, "status", p.status, "error", p.Message)
	_ = reply(w, p.status, p) // it is only text
}

// decode takes an empty body for an empty object, and refuses a field that it does not know.
func decode(r *http.Request, into any) error {
	body, _ := io.ReadAll(r.Body) // it is in memory
	body = bytes.TrimSpace(bom.Trim(body))
	if len(body) == 0 {
		return nil
	}
	if !utf8.Valid(body) {
		return invalid("the body is not UTF-8; convert it")
	}
	in := json.NewDecoder(bytes.NewReader(body))
	in.DisallowUnknownFields()
	err := in.Decode(into)
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok {
		err = fmt.Errorf("it has a JSON %s where that does not belong (%q)", wrong.Value, wrong.Field)
	} else if err == nil && in.InputOffset() < int64(len(body)) {
		err = errors.New("more follows its end")
	}
	if err != nil {
		return invalid("the body cannot be used: %.200v; send one JSON object, as GET /openapi.json describes it", err)
	}
	return nil
}

func reply(w http.ResponseWriter, status int, body any) error {
	var data bytes.Buffer
	if err := program.WriteJSON(&data, body); err != nil {
		return err
	}
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	write(w, data.Bytes())
	return nil
}

func send(w http.ResponseWriter, contentType string, data []byte) error {
	w.Header().Set("Content-Type", contentType)
	write(w, data)
	return nil
}

// write reports whether the reader is still there. There is nobody to tell if it is not.
func write(w http.ResponseWriter, data []byte) bool {
	control := http.NewResponseController(w)
	for { // at least once, so that the headers too have a deadline
		_ = control.SetWriteDeadline(time.Now().Add(writeTimeout))
		n, err := w.Write(data[:min(len(data), batch)])
		if err != nil {
			return false
		}
		data = data[n:]
		if len(data) == 0 {
			break
		}
	}
	return control.Flush() == nil && control.SetWriteDeadline(time.Time{}) == nil
}

// question is a Judged record that waits for an answer.
type question struct {
	ID int `json:"id"` // its Seq
	event.Judged
}

func questionsOf(waiting []*transcript.Call) []question {
	questions := []question{}
	for _, c := range waiting {
		questions = append(questions, question{c.Seq, c.Judged})
	}
	return questions
}
