package command

import (
	"context"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/effect"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/internal/phrase"
)

// The words that may follow /undo, /redo and /rewind N.
const (
	skipWord   = "skip"   // leave the paths that have been changed since, and do the rest
	anywayWord = "anyway" // go ahead although git's HEAD has moved
	sharedWord = "shared" // also take back what another session may have changed
	filesWord  = string(event.FilesOnly)
	chatWord   = string(event.ChatOnly)
)

// has reports whether a word follows the command.
func (c call) has(word string) bool { return slices.Contains(strings.Fields(c.arg), word) }

func onlyOf(words []string, allowed ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(allowed, word) })
}

func undo(ctx context.Context, c call) machine.CommandDone {
	if !onlyOf(strings.Fields(c.arg), skipWord, anywayWord, sharedWord) {
		return undoPath(ctx, c)
	}
	var r machine.Rewinding
	var ok, cut bool
	c.Driver.Read(func(state *machine.State) {
		cut = state.Rewind != nil
		r, ok = machine.Resuming(state, false)
		if !cut && state.Last() != nil {
			r, ok = machine.Undoing(state, 1, ""), true
		}
	})
	switch {
	case ok:
		return rewind(ctx, c, "/undo", r)
	case cut:
		return refuse("Send /redo first, to finish the one that was interrupted.")
	}
	return refuse("There is no turn to undo.")
}

// pathThenWords splits what follows /undo into a path, which may hold spaces, and the words after it.
var pathThenWords = regexp.MustCompile(`(?s)^(.*?)((?:\s+(?:skip|anyway|shared))*)$`)

// undoPath puts one file back, and leaves the conversation as it is.
func undoPath(ctx context.Context, c call) machine.CommandDone {
	env, err := c.Env()
	if err != nil {
		return fail(err)
	}
	split := pathThenWords.FindStringSubmatch(c.arg)
	name := split[1]
	c.arg = split[2]
	// The last name is not resolved, since the turn may have made it a link.
	folder, err := env.Workspace.Jail.Resolve(filepath.Dir(filepath.Clean(name)))
	if err != nil {
		return fail(err)
	}
	var r machine.Rewinding
	var ok, cut bool
	c.Driver.Read(func(state *machine.State) {
		cut = state.Rewind != nil
		r, ok = machine.UndoingPath(state, filepath.Join(folder.Name, filepath.Base(name)))
	})
	switch {
	case cut:
		return refuse("The last /undo or /redo was interrupted. Send one of them alone first, to finish or reverse it.")
	case !ok:
		return refuse("No turn has a change to %s that can be taken back; `/diff session` lists the files. "+
			"Send /undo alone for the whole last turn. /rewind goes further back.", markdown.Code(name))
	}
	return rewind(ctx, c, "/undo "+name, r)
}

func redo(ctx context.Context, c call) machine.CommandDone {
	if !onlyOf(strings.Fields(c.arg), skipWord, filesWord) {
		return refuse("Send /redo alone, or `/redo skip` to leave files that were changed since.")
	}
	var r machine.Rewinding
	var ok bool
	c.Driver.Read(func(state *machine.State) {
		r, ok = machine.Resuming(state, true)
		if !ok {
			r, ok = machine.Redoing(state)
		}
	})
	switch {
	case !ok:
		return refuse("There is no turn to redo.")
	case r.Stranded && !c.has(filesWord):
		return refuse("There is no turn to redo, since a prompt has come after the last undo. "+
			"`/redo files` still brings back the files of %s.", quoted(r.Summary))
	}
	return rewind(ctx, c, "/redo", r)
}

// rewindTo goes back to just before a turn, or lists the turns.
func rewindTo(ctx context.Context, c call) machine.CommandDone {
	words := strings.Fields(c.arg)
	if len(words) == 0 {
		return listTurns(c)
	}
	number, err := strconv.Atoi(words[0])
	known := onlyOf(words[1:], filesWord, chatWord, skipWord, anywayWord, sharedWord)
	if err != nil || !known || c.has(filesWord) && c.has(chatWord) {
		return refuse("Send /rewind to list the turns, and `/rewind N` to go back to before one. " +
			"Add `files` or `chat` for only that half.")
	}
	var only event.Half
	if c.has(filesWord) {
		only = event.FilesOnly
	}
	if c.has(chatWord) {
		only = event.ChatOnly
	}

	var r machine.Rewinding
	var problem string
	c.Driver.Read(func(state *machine.State) {
		switch {
		case state.Rewind != nil && state.Rewind.Redo:
			problem = "The last /redo was interrupted. Send /redo to finish it, or /undo to reverse it."
		case number < 1 || number > len(state.Turns):
			problem = fmt.Sprintf("There is no turn %d. Send /rewind to list the turns.", number)
		default:
			r = machine.Undoing(state, len(state.Turns)-number+1, only)
		}
	})
	if problem != "" {
		return refuse("%s", problem)
	}
	return rewind(ctx, c, "/rewind", r)
}

