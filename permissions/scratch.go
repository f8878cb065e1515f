package permissions

import "slices"

// Scratch is the zone of a session's own temporary files, which end with it.
const Scratch Zone = "scratch"

// IsScratchName reports whether a new file with this name in /tmp is to be a scratch file. Only in auto mode do
// commands write any, and a rule that names the path shows that the user means the real one.
func (p Policy) IsScratchName(path string) bool {
	named := func(g Grant) bool { return g.matchesPath(p, path) }
	return p.Mode == ModeAuto && !p.Freezes(path) && !slices.ContainsFunc(p.Allow, named)
}

func (a Action) changesScratch() bool {
	return slices.ContainsFunc(a.Paths, func(p Path) bool { return p.Zone == Scratch && a.riskTo(p) != Read })
}
