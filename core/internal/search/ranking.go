package search

import (
	"slices"
	"strings"
	"sync"
)

// ranking keeps the files that come first by name, until they count for most.
type ranking struct {
	most int

	mu    sync.Mutex
	kept  []Found
	held  int
	last  string // once set, no file after it can be among the first
	total int
}

func (r *ranking) wants(name string) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.last == "" || name < r.last
}

func (r *ranking) add(f Found) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.total += f.count; r.last != "" && f.Name > r.last {
		return
	}
	if r.kept, r.held = append(r.kept, f), r.held+f.count; r.held > 2*r.most {
		r.trim()
	}
}

func (r *ranking) trim() []Found {
	slices.SortFunc(r.kept, func(a, b Found) int { return strings.Compare(a.Name, b.Name) })
	r.held = 0
	for i, f := range r.kept {
		if r.held += f.count; r.held >= r.most {
			r.kept, r.last = r.kept[:i+1], f.Name
			break
		}
	}
	return r.kept
}