func listTurns(c call) machine.CommandDone {
	var lines []string
	c.Driver.Read(func(state *machine.State) {
		for i, turn := range state.Turns {
			line := fmt.Sprintf("%d. %s", i+1, markdown.Escape(machine.Summary(turn.Parts)))
			if files, _ := turn.Footprint.Files(); len(files) > 0 {
				line += " (" + phrase.Count(len(files), "file") + ")"
			}
			lines = append(lines, line)
		}
	})
	if lines == nil {
		return answer(nil, "There is no turn yet.")
	}
	return answer(nil, "%s\n\nSend `/rewind N` to go back to just before turn N. Add `files` or `chat` for only that half.",
		strings.Join(lines, "\n"))
}

// rewind checks every path before it writes any, so a conflict changes nothing.
func rewind(ctx context.Context, c call, name string, r machine.Rewinding) machine.CommandDone {
	if c.DryRun {
		return refuse("This is a dry run, so %s changes nothing.", name)
	}
	env, err := c.Env()
	if err != nil {
		return fail(err)
	}
	typed := strings.TrimSpace(name + " " + strings.Join(strings.Fields(c.arg), " "))
	report := rewindReport{Rewinding: r, jail: env.Workspace.Jail, movedHead: movedHead(ctx, env, r.Footprint.HeadWas)}
	if report.movedHead != "" && len(r.Intent.Changes) > 0 && !c.has(anywayWord) {
		return refuse("Nothing was changed. %s Then send %s again, or send `%[2]s anyway` to put the files back under the "+
			"HEAD that there is now.", report.movedHead, typed)
	}

	restorer := restorer{env: env, snapshot: c.Journal.Get}
	restorer.spareShared = !c.has(sharedWord) && !r.Intent.Redo && !r.Resumed
	steps, conflicts := restorer.plan(ctx, r)
	if ctx.Err() != nil {
		return fail(ctx.Err())
	}
	if len(conflicts) > 0 && !c.has(skipWord) {
		ways := fmt.Sprintf("Send `%s skip` to leave those as they are and do the rest.", typed)
		if restorer.spareShared && slices.ContainsFunc(r.Intent.Changes, func(c event.Change) bool { return c.Shared }) {
			ways += fmt.Sprintf(" `%s shared` takes back what may be the other session's too.", typed)
		}
		return refuse("Nothing was changed, because%s\n%s", bullets(conflicts), ways)
	}
	report.conflicts = conflicts
	report.Intent.Changes = changesOf(steps)
	report.inPlace = map[string]bool{}
	for _, s := range steps {
		report.inPlace[s.Path] = s.inPlace && !r.Resumed // one that was cut has not yet told of its work
	}

	if err := c.task.Commit(ctx, report.Intent); err != nil {
		return fail(err)
	}
	c.Board().BeginEdit(report.Intent.Changes)
	report.keptFolders, err = restorer.carryOut(ctx, steps)
	c.Board().End(report.Intent.Changes)
	if err == nil {
		err = rewindReceipts(ctx, c, env, r)
	}
	if err != nil {
		reverse := event.Rewind{Redo: !r.Intent.Redo}
		return refuse("%s stopped: %s. Mend that and send %s to finish it, or send %s to reverse it.",
			name, markdown.Escape(err.Error()), r.Intent.Command(), reverse.Command())
	}
	return machine.CommandDone{Result: event.Rewound{}, Answer: report.String(), Failed: report.fellShort()}
}

// rewindReceipts has each tool take back, or do again, what it did besides changing files.
func rewindReceipts(ctx context.Context, c call, env effect.Env, r machine.Rewinding) error {
	receipts := slices.Clone(r.Footprint.Receipts)
	if !r.Intent.Redo {
		slices.Reverse(receipts)
	}
	for _, receipt := range receipts {
		t := tool.Find(c.Tools, receipt.Tool)
		if t == nil || t.Rewind == nil {
			return fmt.Errorf("the tool %s is not there to take back its call", receipt.Tool)
		}
		if err := t.Rewind(ctx, env.Workspace, receipt.Undo, r.Intent.Redo); err != nil {
			return fmt.Errorf("%s: %w", receipt.Tool, err)
		}
	}
	return nil
}

// movedHead says how to put git's HEAD back where it was, or returns "" if it is there.
func movedHead(ctx context.Context, env effect.Env, was *event.Head) string {
	if was == nil || was.Commit == "" { // before the first commit there is nowhere to go back to
		return ""
	}
	now := env.Head(ctx)
	way := "git reset --soft " + was.Commit[:min(len(was.Commit), 12)]
	switch {
	case now == *was || now.Commit == "":
		return ""
	case was.Branch == "" && now.Branch != "":
		way = "git switch --detach " + was.Commit[:min(len(was.Commit), 12)]
	case was.Branch != now.Branch:
		way = "git switch " + was.Branch
	}
	return fmt.Sprintf("Git's HEAD has moved from %s to %s, and tenon never rewrites refs or the index. The way back is %s.",
		describeHead(*was), describeHead(now), markdown.Code(way))
}

func describeHead(h event.Head) string {
	return markdown.Code(strings.TrimSpace(fmt.Sprintf("%s %.12s", h.Branch, h.Commit)))
}
