package command

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/rogpeppe/go-internal/diff"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/effect"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/permissions/jail"
)

// maxDiff is how many bytes of hunks /diff shows. The files past that are only named.
const maxDiff = 512 << 10

func showDiff(ctx context.Context, c call) machine.CommandDone {
	if c.arg != "" && c.arg != "session" {
		return refuse("Send /diff for the last turn, or `/diff session` for all of them.")
	}
	env, err := c.Env()
	if err != nil {
		return fail(err)
	}
	var report rewindReport
	c.Driver.Read(func(state *machine.State) {
		turns := state.Turns
		if c.arg == "" {
			turns = turns[max(len(turns)-1, 0):]
		}
		report.Footprint = machine.FootprintOf(turns)
	})
	report.jail = env.Workspace.Jail
	files, mixed := report.Footprint.Files()

	var hunks strings.Builder
	var notes []string
	for _, change := range files {
		if ctx.Err() != nil {
			return fail(ctx.Err())
		}
		unified, whyNot := unifiedDiff(c, report.jail, change, maxDiff-hunks.Len())
		hunks.WriteString(unified)
		if whyNot != "" {
			notes = append(notes, report.path(change.Path)+" "+whyNot)
		}
		if mixed[change.Path] {
			notes = append(notes, report.path(change.Path)+" also shows what you or another program changed in between")
		}
	}
	notes = append(notes, report.uncovered()...)
	for _, title := range asCode(report.Footprint.Unobserved) {
		notes = append(notes, "what "+title+" changed is not known")
	}

	text := phrase.Count(len(files), "file") + " changed.\n"
	if hunks.Len() > 0 {
		text += "\n" + markdown.BlockOf("diff", hunks.String()) + "\n"
	}
	if len(notes) > 0 {
		text += "\nBesides" + bullets(notes)
	}
	return answer(nil, "%s", strings.TrimSpace(text))
}

// unifiedDiff gives a change in the form that patch takes, or says why it has none within room bytes.
func unifiedDiff(c call, j *jail.Jail, change event.Change, room int) (unified, whyNot string) {
	from, to := change.From(), change.To()
	switch {
	case change.Secret || j.IsSecret(change.Path):
		return "", "changed, and may hold secrets"
	case from.SameContent(to):
		return "", fmt.Sprintf("went from mode %s to %s", from.Mode, to.Mode)
	case room <= 0:
		return "", "changed, and is left out for length"
	}
	before, err := textOf(c, change.Path, from, change.BeforeEncoding)
	if err != nil {
		return "", "changed, but " + markdown.Escape(err.Error())
	}
	after, err := textOf(c, change.Path, to, change.AfterEncoding)
	if err != nil {
		return "", "changed, but " + markdown.Escape(err.Error())
	}

	name := func(side string, v event.Version) string {
		if !v.Exists() {
			return "/dev/null"
		}
		return side + strings.ReplaceAll(effect.Short(j, change.Path), "\n", `\n`)
	}
	// Each side is masked whole, since a hunk may hold only the middle of a key.
	whole := diff.Diff(name("a/", from), []byte(c.Clean(before)), name("b/", to), []byte(c.Clean(after)))
	_, unified, _ = strings.Cut(string(whole), "\n") // the first line is a command
	switch {
	case unified == "":
		return "", "changed, but has no line that differs as text"
	case len(unified) > room:
		return "", "changed, and is left out for length"
	}
	return unified, ""
}

func textOf(c call, path string, v event.Version, encoding string) (string, error) {
	if !v.HasContent() {
		return "", nil
	}
	data, err := c.Journal.Get(v.Hash)
	if err != nil {
		return "", err
	}
	if v.Mode == fs.ModeSymlink {
		return "a link to " + string(data) + "\n", nil
	}
	file := tool.File{Data: data, Encoding: encoding}
	file.Place.Name = path // by which its project may declare an encoding
	text, err := file.Text()
	if err != nil {
		return "", errors.New("is not text")
	}
	return text, nil
}
