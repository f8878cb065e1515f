package acp

import (
	"slices"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/internal/stdio"
)

// methodChanges is an extension, by which an editor gets the diffs of a whole turn.
const methodChanges = "_session/changes"

type changesParams struct {
	SessionID sdk.SessionId
	Turn      int    // from 1, as /rewind counts
	Path      string // all files if empty
}

type changesResponse struct {
	Diffs   []sdk.ToolCallContent `json:"diffs"`
	Omitted int                   `json:"omitted"` // files that have no diff, or are past a limit
}

func (a *agent) changes(_ *stdio.Request, p changesParams) (any, error) {
	t, err := a.thread(p.SessionID)
	if err != nil {
		return nil, err
	}
	changes, err := t.session.Changes(p.Turn)
	if err != nil {
		return nil, err
	}
	changes = slices.DeleteFunc(changes, func(c event.Change) bool { return p.Path != "" && c.Path != p.Path })
	response := changesResponse{Diffs: []sdk.ToolCallContent{}}
	size := 0
	for _, change := range changes[:min(len(changes), maxTurnFiles)] {
		if size > maxTurnBytes {
			break
		}
		if d, ok := display.DiffOf(change, t.session.Blob); ok {
			size += len(d.Old) + len(d.New)
			response.Diffs = append(response.Diffs, diffContent(a.masked(d)))
		}
	}
	response.Omitted = len(changes) - len(response.Diffs)
	return response, nil
}
