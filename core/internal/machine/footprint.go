package machine

import (
	"cmp"
	"errors"
	"slices"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
)

// Footprint is what some turns have done to the world. Declared and observed changes are the same thing here.
type Footprint struct {
	Changes   []event.Change // in the order in which they were made
	Uncovered []event.Uncovered
	Receipts  []Receipt
	// HeadWas is where git's HEAD was before they first moved it, or nil if they did not.
	HeadWas *event.Head
	Late    bool // some changes were seen only after a crash
	// Cut has the paths of the edits that were stopped as they wrote.
	Cut []string

	// These are the titles of calls.
	Unobserved []string // whose changes are not known
	Unconfined []string // that ran outside the sandbox, and so may have done more than was seen
}

// Receipt is what a tool needs to take back a call that changed no file.
type Receipt struct{ Tool, Title, Undo string }

// addCall adds a call that has its result.
func (f *Footprint) addCall(c *Call) {
	if c.Result.Undo != "" && c.Action != nil {
		f.Receipts = append(f.Receipts, Receipt{c.Action.Tool, c.Action.Title, c.Result.Undo})
	}
	switch {
	case !c.Acted() || c.Result.Status == event.NotRun:
	case len(c.Action.Changes) > 0:
		f.Changes = append(f.Changes, c.changesMade()...)
		if c.Result.Status == event.Unknown {
			for _, change := range c.Action.Changes {
				f.Cut = append(f.Cut, change.Path)
			}
		}
	case !c.Observed:
		f.Unobserved = append(f.Unobserved, c.Action.Title)
	case c.Decision.Sandbox != permissions.Write:
		f.Unconfined = append(f.Unconfined, c.Action.Title)
	}
}

// changesMade lists the declared changes of a finished call that were made, or may have been. The result has the
// last word on what a file became, since a formatter may have run on it.
func (c *Call) changesMade() []event.Change {
	var made []event.Change
	folders := map[string]bool{} // several new files may name one, which was made once
	for _, change := range c.Action.Changes {
		hash, written := c.Result.Files[change.Path]
		if written {
			change.After = hash
		}
		if !written && c.Result.Status != event.Unknown {
			continue
		}
		for _, folder := range change.MadeFolders() {
			if !folders[folder.Path] {
				made = append(made, folder)
			}
			folders[folder.Path] = true
		}
		made = append(made, change)
	}
	return made
}

func (s *State) applyCheckpoint(b event.Checkpoint) error {
	if s.Last() == nil {
		return errors.New("there is no turn")
	}
	if c := s.openCall(b.Call); c != nil && c.Started { // before that, it is for a hook
		c.Checkpointed = true
	}
	if b.Files != "" {
		s.Checkpoint = &b
	}
	return nil
}

func (s *State) applyObserved(b event.Observed) error {
	if s.Last() == nil {
		return errors.New("there is no turn")
	}
	f := &s.Last().Footprint
	f.Changes = append(f.Changes, b.Changes...)
	f.Uncovered = append(f.Uncovered, b.Uncovered...)
	f.Late = f.Late || b.Late
	if s.Checkpoint != nil && b.Error == "" && b.Head != s.Checkpoint.Head {
		f.HeadWas = cmp.Or(f.HeadWas, &s.Checkpoint.Head)
	}
	s.Checkpoint = nil

	caller := s
	c := s.openCall(b.Call)
	switch {
	case c != nil && c.Started:
		c.Observed = b.Error == ""
		if c.ParentCall != 0 {
			caller = s.openCall(c.ParentCall).Agent
		}
	case b.Error != "":
		f.Unobserved = append(f.Unobserved, "a hook")
	}
	// The model's own formatter does not make its next edit stale. What the user saves or runs still does.
	byModel := !b.Late && (c == nil || c.Origin != event.FromUser)
	for _, change := range b.Changes {
		if byModel && change.Before != "" && caller.Seen[change.Path] == change.Before {
			caller.Seen[change.Path] = change.After
		}
	}
	return nil
}

// FootprintOf joins those of some turns.
func FootprintOf(turns []*Turn) (all Footprint) {
	for _, t := range turns {
		f := t.Footprint
		all.Changes = append(all.Changes, f.Changes...)
		all.Uncovered = append(all.Uncovered, f.Uncovered...)
		all.Receipts = append(all.Receipts, f.Receipts...)
		all.HeadWas = cmp.Or(all.HeadWas, f.HeadWas)
		all.Cut = append(all.Cut, f.Cut...)
		all.Late = all.Late || f.Late
		all.Unobserved = append(all.Unobserved, f.Unobserved...)
		all.Unconfined = append(all.Unconfined, f.Unconfined...)
	}
	return all
}

// Net has one change for each path, from before its first change to after its last. Mixed has the paths that something
// else changed between two of those, so that no snapshot holds them without these changes alone.
func (f Footprint) Net() (net []event.Change, mixed map[string]bool) {
	mixed = map[string]bool{}
	indexOf := map[string]int{}
	for _, change := range f.Changes {
		i, known := indexOf[change.Path]
		if !known {
			indexOf[change.Path] = len(net)
			net = append(net, change)
			continue
		}
		sum := &net[i]
		if !sum.To().SameContent(change.From()) {
			mixed[change.Path] = true
		}
		sum.After = change.After
		sum.AfterMode = change.To().Mode
		sum.AfterEncoding = cmp.Or(change.AfterEncoding, sum.AfterEncoding)
		sum.Secret = sum.Secret || change.Secret
		sum.Linked = sum.Linked || change.Linked
		sum.Shared = sum.Shared || change.Shared
	}
	unchanged := func(c event.Change) bool { return c.From() == c.To() }
	return slices.DeleteFunc(net, unchanged), mixed
}

// Files is Net without the folders, in the order of the paths.
func (f Footprint) Files() (files []event.Change, mixed map[string]bool) {
	net, mixed := f.Net()
	files = slices.DeleteFunc(net, event.Change.OnlyFolder)
	slices.SortFunc(files, func(a, b event.Change) int { return cmp.Compare(a.Path, b.Path) })
	return files, mixed
}

// movedIn has the paths that hold a file that was moved in from where no checkpoint looks.
func (f Footprint) movedIn() map[string]bool {
	paths := map[string]bool{}
	hashes := map[string]bool{} // by which such a file is followed to its next name
	for _, change := range f.Changes {
		if !change.MovedIn && !paths[change.Path] && !hashes[change.After] {
			continue
		}
		paths[change.Path] = change.After != ""
		if change.After != "" && change.After != event.NoBytes {
			hashes[change.After] = true
		}
	}
	return paths
}

// SecretPaths has the paths at which the conversation has seen secret content, whatever their names.
func (s *State) SecretPaths() map[string]bool {
	paths := map[string]bool{}
	for _, t := range s.Turns {
		for _, change := range t.Footprint.Changes {
			if change.Secret {
				paths[change.Path] = true
			}
		}
	}
	return paths
}

// Created returns the version in which the conversation has left a path that was not there before it.
// What the user's own commands made is the user's.
func (s *State) Created() map[string]event.Version {
	turns := slices.DeleteFunc(slices.Clone(s.Turns), func(t *Turn) bool { return t.Shell })
	net, mixed := FootprintOf(turns).Net()
	created := map[string]event.Version{}
	for _, change := range net {
		if change.Before == "" && !mixed[change.Path] {
			created[change.Path] = change.To()
		}
	}
	return created
}
