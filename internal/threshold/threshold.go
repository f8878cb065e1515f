// Package threshold is the rules by which the entropy gate's threshold is fitted and then
// adapts. It is pure, so that the program and its benchmark share them.
package threshold

import (
	"math"
	"slices"
)

// In bits. No threshold is over Most, so an even choice of two, which is 1 bit, always asks.
const (
	Least   = 0.1
	Default = 0.7
	Most    = 1.0
)

// The goal of the gate.
const (
	Caught   = 0.6 // of the wrong executions, at least
	Needless = 0.1 // of the clear requests asked about, at most
)

// Adapt moves a threshold after the user has shown whether a call of so many bits was
// right. A wrong call costs more than a question, so it moves it further. Evidence from
// far above the threshold says little about where that should be, and counts for less.
func Adapt(threshold, bits float64, right bool) float64 {
	step := -0.06
	if right {
		step = 0.04
	}
	if bits > threshold {
		step *= math.Exp(-(bits - threshold) / 0.25)
	}
	return min(max(threshold+step, Least), Most)
}

// Fit finds the threshold that asks about the most of the ambiguous requests, and at most
// the share Needless of the clear ones. It lies midway between the measures on its two sides.
// Clears counts all the clear requests, those that led to no change too.
func Fit(ambiguous, clear []float64, clears int) float64 {
	clear = slices.Sorted(slices.Values(clear))
	below := 0.0
	if i := len(clear) - 1 - int(Needless*float64(clears)); i >= 0 {
		below = clear[i]
	}
	above := max(below, Most)
	for _, bits := range ambiguous {
		if bits > below {
			above = min(above, bits)
		}
	}
	return min(max((below+above)/2, Least), Most)
}
