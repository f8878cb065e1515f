package display

import (
	"fmt"
	"io/fs"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/internal/subpath"
)

// What is shown of the files that one call was seen to change. /diff has more.
const (
	maxFiles     = 20
	maxDiffBytes = 1 << 20
	maxReadBytes = 16 << 20 // a snapshot's size is known only once it is read
)

// Observed is the files that a call changed without declaring them, as a command does.
type Observed struct {
	Files []File
	More  int // how many are past the limit
}

// File is one of them.
type File struct {
	event.Change
	Name string // as the user knows it, on one line
}

// ObservedOf lists each file once, though the call's hooks may have changed it too.
func ObservedOf(call *transcript.Call, workspace string) (o Observed) {
	var changes []event.Change
	index := map[string]int{}
	for _, change := range call.Observed {
		i, seen := index[change.Path]
		if !seen {
			index[change.Path] = len(changes)
			changes = append(changes, change)
			continue
		}
		changes[i].After = change.After
		changes[i].AfterMode = change.AfterMode
		changes[i].Secret = changes[i].Secret || change.Secret
	}
	for _, change := range changes {
		switch {
		case change.OnlyFolder(), change.From() == change.To(): // a folder's files say more
		case len(o.Files) == maxFiles:
			o.More++
		default:
			o.Files = append(o.Files, File{change, strings.ReplaceAll(Short(change.Path, workspace), "\n", `\n`)})
		}
	}
	return o
}

// Short is a path relative to the workspace, if it is inside.
func Short(path, workspace string) string {
	if rel, inside := subpath.Rel(workspace, path); inside {
		return rel
	}
	return path
}

// Lines has one for each file, such as "Created a.txt". Quote is given each name.
func (o Observed) Lines(quote func(string) string) (lines []string) {
	for _, f := range o.Files {
		lines = append(lines, f.Line(quote))
	}
	if o.More > 0 {
		lines = append(lines, fmt.Sprintf("and %d more", o.More))
	}
	return lines
}

// PlainLines is Lines for where there is no markup.
func (o Observed) PlainLines() []string { return o.Lines(func(name string) string { return name }) }

// Line says what became of the file. Quote is given its name.
func (f File) Line(quote func(string) string) string {
	return f.verb() + " " + quote(f.Name) + f.remark(quote)
}

func (f File) verb() string {
	switch {
	case !f.From().Exists():
		return "Created"
	case !f.To().Exists():
		return "Deleted"
	}
	return "Changed"
}

func (f File) remark(quote func(string) string) string {
	switch {
	case f.From().SameContent(f.To()):
		return fmt.Sprintf(" (mode %s to %s)", quote(f.From().Mode.String()), quote(f.To().Mode.String()))
	case f.Secret:
		return " (may hold secrets)"
	case (f.BeforeMode|f.AfterMode)&fs.ModeSymlink != 0:
		return " (a link)"
	case f.AfterMode.IsDir():
		return " (now a folder)"
	case f.BeforeMode.IsDir():
		return " (was a folder)"
	}
	return ""
}

// FileDiff is a file with the whole text of both sides.
type FileDiff struct {
	File File
	Diff Diff
}

// Split gives the files that can be shown as diffs, and the rest, which can only be named. Blob reads a snapshot.
func (o Observed) Split(blob func(name string) ([]byte, error)) (diffs []FileDiff, rest Observed) {
	rest.More = o.More
	reader := diffReader{blob: blob}
	for _, f := range o.Files {
		if d, ok := reader.diff(f.Change); ok {
			diffs = append(diffs, FileDiff{f, d})
		} else {
			rest.Files = append(rest.Files, f)
		}
	}
	return diffs, rest
}

// DiffOf reports false for a change that can only be named. Blob reads a snapshot.
func DiffOf(c event.Change, blob func(name string) ([]byte, error)) (Diff, bool) {
	reader := diffReader{blob: blob}
	return reader.diff(c)
}

// diffReader makes diffs until it has reached its limits.
type diffReader struct {
	blob        func(name string) ([]byte, error)
	read, shown int // bytes
}

func (r *diffReader) diff(c event.Change) (Diff, bool) {
	ordinary := c.BeforeMode.IsRegular() && c.AfterMode.IsRegular()
	if c.Secret || !ordinary || c.Before == c.After {
		return Diff{}, false
	}
	before, ok := r.text(c.Path, c.Before, c.BeforeEncoding)
	if !ok {
		return Diff{}, false
	}
	after, ok := r.text(c.Path, c.After, c.AfterEncoding)
	size := len(before) + len(after)
	if !ok || before == after || r.shown+size > maxDiffBytes {
		return Diff{}, false
	}
	r.shown += size
	return Diff{c, before, after}, true
}

// text reports false for a snapshot that is lost, binary or too large. No file is no text.
func (r *diffReader) text(path, name, encoding string) (string, bool) {
	if name == "" {
		return "", true
	}
	if r.read >= maxReadBytes {
		return "", false
	}
	data, err := r.blob(name)
	r.read += len(data)
	if err != nil || len(data) > maxDiffBytes {
		return "", false
	}
	file := tool.File{Data: data, Encoding: encoding}
	file.Place.Name = path // by which its project may declare an encoding
	text, err := file.Text()
	return text, err == nil
}

// ResultText is a call's result without the first line that tells the model of its files, which are shown apart.
func ResultText(call *transcript.Call, r event.Result) string {
	if len(call.Observed) == 0 || !strings.HasPrefix(r.Text, "[Files changed: ") {
		return r.Text
	}
	_, rest, _ := strings.Cut(r.Text, "]\n")
	return rest
}

// Changed is the line that ends a turn, or "" if the turn changed no file.
func Changed(end transcript.End) string {
	if len(end.Changed) == 0 {
		return ""
	}
	them := "them"
	if len(end.Changed) == 1 {
		them = "it"
	}
	files := phrase.Count(len(end.Changed), "file")
	return fmt.Sprintf("Changed %s. /diff shows %s, and /undo takes %[2]s back.", files, them)
}

// ErrorOf is the error with which a turn or a slash command ends, or "". Most commands that refuse have only
// their answer. An undo that was refused or fell short has an error too, since the files are not as the user expects.
func ErrorOf(end transcript.End) string {
	if end.Reason != event.Failed || end.Error != "" {
		return end.Error
	}
	switch end.Name {
	case "undo", "redo", "rewind":
		return "/" + end.Name + " was not done, or not in full; its answer says why"
	}
	return ""
}
