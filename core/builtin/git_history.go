package builtin

import (
	"context"
	"maps"
	"strings"
	"sync"
)

// maxHistories is how many repositories' names are remembered.
const maxHistories = 32

// gitHistories remembers the name of every file that each repository has held, so that only new commits are read.
// Whether a name is secret depends on the session and is not stored, so all sessions can share it.
type gitHistories struct {
	mu    sync.Mutex
	byTop map[string]gitHistory
}

// gitHistory is not changed once it is stored.
type gitHistory struct {
	tips  map[string]bool // the commits that the refs and the reflogs pointed to
	names map[string]bool // from the top of the repository
}

// names lists the files of every commit that a ref or a reflog leads to, stashes among them.
func (h *gitHistories) names(ctx context.Context, repo *gitRepo) (map[string]bool, error) {
	listed, err := repo.output(ctx, "rev-list", "--no-walk=unsorted", "--all", "--reflog")
	if err != nil {
		return nil, err
	}
	now := gitHistory{tips: map[string]bool{}, names: map[string]bool{}}
	for tip := range strings.FieldsSeq(listed) {
		now.tips[tip] = true
	}
	h.mu.Lock()
	before := h.byTop[repo.top()]
	h.mu.Unlock()
	var known strings.Builder
	for tip := range before.tips {
		if !now.tips[tip] { // history was rewritten, perhaps to be rid of a secret
			before = gitHistory{}
			known.Reset()
			break
		}
		known.WriteString("^" + tip + "\n")
	}
	if len(before.tips) == len(now.tips) {
		return before.names, nil
	}
	maps.Copy(now.names, before.names)
	args := append([]string{"log", "--stdin", "-m", "--format="}, rawChanges...)
	addName := func(c gitChange) { now.names[c.name] = true }
	if err := repo.eachChange(ctx, listed+known.String(), addName, args...); err != nil {
		return nil, err
	}
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.byTop == nil || len(h.byTop) >= maxHistories {
		h.byTop = map[string]gitHistory{}
	}
	h.byTop[repo.top()] = now
	return now.names, nil
}
