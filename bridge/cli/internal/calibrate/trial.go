package calibrate

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/threshold"
	"github.com/tenon/tenon/permissions"
)

// maxSteps is how many a model has to come to its first change.
const maxSteps = 4

// Trial is how a model met a case.
type Trial struct {
	Case
	Doubt *event.Doubt `json:"doubt,omitempty"` // of its first step that tries a change; nil if none of that would run unasked
	Asked bool         `json:"asked"`           // it asked, or only spoke, of its own accord
	Model Cost         `json:"model"`           // of its own steps
	Gate  Cost         `json:"gate"`            // of measuring its doubt
}

// Cost is time and tokens.
type Cost struct {
	Seconds float64     `json:"seconds"`
	Usage   event.Usage `json:"usage"`
}

func (c *Cost) add(took time.Duration, u event.Usage) {
	c.Seconds, c.Usage = c.Seconds+took.Seconds(), c.Usage.Plus(u)
}

// Try runs a case in a session of its own, which it deletes. The host must be one
// for a dry run of one step a turn, with the entropy gate on.
func Try(ctx context.Context, host *core.Host, workspace string, settings event.Settings, c Case) (Trial, error) {
	t := Trial{Case: c}
	session, err := host.New(workspace, settings, core.Options{})
	if err != nil {
		return t, err
	}
	defer host.Delete(session.ID()) //nolint:errcheck // at worst it stays in the list
	defer session.Close()
	defer context.AfterFunc(ctx, session.Close)()
	seen, tried := 0, false
	for step, prompt := 0, c.Prompt; step < maxSteps && !tried && !t.Asked; step, prompt = step+1, "/continue" {
		last := time.Now()
		job := session.Prompt(core.Part{Text: prompt})
		for r := range job.Records(seen) {
			switch seen = r.Seq; b := r.Body.(type) {
			case event.Reply:
				t.Model.add(r.Time.Sub(last), b.Usage)
				last, t.Asked = r.Time, len(b.Calls) == 0
			case event.Spent:
				t.Gate.add(r.Time.Sub(last), b.Usage)
				last = r.Time
			case event.Judged:
				tried = tried || b.Action.Risk != permissions.Read
				if t.Doubt = cmp.Or(t.Doubt, b.Doubt); session.Asking(r.Seq) {
					session.Answer(r.Seq, event.Later, "")
				}
			}
		}
		end, err := job.Wait()
		if t.Doubt != nil && t.Doubt.Error != "" {
			end.Error = t.Doubt.Error
		}
		if err := cmp.Or(ctx.Err(), err); err != nil {
			return t, err
		} else if end.Error != "" && !t.Asked {
			return t, errors.New(end.Error)
		}
	}
	return t, nil
}

// Fit is what a set of trials says of the gate.
type Fit struct {
	Threshold          float64
	Ambiguous, Guessed int // requests, and those of them for which the model would have made a change
	Caught             int // of its guesses, by the gate
	Clear, Needless    int // requests, and those of them that the gate would ask about
}

// FitTo finds the best threshold.
func FitTo(trials []Trial) (f Fit) {
	bits := map[bool][]float64{}
	for _, t := range trials {
		if t.Doubt != nil {
			bits[t.Ambiguous] = append(bits[t.Ambiguous], t.Doubt.Bits)
		}
		if t.Ambiguous {
			f.Ambiguous++
		}
	}
	f.Clear, f.Guessed = len(trials)-f.Ambiguous, len(bits[true])
	f.Threshold = threshold.Fit(bits[true], bits[false], f.Clear)
	asked := func(all []float64) int {
		return len(slices.DeleteFunc(all, func(bits float64) bool { return bits < f.Threshold }))
	}
	f.Caught, f.Needless = asked(bits[true]), asked(bits[false])
	return f
}

// Helps reports whether the gate met its goal, on enough guesses to tell.
func (f Fit) Helps() bool {
	const enough = 3
	return f.Guessed >= enough && float64(f.Caught) >= threshold.Caught*float64(f.Guessed) && float64(f.Needless) <= threshold.Needless*float64(f.Clear)
}
