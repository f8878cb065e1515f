package checkpoint

import "github.com/tenon/tenon/core/event"

// origin is what the file system knows of where a file came from. Each field is zero if it does not say.
type origin struct {
	born  int64 // in nanoseconds since 1970; a rename keeps it, and a copy does not
	links int64
}

// traceOrigins finds out where the new content of each change came from. A file that was born before a time was
// there already when the first snapshot was taken.
func (d *Difference) traceOrigins(before, after *snapshot, bornBefore int64) {
	newHashes := map[string]bool{}
	newInodes := map[int64]bool{} // without those that the first snapshot covered
	for _, change := range d.Changes {
		if change.To().HasContent() {
			newHashes[change.After] = true
			newInodes[after.find(change.Path).Stamp.inode] = true
		}
	}
	if len(newHashes) == 0 {
		return
	}
	d.Originals = map[string]string{}
	for i := range before.entries {
		was := &before.entries[i]
		if newHashes[was.Hash] && was.Hash != event.NoBytes {
			d.Originals[was.Path] = was.Hash
		}
		if was.Skipped == "" {
			delete(newInodes, was.Stamp.inode)
		}
	}

	for i := range d.Changes {
		change := &d.Changes[i]
		if !change.To().HasContent() {
			continue
		}
		inode := after.find(change.Path).Stamp.inode
		was := before.find(change.Path)
		if was != nil && was.Stamp.inode == inode {
			continue
		}
		o := originOf(change.Path)
		change.Linked = was != nil && o.links > 1
		change.MovedIn = newInodes[inode] && o.links == 1 && o.born != 0 && o.born < bornBefore
	}
}
