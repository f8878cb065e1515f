package archive

import (
	"errors"
	"time"

	"github.com/tenon/tenon/core/internal/journal"
)

// Prune deletes the sessions last used before a time, and those that never had
// a prompt and are a day old, and returns them. It passes over any that is running, or of unknown age.
func (a *Archive) Prune(before time.Time, dryRun bool) (pruned []Summary, err error) {
	all, err := a.store.List()
	for _, s := range all {
		due := !s.Updated.IsZero() && (s.Updated.Before(before) || a.abandoned(s))
		if !due {
			continue
		}
		gone, problem := a.prune(s, dryRun)
		err = errors.Join(err, problem)
		if gone && problem == nil {
			pruned = append(pruned, summaryOf(s))
		}
	}
	return pruned, err
}

// abandoned waits a day, since an editor may have the session open for a prompt still to come.
func (a *Archive) abandoned(s journal.Summary) bool {
	if s.Title != "" || time.Since(s.Updated) < 24*time.Hour {
		return false
	}
	_, err := a.Read(s.ID) // damage can hide a prompt
	return err == nil || s.Size == 0
}

func (a *Archive) prune(s journal.Summary, dryRun bool) (gone bool, err error) {
	j, err := a.store.Open(s.ID)
	if err != nil || j.Busy() {
		return false, nil //nolint:nilerr // it is gone already, or is no session
	}
	if dryRun {
		return true, nil
	}
	if err := j.Lock(); err != nil {
		return false, err
	}
	defer j.Unlock()
	if j.Size() != s.Size { // it was used since it was listed
		return false, nil
	}
	return true, remove(j)
}
