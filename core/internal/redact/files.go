package redact

import (
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// leftOut stands for what a call showed of a secret file.
const leftOut = "[left out: it is from a file that may hold secrets]"

// isSecret checks the name as well as the recorded zone, because the release that wrote
// the journal may have known fewer secret names.
func isSecret(path permissions.Path) bool {
	return path.Zone == permissions.Secret || !path.Folder && jail.HasSecretName(path.Name)
}

// Survey is what must be known of a whole session before any of it is shown. The zero value is ready for the first record.
type Survey struct {
	paths map[string]bool     // that are secret
	blobs map[string]bool     // that hold a version of one
	calls map[int]*secretCall // that name one, by ID
}

type secretCall struct{ edits, finished bool }

// Add takes the next record, and keeps no part of it that masking changes.
func (s *Survey) Add(r event.Record) {
	if s.paths == nil {
		*s = Survey{map[string]bool{}, map[string]bool{}, map[int]*secretCall{}}
	}
	switch b := r.Body.(type) {
	case event.Judged:
		for _, path := range b.Action.Paths {
			if isSecret(path) {
				s.paths[path.Name] = true
				s.calls[b.Call] = &secretCall{edits: b.Action.Kind == event.KindEdit}
			}
		}
		s.addChanges(b.Action.Changes)
		// A secret file that is moved to an ordinary name is still secret.
		for _, change := range b.Action.Changes {
			if change.Before == "" && s.IsSecret(change.After) {
				s.paths[change.Path] = true
			}
		}
	case event.Observed:
		s.addChanges(b.Changes)
	case event.Rewind:
		s.addChanges(b.Changes)
	case event.Result:
		if call := s.calls[b.Call]; call != nil {
			call.finished = true
		}
		for path, hash := range b.Files {
			if s.paths[path] {
				s.blobs[hash] = true
			}
		}
	}
}

func (s *Survey) addChanges(changes []event.Change) {
	for _, change := range changes {
		if change.Secret || s.paths[change.Path] {
			s.paths[change.Path] = true
			s.blobs[change.Before] = true
			s.blobs[change.After] = true
		}
	}
}

// IsSecret reports whether a blob holds a version of a secret file. It must then be left out whole, because the masker
// cannot recognise every secret in such a file. The empty one is a version of too many files to be a secret.
func (s *Survey) IsSecret(blob string) bool {
	return s.blobs[blob] && blob != "" && blob != event.NoBytes
}

// leaveOutFiles takes from the records what calls showed of secret files, and what they wrote to them.
func (s *Survey) leaveOutFiles(records []event.Record) {
	for i, r := range records {
		switch b := r.Body.(type) {
		case event.Output:
			if s.calls[b.Call] != nil {
				b.Text = ""
				records[i].Body = b
			}
		case event.Result:
			secret := s.calls[b.Call]
			ran := b.Status == event.OK || b.Status == event.Error || b.Status == event.Unknown
			if secret == nil || !ran || b.Status == event.OK && secret.edits { // a successful edit quotes nothing
				continue
			}
			b.Text, b.Images = leftOut, nil
			records[i].Body = b
		}
		calls := event.Calls(r.Body)
		for j, call := range calls {
			// An open question keeps its arguments, for whoever answers it.
			if secret := s.calls[call.ID]; secret != nil && secret.edits && secret.finished {
				calls[j].Args = "{}"
			}
		}
	}
}
