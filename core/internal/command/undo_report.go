package command

import (
	"slices"
	"strings"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/internal/effect"
	"github.com/tenon/tenon/core/internal/machine"
	"github.com/tenon/tenon/internal/markdown"
	"github.com/tenon/tenon/internal/phrase"
	"github.com/tenon/tenon/permissions/jail"
)

const maxBullets = 40 // in one list of an answer

// rewindReport tells the user what an undo or a redo has done, and what it has not.
type rewindReport struct {
	machine.Rewinding
	jail        *jail.Jail
	conflicts   []string // that the user chose to skip
	keptFolders []string // that were to go, but hold something else
	movedHead   string
	inPlace     map[string]bool // the paths that needed no change
}

// fellShort reports whether something in the workspace is not as it was, or may not be.
// What git ignores counts only if it was there before and is deleted, since most commands leave some behind.
func (r rewindReport) fellShort() bool {
	lost := func(u event.Uncovered) bool {
		return u.Why != event.Special && u.Why != event.Theirs && (u.Why != event.Ignored || u.Deleted)
	}
	return len(r.Footprint.Unobserved) > 0 || slices.ContainsFunc(r.netUncovered(), lost)
}

// netUncovered has one entry for each path, and none for a path that came and went.
func (r rewindReport) netUncovered() (net []event.Uncovered) {
	indexOf := map[string]int{}
	for _, u := range r.Footprint.Uncovered {
		if i, known := indexOf[u.Path]; known {
			net[i].Deleted = net[i].Deleted && !net[i].New || u.Deleted // what is made again is not what was lost
			continue
		}
		indexOf[u.Path] = len(net)
		net = append(net, u)
	}
	return slices.DeleteFunc(net, func(u event.Uncovered) bool { return u.New && u.Deleted })
}

func (r rewindReport) String() string {
	var text strings.Builder
	text.WriteString(r.headline())
	if done := r.done(); len(done) > 0 {
		text.WriteString(bullets(done))
	} else {
		text.WriteString(". No file was changed.\n")
	}
	section := func(heading string, items []string) {
		if len(items) > 0 {
			text.WriteString("\n" + heading + bullets(items))
		}
	}
	section("Left as they are", slices.Concat(r.conflicts, r.kept(), r.uncovered()))
	section("These ran and cannot be undone", asCode(r.Footprint.Unobserved))
	section("These were not sandboxed. What they did outside the workspace, such as a push, stays",
		asCode(r.Footprint.Unconfined))
	if r.Footprint.Late && len(r.Intent.Changes) > 0 {
		text.WriteString("\ntenon was stopped while a command ran, so this took back all that changed until the session " +
			"was next opened. If some of that is your own work, /redo brings it back.\n")
	}
	text.WriteString("\n" + r.movedHead)
	return strings.TrimSpace(text.String())
}

func (r rewindReport) headline() string {
	verb := "Undid"
	if r.Intent.Redo {
		verb = "Redid"
	}
	if r.fellShort() {
		verb = "Only partly undid"
	}
	what := quoted(r.Summary)
	if r.Intent.Some {
		return verb + " part of " + what
	}
	if later := r.Intent.TurnCount() - 1; later > 0 {
		what += " and " + phrase.Count(later, "later turn")
	}
	switch {
	case r.Intent.Only == event.ChatOnly:
		return verb + " the conversation of " + what
	case r.Intent.Only == event.FilesOnly || r.Stranded:
		return verb + " the files of " + what
	}
	return verb + " " + what
}

func (r rewindReport) done() (items []string) {
	changes := slices.DeleteFunc(slices.Clone(r.Intent.Changes), event.Change.OnlyFolder)
	if len(changes) == 0 {
		changes = slices.DeleteFunc(slices.Clone(r.Intent.Changes), func(c event.Change) bool {
			return slices.Contains(r.keptFolders, c.Path)
		})
	}
	for _, change := range changes {
		if r.inPlace[change.Path] {
			continue
		}
		verb := "restored "
		if change.After == "" {
			verb = "removed "
		}
		items = append(items, verb+r.path(change.Path))
	}
	for _, receipt := range r.Footprint.Receipts {
		items = append(items, receipt.Title)
	}
	return items
}

func (r rewindReport) kept() (items []string) {
	for _, folder := range r.keptFolders {
		items = append(items, r.path(folder)+" holds other files")
	}
	return items
}

var skipReasons = map[event.Skip]string{
	event.Ignored:    "is ignored by git",
	event.TooLarge:   "is over the size limit of a checkpoint",
	event.Unreadable: "could not be read",
	event.OddName:    "has a name that is not UTF-8",
	event.Special:    "is no ordinary file",
	event.GitData:    "is git's own data",
	event.Theirs:     "is another session's work",
}

func (r rewindReport) uncovered() (items []string) {
	for _, u := range r.netUncovered() {
		what := " changed, but "
		if u.Deleted {
			what = " was deleted, but "
		}
		items = append(items, r.path(u.Path)+what+skipReasons[u.Why])
	}
	slices.Sort(items)
	return items
}

func (r rewindReport) path(path string) string { return markdown.Code(effect.Short(r.jail, path)) }

func asCode(titles []string) (items []string) {
	for _, title := range titles {
		if item := markdown.Code(title); !slices.Contains(items, item) {
			items = append(items, item)
		}
	}
	return items
}

func quoted(summary string) string { return "“" + markdown.Escape(summary) + "”" }

func bullets(items []string) string {
	return ":\n\n- " + strings.Join(phrase.First(items, maxBullets), "\n- ") + "\n"
}
