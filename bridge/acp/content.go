package acp

import (
	"encoding/base64"
	"strings"

	sdk "github.com/coder/acp-go-sdk"

	"github.com/tenon/tenon/bridge/internal/display"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/internal/markdown"
)

// diffs has both sides of each file, from which editors work out what to show.
func (v *view) diffs(c *card) (content []sdk.ToolCallContent) {
	a := c.action
	for _, d := range display.Diffs(v.session, a) {
		if len(a.Changes) == 1 && a.Location.Path != "" {
			d.Path = a.Location.Path // as the editor spells the workspace
		}
		if c.past {
			d = d.Excerpt()
		}
		content = append(content, diffContent(d))
	}
	return content
}

// observedContent has the diffs of what a call was seen to change, and then the names of the files that have none.
func (v *view) observedContent(call *transcript.Call) (content []sdk.ToolCallContent) {
	diffs, rest := display.ObservedOf(call, v.transcript.Workspace).Split(v.session.Blob)
	for _, shown := range diffs {
		d := v.masked(shown.Diff)
		if !v.live {
			d = d.Excerpt()
		}
		content = append(content, textContent(shown.File.Line(markdown.Code))...) // Zed draws a diff without its path
		content = append(content, diffContent(d))
	}
	if lines := rest.Lines(markdown.Code); lines != nil {
		content = append(content, textContent("- "+strings.Join(lines, "\n- "))...)
	}
	return content
}

func (v *view) resultContent(c *card, r event.Result, text string) []sdk.ToolCallContent {
	if q := c.action.Question; q != nil {
		text = q.Text + "\n" + text
	}
	content := textContent(markdown.Block(text))
	for _, image := range r.Images {
		if data, err := v.session.Blob(image.Image); err == nil {
			content = append(content, sdk.ToolContent(sdk.ImageBlock(base64.StdEncoding.EncodeToString(data), image.MIME)))
		}
	}
	return content
}

// masked is for text that, unlike an edit's, has passed no gate: a command may have written a key to any file.
func (a *agent) masked(d display.Diff) display.Diff {
	d.Old = a.app.Settings.Secrets.Mask(d.Old)
	d.New = a.app.Settings.Secrets.Mask(d.New)
	return d
}

func diffContent(d display.Diff) sdk.ToolCallContent {
	diff := &sdk.ToolCallContentDiff{Type: "diff", Path: d.Path, NewText: d.New}
	if d.Before != "" {
		diff.OldText = &d.Old
	}
	return sdk.ToolCallContent{Diff: diff}
}

func textContent(text string) []sdk.ToolCallContent {
	return []sdk.ToolCallContent{sdk.ToolContent(sdk.TextBlock(text))}
}
