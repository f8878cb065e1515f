package shell

import (
	"path"
	"path/filepath"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"

	"github.com/tenon/tenon/permissions"
)

// Loss is what a command destroys. Its paths are absolute.
type Loss struct {
	// Paths are deleted with all that is in them. One that is a link stands for the link itself.
	Paths []string
	// Unnamed says that files may be destroyed which are not at Paths now. Within has folders that they are in.
	Unnamed bool
	Within  []string
	// Elsewhere describes something that is destroyed and that is no file of a work tree, such as a remote branch.
	Elsewhere string

	indirect bool // Paths rest on where cd or "~" leads, which the environment can change
}

// Certain reports whether exactly what is at Paths now is destroyed, and nothing else.
func (l Loss) Certain() bool {
	return len(l.Paths) > 0 && !l.Unnamed && l.Elsewhere == "" && !l.indirect
}

const (
	// notFileDestroyers are the destroyers whose work is on a device, in a service or on another machine.
	notFileDestroyers = "wipefs mkfs mkswap fdisk parted dropdb crontab docker docker-compose podman kubectl helm " +
		"terraform gh aws gcloud redis-cli"
	// gitDataDestroyers are the subcommands that destroy git's own data, or a remote's.
	gitDataDestroyers = "push branch stash reflog gc prune update-ref filter-branch filter-repo"

	unwrappedDepth = 2 // of a program that the command itself names: one for the line, and one for the program
)

// noteLoss adds what a destructive part destroys. It is called before the part is added.
func (r *run) noteLoss() {
	name := path.Base(r.name)
	program, _, _ := strings.Cut(name, ".") // as in mkfs.ext4
	switch {
	case among(r.name, "rm unlink"):
		r.noteRemoval()
	case among(program, notFileDestroyers):
		r.Loss.Elsewhere = "what " + program + " destroys"
	case name == "git" && len(r.words) > 0 && among(r.words[0].text, gitDataDestroyers):
		r.Loss.Elsewhere = "what git " + r.words[0].text + " destroys"
	case name == "git":
		r.noteWithin(".")
	default:
		r.Loss.Unnamed = true
	}
}

func (r *run) noteRemoval() {
	// Whatever ran before it, or runs beside it, may have moved something onto its paths.
	mayMove := func(p permissions.Part) bool {
		return (p.Risk != permissions.Read || p.Wide) && !among(p.Words[0], "rm unlink rmdir")
	}
	isExpanded := func(w word) bool { return !w.known() }
	if r.unordered || r.depth != unwrappedDepth || slices.ContainsFunc(r.Parts, mayMove) ||
		slices.ContainsFunc(r.words, isExpanded) {
		r.Loss.Unnamed = true
	}
	r.Loss.indirect = r.Loss.indirect || r.hasChangedDir()

	for _, w := range parse(r.words, "").operands {
		r.Loss.indirect = r.Loss.indirect || strings.HasPrefix(w.text, "~")
		switch {
		case w.unknown || w.text == "" || climbs(w.text):
			r.Loss.Unnamed = true
		case w.glob:
			r.noteWithin(globFolder(w.text))
		default:
			r.noteRemoved(w.text)
		}
	}
}

// noteRemoved follows every link but one at the end of the name, as rm does.
func (r *run) noteRemoved(name string) {
	folder, base := path.Split(name)
	if among(base, ". .. ~") {
		folder, base = name, ""
	}
	for _, dir := range r.resolve(folder) {
		r.Loss.Paths = append(r.Loss.Paths, filepath.Join(dir, base))
	}
}

func (r *run) noteWithin(folder string) {
	r.Loss.Unnamed = true
	r.Loss.Within = append(r.Loss.Within, r.resolve(folder)...)
}

// resolve lists the places that a folder's name may mean. If those could be any, it marks the loss as unnamed.
func (r *run) resolve(folder string) (places []string) {
	at := r.at.startsOf(folder)
	r.Loss.Unnamed = r.Loss.Unnamed || at == nil
	for _, dir := range at {
		name := clean(join(dir, folder))
		place, _ := r.look(name)
		if name == systemTmp && place.Zone == permissions.Scratch { // what is no scratch file is in the real one
			place.Name = name
		}
		places = append(places, place.Name)
	}
	return places
}

// runsInOrder reports whether what a statement holds runs at most once, one part after another, before what follows.
func runsInOrder(s *syntax.Stmt) bool {
	if s.Background || s.Coprocess {
		return false
	}
	switch c := s.Cmd.(type) {
	case nil, *syntax.CallExpr, *syntax.Subshell, *syntax.Block:
		return true
	case *syntax.BinaryCmd:
		return c.Op == syntax.AndStmt || c.Op == syntax.OrStmt
	}
	return false
}
