package effect

import (
	"os"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/machine"
)

// ownVersions is State.Created with the folders that were made for declared changes, and without the paths that may
// hold someone else's content, as one does that a file of the user's was moved to.
func ownVersions(s *machine.State) map[string]event.Version {
	own := s.Created()
	origins := origins{left: map[string]string{}, foreignHashes: map[string]bool{}, foreignPaths: map[string]bool{}}
	for _, t := range s.Turns {
		origins.follow(t.Footprint)
		for _, change := range t.Footprint.Changes {
			for _, folder := range change.MadeFolders() {
				own[folder.Path] = folder.To()
			}
		}
	}
	for path := range origins.foreignPaths {
		delete(own, path)
	}
	return own
}

// origins follows content that the conversation did not write from path to path.
type origins struct {
	left          map[string]string // by path, the hash that the last change left
	foreignHashes map[string]bool
	foreignPaths  map[string]bool // that have held such content
}

func (o origins) follow(f machine.Footprint) {
	// A command that removes a foreign file may have put its content anywhere, and in another form, as gzip does.
	// What was seen only after a crash may be the user's.
	doubtful := f.Late
	for _, uncovered := range f.Uncovered {
		_, err := os.Lstat(uncovered.Path) // the journal says only that it changed, not whether it went
		doubtful = doubtful || err != nil
	}
	for _, change := range f.Changes {
		foreign := change.Before != o.left[change.Path] || o.foreignPaths[change.Path]
		if foreign && change.Before != "" && !change.OnlyFolder() {
			o.addForeign(change.Path, change.Before)
			doubtful = doubtful || change.After == ""
		}
		o.left[change.Path] = change.After
	}
	// This is a pass of its own, since a move's two changes come in either order.
	for _, change := range f.Changes {
		observed := change.AfterMode != 0
		if o.foreignHashes[change.After] || o.foreignPaths[change.Path] || change.Shared || doubtful && observed {
			o.addForeign(change.Path, change.After)
		}
	}
}

func (o origins) addForeign(path, hash string) {
	o.foreignPaths[path] = true
	if hash != "" && hash != event.NoBytes { // which every empty file and every folder has
		o.foreignHashes[hash] = true
	}
}
