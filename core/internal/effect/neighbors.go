package effect

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/driver"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/internal/neighbor"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
)

const (
	neighborsSource = "other sessions"
	toldNeighbors   = "Another session is working in this checkout. Files may change under you. Leave changes that you " +
		"did not make as they are, and stage and commit only your own, by their paths."
	toldUserOfNeighbors = "Another session is working in this checkout: %s. To keep their files apart, start one with " +
		"`tenon chat --worktree NAME`."

	maxNamedNeighbors = 3
	// neighborQuiet is how long after its last change an idle session still counts as working.
	neighborQuiet = time.Hour
)

// Board is where the sessions of this one's checkout tell each other of their work.
func (s *Session) Board() *neighbor.Board {
	s.openBoard.Do(func() {
		s.board = &neighbor.Board{}
		if s.Checkout == nil {
			return
		}
		var workspace string
		s.Driver.Read(func(state *machine.State) { workspace = state.Header.Workspace })
		s.board = neighbor.Open(s.Journal.BoardsDir(), s.Checkout(workspace).Top, s.Journal.ID)
	})
	return s.board
}

func (s *Session) leaveBoard() {
	s.openBoard.Do(func() { s.board = &neighbor.Board{} })
	s.board.Leave()
}

// neighbors tells the model that other sessions are at work here. The user is told whenever the model newly is.
func (s *Session) neighbors(task *driver.Task, told string) event.Context {
	s.Board().Join()
	var names []string
	for _, n := range s.Board().Neighbors() {
		other := s.Journal.Sibling(n.ID)
		if n.Open && len(names) < maxNamedNeighbors && (time.Since(n.LastWrote) < neighborQuiet || other.Busy()) {
			names = append(names, fmt.Sprintf("%.8s, “%s”", n.ID, markdown.Escape(other.Summary().Title)))
		}
	}
	context := event.Context{Source: neighborsSource, Nested: true}
	if len(names) == 0 {
		return context
	}
	context.Text = toldNeighbors
	if told != context.Text {
		task.Post(event.Notice{Text: s.Clean(fmt.Sprintf(toldUserOfNeighbors, strings.Join(names, "; ")))})
	}
	return context
}

func (s *Session) othersWork() map[string]tool.OthersWork {
	return s.Board().Work(s.Driver.Began())
}

// namedWrites lists the paths that an action says it writes. A whole root says nothing.
func namedWrites(env Env, action *event.Action) (paths []string) {
	if action == nil {
		return nil
	}
	roots := env.Workspace.Jail.Folders().Roots
	for _, path := range action.Paths {
		if !path.OnlyRead && path.Zone != permissions.Outside && !slices.Contains(roots, path.Name) {
			paths = append(paths, path.Name)
		}
	}
	return paths
}

// changesLeft is the declared changes that were made, with what their files were left holding.
func changesLeft(declared []event.Change, files map[string]string) (made []event.Change) {
	for _, change := range declared {
		if hash, written := files[change.Path]; written {
			change.After = hash
			made = append(made, change)
		}
	}
	return made
}
