package builtin

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/history"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/permissions"
)

// These are small, since the tool is for a conversation that has already run out of room.
const (
	maxSessionQuery   = 1000 // bytes
	maxSessionMatches = 10
	maxSessionExcerpt = 600      // bytes
	maxSessionPage    = 12 << 10 // bytes
)

type searchSessionArgs struct {
	Query  string `json:"query,omitempty"  jsonschema:"Words that it holds"`
	ID     string `json:"id,omitempty"     jsonschema:"Reopens one entry, word for word"`
	Offset int    `json:"offset,omitempty" jsonschema:"Matches to skip; with id, bytes"`
}

func searchSession() *tool.Tool {
	return tool.New(tool.Spec{
		Name:        history.ToolName,
		Title:       "Search this session",
		Kind:        event.KindSearch,
		Risk:        permissions.Read,
		Interactive: true,
		Description: "Find and reopen any earlier message, call, result or image of this session, " +
			"even one that was removed or summarised to make room.",
	}, func(_ context.Context, _ *tool.Workspace, args searchSessionArgs) (tool.Plan, error) {
		switch {
		case args.Offset < 0:
			return tool.Plan{}, errors.New("the offset is negative; it counts from 0")
		case len(args.Query) > maxSessionQuery || args.ID == "" && strings.TrimSpace(args.Query) == "":
			return tool.Plan{}, fmt.Errorf("give a query of 1 to %d bytes, or the id of an entry", maxSessionQuery)
		}
		title := "Search this session for " + markdown.Code(fmt.Sprintf("%.80s", cmp.Or(args.ID, args.Query)))
		run := func(ctx context.Context, _ func(string)) (tool.Result, error) {
			past, ok := history.From(ctx)
			if !ok {
				return tool.Result{}, errors.New("there is no session here")
			}
			if args.ID != "" {
				return reopenEntry(past, args)
			}
			return findEntries(ctx, past, args)
		}
		return tool.Plan{Action: event.Action{Title: title}, Run: run}, nil
	})
}

func findEntries(ctx context.Context, past history.History, args searchSessionArgs) (tool.Result, error) {
	found, err := past.Search(ctx, args.Query, min(args.Offset, math.MaxInt32)+maxSessionMatches)
	if err != nil {
		return tool.Result{}, err
	}
	if found.Count == 0 {
		return tool.Result{Text: "Nothing in this session has any of those words."}, nil
	}
	if args.Offset >= found.Count {
		return tool.Result{}, fmt.Errorf("there are only %d matches; give a smaller offset", found.Count)
	}
	var out strings.Builder
	if !found.AllWords {
		out.WriteString("Nothing has all those words. These have the most.\n\n")
	}
	end := len(found.First)
	for _, e := range found.First[args.Offset:] {
		excerpt, offset := e.Excerpt(args.Query, maxSessionExcerpt)
		fmt.Fprintf(&out, "%s\n%s\n\n", entryHeading(e, offset, len(excerpt)), excerpt)
	}
	out.WriteString(leftOut(found.Count-end, "matches", fmt.Sprintf("go on with offset %d", end)))
	return tool.Result{Text: out.String() + "[Give an id to reopen that entry whole.]"}, nil
}

func reopenEntry(past history.History, args searchSessionArgs) (tool.Result, error) {
	e, err := past.Open(args.ID)
	if err != nil {
		return tool.Result{}, err
	}
	if args.Offset > len(e.Text) {
		return tool.Result{}, fmt.Errorf("%s has only %d bytes; give a smaller offset", e.ID, len(e.Text))
	}
	offset := len(text.Head(e.Text, args.Offset)) // at the start of a character
	page := text.Head(e.Text[offset:], maxSessionPage)
	end := offset + len(page)
	result := tool.Result{Text: entryHeading(e, offset, len(page)) + "\n" + page}
	if end < len(e.Text) {
		result.Text += "\n" + leftOut(len(e.Text)-end, "bytes", fmt.Sprintf("go on with offset %d", end))
	}
	if offset > 0 {
		return result, nil
	}
	for _, image := range e.Images {
		data, err := past.Blob(image.Image)
		if err != nil {
			result.Text += "\n[An image is no longer available.]"
			continue
		}
		result.Images = append(result.Images, model.Image{MIME: image.MIME, Data: data})
	}
	return result, nil
}

// entryHeading says what an entry is, and which of its bytes follow if not all do.
func entryHeading(e history.Entry, offset, size int) string {
	heading := "[id " + e.ID + ": " + e.About
	if len(e.Images) > 0 {
		heading += fmt.Sprintf("; images: %d", len(e.Images))
	}
	if size < len(e.Text) {
		heading += fmt.Sprintf("; bytes %d to %d of %d", offset, offset+size, len(e.Text))
	}
	return heading + "]"
}
