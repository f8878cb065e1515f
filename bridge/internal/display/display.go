// Package display is what every front end says or shows alike. It imports none of them.
package display

import (
	"fmt"
	"math"
	"strings"

	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/core/transcript"
)

// Unsettled is said of a call whose outcome is unknown. Its stored words are for the model.
const Unsettled = "This call was interrupted. It may have run, in whole or in part."

// Why is the reason that a turn stopped short, as an error would put it.
func Why(end event.End) string {
	switch end.Reason {
	case event.Failed:
		return end.Error
	case event.StepLimit:
		return "the turn reached its step limit"
	case event.Looping:
		return "the model kept repeating the same calls"
	case event.OutputLimit:
		return "the model reached its output limit"
	}
	return "the turn was " + string(end.Reason)
}

// Stopped tells a conversation that its turn stopped short, and how to go on.
// It is empty for one that is done, and for one that failed, which has an error to show.
func Stopped(end event.End, turn *transcript.Turn) string {
	next := "Send /continue to go on."
	switch {
	case end.Reason == event.Done, end.Reason == event.Failed:
		return ""
	case turn != nil && turn.Shell: // a "!command" cannot be continued
		return "The command was stopped."
	case end.Reason == event.Looping:
		next = "Give it a hint, or send /continue."
	}
	why := Why(end)
	return strings.ToUpper(why[:1]) + why[1:] + ". " + next
}

// Diff is a change with the whole text of both sides.
type Diff struct {
	event.Change
	Old, New string
}

// Diffs leaves out what is only moved, is binary or is lost. The action's title names those files.
func Diffs(session *core.Session, a event.Action) (diffs []Diff) {
	if a.Kind == event.KindMove {
		return nil
	}
	for _, change := range a.Changes {
		before, beforeErr := snapshot(session, change.Before, change.BeforeEncoding)
		after, afterErr := snapshot(session, change.After, change.AfterEncoding)
		if beforeErr == nil && afterErr == nil {
			diffs = append(diffs, Diff{change, before, after})
		}
	}
	return diffs
}

// snapshot is one side of a change as text. No file is no text.
func snapshot(session *core.Session, blob, encoding string) (string, error) {
	if blob == "" {
		return "", nil
	}
	data, err := session.Blob(blob)
	if err != nil {
		return "", err
	}
	return tool.File{Data: data, Encoding: encoding}.Text()
}

// EntropyBar draws a measure against its threshold, on one line.
func EntropyBar(e event.Entropy) string {
	if e.Error != "" {
		return "entropy unknown: " + e.Error
	}
	const cells, fullBits = 16, 2.0
	cell := func(bits float64) int { return int(min(max(math.Round(bits/fullBits*cells), 0), cells)) }
	bar := []rune(strings.Repeat("█", cell(e.Bits)) + strings.Repeat("░", cells-cell(e.Bits)))
	at := cell(e.Threshold)
	return fmt.Sprintf("entropy %s│%s %.2f bits, asks at %.2f", string(bar[:at]), string(bar[at:]), e.Bits, e.Threshold)
}
