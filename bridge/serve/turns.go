package serve

import (
	"context"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
)

const maxKey = 255 // bytes in an idempotency key or a delivery's ID

// asked is the stop reason of a turn that waits for an answer.
const asked event.Reason = "question"

func (s *server) prompt(w http.ResponseWriter, r *http.Request, e *entry) error {
	body := struct {
		Text string `json:"text"`
		Wait bool   `json:"wait"`
	}{Wait: true}
	if err := decode(r, &body); err != nil {
		return err
	}
	keys := r.Header.Values("Idempotency-Key")
	key := strings.Trim(strings.Join(keys, ""), `"`)
	if len(keys) > 1 || len(keys) == 1 && (key == "" || len(key) > maxKey) {
		return invalid("send one Idempotency-Key of 1 to %d bytes, or none", maxKey)
	}
	taken, err := e.session.Submit(key, core.Part{Text: body.Text})
	if err != nil {
		return err
	}
	return respond(w, r, e, taken, body.Wait)
}

func (s *server) answer(w http.ResponseWriter, r *http.Request, e *entry) error {
	body := struct {
		Question int          `json:"question"`
		Choice   event.Choice `json:"choice"`
		Text     string       `json:"text"`
		Wait     bool         `json:"wait"`
	}{Wait: true}
	if err := decode(r, &body); err != nil {
		return err
	} else if body.Question < 1 || !slices.Contains([]event.Choice{event.Approve, event.Always, event.Reject}, body.Choice) {
		return invalid(`an answer needs "question", the question's id, and "choice": approve, always or reject`)
	}
	taken, err := e.session.Reply(body.Question, body.Choice, body.Text)
	if errors.Is(err, core.ErrChanged) || errors.Is(err, core.ErrNoQuestion) {
		p := problemOf(err)
		p.Questions = questionsIn(e.session.Records())
		return p
	} else if err != nil {
		return err
	}
	return respond(w, r, e, taken, body.Wait)
}

func (s *server) cancel(w http.ResponseWriter, _ *http.Request, e *entry) error {
	e.session.Cancel()
	if err := e.session.CatchUp(); err != nil {
		return err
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

func respond(w http.ResponseWriter, r *http.Request, e *entry, taken core.Taken, wait bool) error {
	out := outcome{accepted: accepted{e.id, taken.Seq, taken.Again}}
	if !wait {
		return reply(w, http.StatusAccepted, out.accepted)
	}
	records := awaitRest(r.Context(), e.session, taken.Job)
	if r.Context().Err() != nil {
		return nil //nolint:nilerr // the client has left, and the turn goes on
	} else if taken.Job != nil && !running(taken.Job) {
		if _, err := taken.Job.Wait(); err != nil {
			return err
		}
	}
	out.read(records)
	return reply(w, http.StatusOK, out)
}

// awaitRest returns the records once a job is done or waits for an answer, or ctx has ended.
func awaitRest(ctx context.Context, session *core.Session, job *core.Job) []event.Record {
	for seen := 0; ; {
		working := running(job)
		records, changed := session.Watch()
		if !working || slices.ContainsFunc(records[seen:], func(r event.Record) bool { return isOpen(session, r) }) {
			return records
		}
		seen = len(records)
		select {
		case <-changed:
		case <-job.Done():
		case <-ctx.Done():
			return records
		}
	}
}

func isOpen(session *core.Session, r event.Record) bool {
	_, judged := r.Body.(event.Judged)
	return judged && session.Asking(r.Seq)
}

// read follows an input's records as far as the next prompt, so a repeat of it finds the same.
func (o *outcome) read(records []event.Record) {
	if next := slices.IndexFunc(records[o.Seq:], func(r event.Record) bool { return r.Body.Type() == (event.Prompt{}).Type() }); next >= 0 {
		records = records[:o.Seq+next]
	}
	var text strings.Builder
	_, command := records[o.Seq-1].Body.(event.Command)         // whose notices are its answer
	o.StopReason, o.Questions = event.Interrupted, []question{} // as a command is until a record says that it is through
	for _, r := range records[o.Seq:] {
		if _, next := r.Body.(event.Command); command && next {
			break
		}
		switch b := r.Body.(type) {
		case event.Notice:
			if command {
				text.WriteString(b.Text)
			}
			if command && !b.Unfinished {
				o.StopReason = event.Done
			}
		case event.Compacted, event.Rewound:
			if command {
				o.StopReason = event.Done
			}
		case event.Continue:
			command = false
		case event.Text:
			if !b.Thought {
				text.WriteString(b.Text)
			}
		case event.Retry, event.Nudge:
			text.Reset()
		case event.Reply:
			if len(b.Calls) > 0 {
				text.Reset()
			}
		case event.End:
			o.StopReason, o.Error = b.Reason, b.Error
		}
		o.Usage = o.Usage.Plus(event.Took(r.Body))
	}
	if o.Text = text.String(); !command {
		o.Questions = questionsIn(records)
	}
	if len(o.Questions) > 0 {
		o.StopReason = asked
	}
}
