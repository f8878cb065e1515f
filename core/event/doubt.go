package event

import (
	"fmt"
	"math"
	"strings"
)

// Doubt is how unsure a model was of the changes that one of its replies would make.
type Doubt struct {
	Model     string  `json:"model"`
	Method    string  `json:"method,omitempty"` // "tokens", "samples" or "scores"
	Bits      float64 `json:"bits"`             // the Shannon entropy of the candidates
	Threshold float64 `json:"threshold"`
	// Candidates has the reply's own first, and then the others by probability.
	Candidates []Candidate `json:"candidates,omitempty"`
	Error      string      `json:"error,omitempty"` // why there is no measure
}

// Unsure begins the question that a doubt calls for.
const Unsure = "I am not sure that this is what you mean:"

// Candidate is something that the model might have done.
type Candidate struct {
	Action string  `json:"action"` // each tool with its target; an older journal may have one that is empty
	P      float64 `json:"p"`
}

// Asks reports whether the user must be asked.
func (d Doubt) Asks() bool { return d.Error != "" || d.Bits >= d.Threshold }

// Bar draws the entropy against the threshold, on one line.
func (d Doubt) Bar() string {
	if d.Error != "" {
		return "entropy unknown: " + d.Error
	}
	const cells, full = 16, 2.0 // bits
	cell := func(bits float64) int { return int(min(max(math.Round(bits/full*cells), 0), cells)) }
	bar := []rune(strings.Repeat("█", cell(d.Bits)) + strings.Repeat("░", cells-cell(d.Bits)))
	at := cell(d.Threshold)
	return fmt.Sprintf("entropy %s│%s %.2f bits, asks at %.2f", string(bar[:at]), string(bar[at:]), d.Bits, d.Threshold)
}

// Lesson is what became of a doubt.
type Lesson string

// The lessons.
const (
	Passed    Lesson = "passed"    // it was under the threshold, so nobody was asked
	Confirmed Lesson = "confirmed" // the user chose the first candidate
	Corrected Lesson = "corrected" // the user chose anything else
	Undone    Lesson = "undone"    // it had passed, and the user took its turn back
)
