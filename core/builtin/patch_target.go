package builtin

import (
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/patch"
	"github.com/tenon/tenon/core/internal/text"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// target is all that a patch does to one file. That is the work of write_file, edit_file, move_file or
// delete_file, and has the same checks.
type target struct {
	op       patch.Op
	place    jail.Place
	to       jail.Place    // if it moves
	content  string        // if it is added
	sections [][]text.Hunk // if it is updated
	line     int           // of its first change, once it is planned
}

func (t *target) moves() bool { return t.to.Name != "" }

// tool names the one whose work it is.
func (t *target) tool() string {
	switch {
	case t.op == patch.Add:
		return "write_file"
	case t.op == patch.Delete:
		return "delete_file"
	case t.moves():
		return "move_file"
	}
	return "edit_file"
}

// as marks a place, so that the rules and the hooks of a tool hold for it.
func as(name string, place jail.Place) jail.Place {
	place.As = name
	return place
}

func (t *target) describe(quote func(string) string) string {
	verb := strings.TrimSuffix(t.tool(), "_file")
	if t.moves() {
		return verb + " " + quote(t.place.Short) + " to " + quote(t.to.Short)
	}
	return verb + " " + quote(t.place.Short)
}

// resolveTargets joins the sections that are about one file: several updates, or a deletion and then new content.
func resolveTargets(w *tool.Workspace, files []patch.File) ([]*target, error) {
	var targets []*target
	byName := map[string]*target{}
	for _, file := range files {
		place, err := resolveFile(w, file.Path)
		if err != nil {
			return nil, err
		}
		t := byName[place.Name]
		switch {
		case t == nil:
			t = &target{place: place}
			targets = append(targets, t)
			byName[place.Name] = t
		case t.op == patch.Delete && file.Op == patch.Add && !place.Link && !t.place.Link:
		case t.op == patch.Update && file.Op == patch.Update && !t.moves():
		default:
			return nil, errTwice(place)
		}
		t.op, t.content = file.Op, file.Content
		if len(file.Hunks) > 0 {
			t.sections = append(t.sections, file.Hunks)
		}
		if file.MoveTo == "" {
			continue
		}
		to, err := resolveFile(w, file.MoveTo)
		_, onlyCase := w.Jail.Recased(place, file.MoveTo)
		switch {
		case err != nil:
			return nil, err
		case onlyCase && file.MoveTo != file.Path:
			return nil, fmt.Errorf("a patch cannot change only the case of %s, so nothing was written; "+
				"use move_file for that", place.Short)
		case to.Name == place.Name: // models repeat the old name there
		case byName[to.Name] != nil:
			return nil, errTwice(to)
		case place.Link || t.place.Link:
			return nil, fmt.Errorf("%s is a link; use mv in run_command", file.Path)
		default:
			t.to = to
			byName[to.Name] = t
		}
	}
	return targets, nil
}

func errTwice(place jail.Place) error {
	return fmt.Errorf("%s is in the patch twice, so nothing was written; give it one section, or send two patches",
		place.Short)
}

// plan returns the target's edits, and the line that the model is told of them.
func (t *target) plan(ctx context.Context, w *tool.Workspace, args patchArgs) ([]tool.Edit, string, error) {
	if t.op == patch.Delete {
		file, err := ordinaryFile(ctx, w, t.place, t.place.Short, "rm")
		file.Place = as(t.tool(), t.place)
		return []tool.Edit{{File: file, Remove: true}}, "Deleted " + t.place.Short + ".", err
	}
	if t.moves() {
		return t.planMove(ctx, w, args)
	}
	c, err := t.change(ctx, w, args)
	t.line = c.line
	c.File.Place = as(t.tool(), t.place)
	return []tool.Edit{c.Edit}, fmt.Sprintf("%s. [hash %s]", c.report, tool.ShortHash(event.Hash(c.Data))), err
}

func (t *target) change(ctx context.Context, w *tool.Workspace, args patchArgs) (change, error) {
	return computeChange(ctx, w, t.place, func(file tool.File) (change, error) {
		if t.op == patch.Add {
			return writeWhole(w, file, writeArgs{Content: t.content, Encoding: args.Encoding, Literal: args.Literal})
		}
		var revisions []revision
		for _, hunks := range t.sections {
			revisions = append(revisions, hunksRevision(w, hunks))
		}
		r := reviser{w: w, encoding: args.Encoding, literal: args.Literal}
		return r.revise(ctx, file, revisions)
	})
}

func (t *target) planMove(ctx context.Context, w *tool.Workspace, args patchArgs) ([]tool.Edit, string, error) {
	file, err := ordinaryFile(ctx, w, t.place, t.place.Short, "mv")
	if err != nil {
		return nil, "", err
	}
	if _, err := os.Lstat(t.to.Name); err == nil || t.to.Link {
		return nil, "", fmt.Errorf("%s exists, and a move overwrites nothing; delete it first", t.to.Short)
	}
	create := tool.Edit{Data: file.Data, Perm: file.Perm(), Known: w.Known(file), Exact: true}
	report := fmt.Sprintf("Moved %s to %s.", t.place.Short, t.to.Short)
	if len(t.sections) > 0 {
		if t.place.Zone == permissions.Secret { // an export knows a secret file under a new name only by its content
			return nil, "", fmt.Errorf("%s may hold secrets; change it and move it in two patches", t.place.Short)
		}
		c, err := t.change(ctx, w, args)
		if err != nil {
			return nil, "", err
		}
		file = c.File
		create.Data, create.Known, create.Encoding = c.Data, c.Known, c.Encoding
		report = c.report + ". " + report
	}
	create.File.Place = as(t.tool(), t.to)
	file.Place = as(t.tool(), t.place)
	return []tool.Edit{create, {File: file, Remove: true}}, report, nil
}

func hunksRevision(w *tool.Workspace, hunks []text.Hunk) revision {
	var quoted, added strings.Builder
	for _, hunk := range hunks {
		for _, line := range hunk.Lines {
			if line.Op == '+' {
				added.WriteString(line.Text + "\n")
			} else {
				quoted.WriteString(line.Text + "\n")
			}
		}
	}
	find := func(doc *text.Doc, restore restoreFunc) ([]text.Edit, string, error) {
		restored := slices.Clone(hunks)
		for i := range restored {
			lines, err := restoreLines(restored[i].Lines, restore)
			if err != nil {
				return nil, "", err
			}
			restored[i].Lines = lines
		}
		return doc.FindHunks(restored, w.Secrets.Mask)
	}
	return revision{quoted: quoted.String(), added: added.String(), find: find}
}

// restoreLines leaves out a line that is not part of the text, as a notebook's output is not.
func restoreLines(given []text.HunkLine, restore restoreFunc) (lines []text.HunkLine, err error) {
	hasOld := func(line text.HunkLine) bool { return line.Op != '+' }
	for _, line := range given {
		restored, err := restore(line.Text + "\n")
		if err != nil {
			return nil, err
		}
		for part := range strings.Lines(restored) {
			lines = append(lines, text.HunkLine{Op: line.Op, Text: strings.TrimSuffix(part, "\n")})
		}
	}
	if slices.ContainsFunc(given, hasOld) && !slices.ContainsFunc(lines, hasOld) {
		return nil, &text.Miss{Problem: "a hunk quotes only outputs; quote a line of a cell too"}
	}
	return lines, nil
}
