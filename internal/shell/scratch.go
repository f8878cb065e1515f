package shell

import (
	"path"
	"slices"
	"strings"

	"github.com/tenon/tenon/permissions"
)

// systemTmp is where a sandboxed command sees the session's scratch files, and whatever else is carried there.
const systemTmp = "/tmp"

// judgeScratch corrects the judgement of rm and mv for scratch files, which are nobody's work and end with the session.
func (r *run) judgeScratch() {
	operands := parse(r.words, "").operands
	if len(operands) == 0 {
		return
	}
	isWork := func(w word) bool { return !r.isScratch(w) }
	last := operands[len(operands)-1]
	switch {
	case among(r.name, "rm unlink"):
		mayRedirect := func(p permissions.Part) bool { return among(p.Words[0], "mv ln") }
		isPlain := r.depth == unwrappedDepth && !hasUnknown(r.words)
		if isPlain && !slices.ContainsFunc(operands, isWork) && !slices.ContainsFunc(r.Parts, mayRedirect) {
			r.part.Risk = permissions.Write
			r.part.Prefix = 0
		}
	case r.name == "mv" && slices.ContainsFunc(operands[:len(operands)-1], isWork):
		// Work that is put aside there would be lost. Once approved, it goes to the real /tmp.
		if place, _ := r.look(last.text); place.Zone == permissions.Scratch {
			r.Paths = append(r.Paths, permissions.Path{Name: last.text, Zone: permissions.Outside})
		}
	}
}

// isScratch reports whether a word can only mean scratch files.
func (r *run) isScratch(w word) bool {
	folder, _ := path.Split(w.text)
	at := r.at.startsOf(w.text)
	if w.unknown || climbs(w.text) || len(at) == 0 || w.glob && strings.ContainsAny(folder, "*?[{") {
		return false
	}
	return !slices.ContainsFunc(at, func(dir string) bool {
		name := clean(join(dir, w.text))
		parent, _ := r.look(path.Dir(name))
		place, _ := r.look(name)
		mayBeCarried := name == systemTmp || w.glob && path.Dir(name) == systemTmp
		return mayBeCarried || parent.Zone != permissions.Scratch || place.Zone != permissions.Scratch
	})
}
