package sandbox

import (
	"os"
	"slices"

	"github.com/tenon/tenon/permissions/internal/subtree"
)

// limits is a sandbox in terms that every kind can be built from. Each path exists and has no link in it.
type limits struct {
	dir      string   // where the command starts
	roots    []string // the workspace
	readable []string // nil for everything
	live     []string // readable folders that get new files meanwhile, so that mounts must hide their secrets
	writable []string
	hidden   []string // credentials, and tenon's own state
	shown    []string // library folders inside that state, which stay open but for their secrets
	secret   []string // files and folders of the workspace, and of the personal folders
	replaced []string // secret files that git must not take for changed or empty
	standIns []string // for each of those, what a mount covers it with
	frozen   []string // inside what is writable, but not to be changed
	pinned   []string // folders above those, which must not be swapped for others
	sockets  []string // writable folders that only sandboxed commands use, so that their Unix sockets may be reached

	tmp       string   // the folder to mount over /tmp, if any
	carried   []string // the entries of the real /tmp to mount in that
	tmpIsOurs bool     // none of those is the user's

	kept     bool  // a keeper is the command's parent
	linked   bool  // and gets a link to tenon
	ports    []int // of the user's loopback, which a command with no namespace may reach
	network  bool
	memoryMB int
	image    string // for Docker
}

// share opens a temporary folder of the session's.
func (l *limits) share(dir string) {
	if !subtree.Holds(l.writable, dir) {
		l.writable = append(l.writable, dir)
		l.sockets = append(l.sockets, dir)
	}
}

// covered lists what mounts must hide, each after any folder that holds it. The secrets of a reading
// command are left to Landlock where that can hide them, since git then still finds them unchanged.
func (l limits) covered() []string {
	if l.readable == nil || l.live != nil || landlockVersion() == 0 {
		return slices.Concat(outermost(slices.Concat(l.hidden, l.secret)), outermost(within(l.shown, l.secret)))
	}
	return outermost(l.hidden)
}

// shownIn lists what stays readable in a folder that is covered.
func (l limits) shownIn(folder string) []string { return within([]string{folder}, l.shown) }

// baseLimits are those that reading and writing commands share.
func (s *Sandbox) baseLimits(found findings) limits {
	folders := s.jail.Folders()
	hidden := s.hiddenPaths()
	return limits{
		dir:      s.jail.Dir(),
		roots:    folders.Roots,
		hidden:   hidden,
		shown:    libraryIn(folders, hidden),
		secret:   found.secret,
		network:  s.opts.Network,
		memoryMB: s.opts.MemoryMB,
		image:    s.opts.Image,
	}
}

// allowReading opens the workspace, its repositories and what programs need to start.
func (s *Sandbox) allowReading(l *limits, r request) {
	folders := s.jail.Folders()
	project := slices.Concat(s.tops(), s.gitDirs(), folders.Library, s.opts.Readable, s.opts.Writable)
	l.readable = slices.Concat(systemFolders(), toolFolders(folders, r.Getenv("PATH")), existing(project...))
	// Git stops at an include that it cannot read, so those of the user's config are opened.
	// One in the repository's config could name any file, so it stays closed.
	for _, top := range s.repositoryTops(*r.found) {
		personal := existing(s.jail.GitStartup(top).Personal...)
		l.readable = append(l.readable, slices.DeleteFunc(personal, s.jail.IsSecret)...)
	}
	if r.server {
		l.readable = append(l.readable, existing(r.readable...)...)
		l.live = l.roots
	} else {
		l.secret = slices.Concat(l.secret, s.outsideConfinement())
	}
}

// allowWriting opens the workspace and git's data, and freezes the guarded files among them.
// It returns the guarded files that are missing, and must be removed if the command makes them.
func (s *Sandbox) allowWriting(l *limits, r request) (mustNotAppear []string) {
	folders, gitDirs := s.jail.Folders(), s.gitDirs()
	writable := slices.Concat(folders.Roots, gitDirs, s.opts.Writable)
	l.writable = outermost(existing(writable...))

	// Only what exists can be frozen, so a missing folder of hooks is made.
	for _, folder := range within(l.writable, r.found.hooks) {
		if _, err := os.Lstat(folder); err == nil {
			continue
		}
		if err := os.MkdirAll(folder, 0o755); err == nil {
			r.found.guarded = append(r.found.guarded, folder)
		}
	}
	// A rule closes a path, not a file. So the file must not get a new path by a move of the folder that it is in.
	guarded := slices.Clone(r.found.guarded)
	for _, path := range r.found.secret {
		if s.jail.IsGuarded(path) {
			guarded = append(guarded, path)
		}
	}
	guards := guardStartup(within(l.writable, append(guarded, gitDirs...)), gitDirs, folders.Roots)
	l.frozen = guards.frozen
	l.pinned = guards.pinned
	return guards.missing
}
