package serve

import (
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/tenon/tenon/bridge/internal/sessions"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
)

const maxKey = 255 // bytes in an idempotency key or a delivery's ID

// The stop reasons that the API adds to the journal's.
const (
	asked  event.Reason = "question" // the turn waits for an answer
	queued event.Reason = "queued"   // the prompt has not started, and will not before somebody acts
)

func (s *server) prompt(w http.ResponseWriter, r *http.Request, session *core.Session) error {
	body := struct {
		Text   string `json:"text"`
		Wait   bool   `json:"wait"`
		IfBusy string `json:"if_busy"`
	}{Wait: true, IfBusy: "refuse"}
	if err := decode(r, &body); err != nil {
		return err
	}
	keys := r.Header.Values("Idempotency-Key")
	key := strings.Trim(strings.Join(keys, ""), `"`)
	if len(keys) > 1 || len(keys) == 1 && (key == "" || len(key) > maxKey) {
		return invalid("send one Idempotency-Key of 1 to %d bytes, or none", maxKey)
	}
	m := message(key, core.Part{Text: body.Text})
	switch body.IfBusy {
	case "refuse":
	case "steer":
		m.IfBusy = core.Steer
	case "queue":
		m.IfBusy = core.Queue
	default:
		return invalid(`"if_busy" is %.80q; use refuse, steer or queue`, body.IfBusy)
	}
	return respond(w, r, session, session.Send(m), body.Wait)
}

// message is one from a client that may send it twice, and that must not cancel another's turn.
func message(key string, parts ...core.Part) core.Message {
	return core.Message{Parts: parts, IfBusy: core.Refuse, Key: key, Sync: true}
}

func (s *server) answer(w http.ResponseWriter, r *http.Request, session *core.Session) error {
	body := struct {
		Question int          `json:"question"`
		Choice   event.Choice `json:"choice"`
		Text     string       `json:"text"`
		Wait     bool         `json:"wait"`
	}{Wait: true}
	if err := decode(r, &body); err != nil {
		return err
	}
	choices := []event.Choice{event.Approve, event.Always, event.Auto, event.Reject}
	if body.Question < 1 || !slices.Contains(choices, body.Choice) {
		return invalid(`an answer needs "question", the question's id, and "choice": approve, always, auto or reject`)
	}
	job := session.Send(core.Answer{Question: body.Question, Choice: body.Choice, Text: body.Text, Resume: true})
	err := respond(w, r, session, job, body.Wait)
	if errors.Is(err, core.ErrChanged) || errors.Is(err, core.ErrNoQuestion) {
		p := problemOf(err)
		p.Questions = questionsOf(session.LastTurn().Questions())
		return p
	}
	return err
}

func (s *server) cancel(w http.ResponseWriter, _ *http.Request, session *core.Session) error {
	// The refresh fails if the session has been deleted.
	for _, in := range []core.Input{core.Cancel{}, core.Refresh{}} {
		if _, err := session.Send(in).Wait(); err != nil {
			return err
		}
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}

// accepted is an input that is on disk.
type accepted struct {
	Session  string `json:"session"`
	Seq      int    `json:"seq"`
	Replayed bool   `json:"replayed"`
}

// outcome is what followed from an input.
type outcome struct {
	accepted
	StopReason event.Reason `json:"stop_reason"`
	Text       string       `json:"text"`
	Error      string       `json:"error,omitempty"`
	Usage      event.Usage  `json:"usage"`
	Questions  []question   `json:"questions"`
}

// respond tells the client that its input is on disk or, if it waits, what came of that.
func respond(w http.ResponseWriter, r *http.Request, session *core.Session, job *core.Job, wait bool) error {
	receipt, err := job.Accepted()
	if err != nil {
		return err
	}
	taken := accepted{session.ID(), receipt.Seq, receipt.Repeat}
	if !wait {
		return reply(w, http.StatusAccepted, taken)
	}
	if receipt.Joined && session.OutcomeOf(receipt.Seq).Command {
		<-job.Done() // it is soon done, and the turn's questions are not its own
	}
	sessions.AwaitEndOrQuestion(r.Context(), session, job)
	if r.Context().Err() != nil {
		return nil //nolint:nilerr // the client has left, and the turn goes on
	}
	if !sessions.Running(job) {
		if _, err := job.Wait(); err != nil {
			return err
		}
	}
	o := session.OutcomeOf(receipt.Seq)
	switch {
	case o.Queued:
		o.Reason = queued
	case len(o.Questions) > 0:
		o.Reason = asked
	case o.Command && o.Reason == event.Cancelled: // the API has one word for a command that was cut short
		o.Reason = event.Interrupted
	}
	return reply(w, http.StatusOK, outcome{taken, o.Reason, o.Text, o.Error, o.Usage, questionsOf(o.Questions)})
}
