package neighbor

import (
	"slices"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/subpath"
)

// fileTimeSlack covers how far a file's time may lag behind the clock.
const fileTimeSlack = 2 * time.Second

// overlap is what other sessions did while a command of this one ran.
type overlap struct {
	changes map[string][]event.Change // by path
	named   []string
	unseen  bool // a command of theirs has not said what it changed
}

// Split takes the changes that were observed around this session's latest command, and parts those that other sessions
// made. Of the rest, it marks as Shared each that may hold another's work too.
func (b *Board) Split(observed []event.Change) (own, theirs []event.Change) {
	neighbors := slices.DeleteFunc(b.Neighbors(), func(n Neighbor) bool { return n.LastWrote.IsZero() })
	if len(observed) == 0 || len(neighbors) == 0 {
		return observed, nil
	}
	command, ok := b.lastCommand()
	if !ok {
		return observed, nil
	}
	o := overlap{changes: map[string][]event.Change{}}
	for _, n := range neighbors {
		if n.Open || n.LastWrote.After(command.Time.Add(-fileTimeSlack)) {
			o.add(b.entries(n.ID), n.Open, command.Time)
		}
	}
	for _, change := range observed {
		isTheirs, mayBe := o.judge(change, covers(command.Named, change.Path))
		if isTheirs {
			theirs = append(theirs, change)
			continue
		}
		change.Shared = mayBe && !change.OnlyFolder() // an undo removes a folder only if it is empty
		own = append(own, change)
	}
	return own, theirs
}

// add takes the entries of a session's work that was not over at a time.
func (o *overlap) add(entries []entry, isOpen bool, since time.Time) {
	for i, e := range entries {
		isLast := i == len(entries)-1
		lasted := e.Begins && (isLast && isOpen || !isLast && !entries[i+1].Time.Before(since))
		if e.Time.Before(since) && !lasted {
			continue
		}
		o.named = append(o.named, e.Named...)
		o.unseen = o.unseen || e.Unknown || e.Command && isLast
		for _, change := range e.Changes {
			for _, c := range append(change.MadeFolders(), change) {
				o.changes[c.Path] = append(o.changes[c.Path], c)
			}
		}
	}
}

// judge says whether a change is another session's, or else whether it may be in part. Named says that this
// session's command names the path.
func (o *overlap) judge(change event.Change, named bool) (isTheirs, mayBe bool) {
	claims := o.changes[change.Path]
	theyNamed := covers(o.named, change.Path)
	isCertain := slices.ContainsFunc(claims, func(c event.Change) bool { return !c.Shared })
	switch {
	case named && !theyNamed && !isCertain:
		return false, false
	case named && len(claims) > 0 && !isCertain: // both name it, and the one that ended first could not tell
		return false, true
	case len(claims) > 0:
		sameStart := slices.ContainsFunc(claims, func(c event.Change) bool { return c.Before == change.Before })
		sameEnd := slices.ContainsFunc(claims, func(c event.Change) bool { return c.After == change.After })
		return sameStart && sameEnd, true
	}
	return o.unseen && theyNamed && !named, o.unseen
}

// covers reports whether a path is among some, or in a folder that is.
func covers(paths []string, path string) bool {
	return slices.ContainsFunc(paths, func(named string) bool { return subpath.Holds(named, path) })
}

// Work returns the files that other sessions have changed, by path. This session began at a time.
func (b *Board) Work(began time.Time) map[string]tool.OthersWork {
	neighbors := b.Neighbors()
	if len(neighbors) == 0 {
		return nil
	}
	slices.SortFunc(neighbors, func(a, b Neighbor) int { return a.LastWrote.Compare(b.LastWrote) })
	work := map[string]tool.OthersWork{}
	for _, n := range neighbors {
		b.eachChange(n.ID, func(at time.Time, change event.Change) {
			w := work[change.Path]
			w.Session = n.ID
			w.Concurrent = n.Open || at.After(began)
			w.Before = append(w.Before, change.Before)
			w.After = change.After
			work[change.Path] = w
		})
	}
	b.eachChange(b.session, func(_ time.Time, change event.Change) {
		if w, ok := work[change.Path]; ok && w.After == change.Before {
			w.BuiltOn = true
			work[change.Path] = w
		}
	})
	return work
}

func (b *Board) eachChange(session string, f func(time.Time, event.Change)) {
	for _, e := range b.entries(session) {
		for _, change := range e.Changes {
			if !e.Begins && !change.OnlyFolder() {
				f(e.Time, change)
			}
		}
	}
}
