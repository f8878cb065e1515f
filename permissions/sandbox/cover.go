package sandbox

import (
	"os"
	"slices"

	"github.com/tenon/tenon/permissions"
)

// noCover makes the gate treat a command as if there were no sandbox.
const noCover permissions.Cover = ""

// Cover says how well a command with these parts could be confined now. It gives
// no cover where the sandbox would let a secret through, or would make git go wrong.
func (s *Sandbox) Cover(parts []permissions.Part) permissions.Cover {
	name, err := s.Kind()
	if err != nil {
		return noCover
	}
	found, complete := s.scan()
	if !complete {
		return noCover
	}
	s.latest.Store(&found)

	cover := kinds()[name].cover
	switch {
	case cover == permissions.Partial && s.leaksWithoutMounts(parts, found):
		return noCover
	case cover == permissions.Full && s.interruptsGit(parts, found):
		return noCover
	case name == "firejail" && os.Geteuid() != 0 && s.needsStandIns(parts, found): // only root may mount them there
		return noCover
	}
	return cover
}

// leaksWithoutMounts reports whether the command could reach a secret under
// Landlock alone, which cannot close what is inside a folder that it opens for writing.
func (s *Sandbox) leaksWithoutMounts(parts []permissions.Part, found findings) bool {
	if len(within(s.jail.Folders().Roots, s.hiddenPaths())) > 0 {
		return true
	}
	readsUnnamedFiles := slices.ContainsFunc(parts, func(part permissions.Part) bool { return part.Wide })
	return readsUnnamedFiles && len(within(s.tops(), found.secret)) > 0
}

// needsStandIns reports whether a writing command runs git, which without them calls each tracked secret modified.
func (s *Sandbox) needsStandIns(parts []permissions.Part, found findings) bool {
	writes := slices.ContainsFunc(parts, func(part permissions.Part) bool { return part.Risk != permissions.Read })
	return writes && slices.ContainsFunc(parts, isGit) && s.tracksAny(found.secret)
}

// interruptsGit reports whether the sandbox would stop git half way through a change, at a tracked file that it
// cannot read or replace. What the command's words alone show is in Part.NoSandbox.
func (s *Sandbox) interruptsGit(parts []permissions.Part, found findings) bool {
	return slices.ContainsFunc(parts, func(part permissions.Part) bool {
		if !isGit(part) || part.Risk == permissions.Read || len(part.Words) < 2 {
			return false
		}
		switch part.Words[1] {
		case "add", "commit":
			return s.tracksAny(found.secret)
		case "checkout", "switch", "stash", "merge", "rebase", "pull", "cherry-pick", "revert", "am":
			return s.tracksAny(slices.Concat(found.secret, found.guarded))
		}
		return false
	})
}

func isGit(part permissions.Part) bool { return len(part.Words) > 0 && part.Words[0] == "git" }
