package event

import (
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"io/fs"
	"path/filepath"
	"slices"
)

// Change takes a path from one version to another. A tool declares one in its action, or tenon observes it.
// Before and After name blobs, and an empty name is "nothing there".
type Change struct {
	Path   string `json:"path"`
	Before string `json:"before,omitempty"`
	After  string `json:"after,omitempty"`

	// An observed change has the type and the permissions of each side.
	// A link's blob is its target, and a folder's is NoBytes.
	BeforeMode fs.FileMode `json:"before_mode,omitempty"`
	AfterMode  fs.FileMode `json:"after_mode,omitempty"`
	Secret     bool        `json:"secret,omitempty"` // it may hold secrets, so its content is never shown
	// MovedIn says that After came from where no checkpoint looks, so the workspace may hold its only copy.
	MovedIn bool `json:"moved_in,omitempty"`
	// Linked says that the path became a hard link to another file, which a write in place would change too.
	Linked bool `json:"linked,omitempty"`
	// Shared says that another session may have made it, in whole or in part.
	Shared bool `json:"shared,omitempty"`

	// A declared change is to an ordinary file.
	Perm    fs.FileMode `json:"perm,omitempty"`    // of both sides; the usual ones if zero
	Folders int         `json:"folders,omitempty"` // how many above it were made for it
	Editor  bool        `json:"editor,omitempty"`  // an editor makes it, and may do so after tenon has died
	// The encodings in which the two sides are shown, unless they are UTF-8 or have a BOM.
	BeforeEncoding string `json:"before_encoding,omitempty"`
	AfterEncoding  string `json:"after_encoding,omitempty"`
}

// Version is one side of a change. The zero value is "nothing there".
type Version struct {
	Hash string
	Mode fs.FileMode
}

// From is the side before the change.
func (c Change) From() Version { return c.version(c.Before, c.BeforeMode) }

// To is the side after it.
func (c Change) To() Version { return c.version(c.After, c.AfterMode) }

func (c Change) version(hash string, mode fs.FileMode) Version {
	if hash == "" {
		return Version{}
	}
	return Version{hash, cmp.Or(mode, c.Perm)}
}

// MadeFolders are the changes that made the folders above a declared file, the outermost first.
// Their permissions are not known.
func (c Change) MadeFolders() (made []Change) {
	dir := c.Path
	for range c.Folders {
		dir = filepath.Dir(dir)
		made = slices.Insert(made, 0, Change{Path: dir, After: NoBytes, AfterMode: fs.ModeDir})
	}
	return made
}

// OnlyFolder reports whether neither side is a file or a link.
func (c Change) OnlyFolder() bool {
	return !c.From().HasContent() && !c.To().HasContent()
}

// Exists reports whether anything is there.
func (v Version) Exists() bool { return v.Hash != "" }

// HasContent reports whether it is a file or a link, and so has a blob.
func (v Version) HasContent() bool { return v.Exists() && !v.Mode.IsDir() }

// SameContent compares the type and the bytes, but not the permissions.
func (v Version) SameContent(other Version) bool {
	return v.Hash == other.Hash && v.Mode.Type() == other.Mode.Type()
}

// ModeOf is what a version keeps of a file's mode.
func ModeOf(info fs.FileInfo) fs.FileMode {
	if info.Mode()&fs.ModeSymlink != 0 { // whose permissions mean nothing, and cannot be set
		return fs.ModeSymlink
	}
	return info.Mode() & (fs.ModeType | fs.ModePerm | fs.ModeSetuid | fs.ModeSetgid | fs.ModeSticky)
}

// Hash is the name of a blob, and so of a file's version: its SHA-256 in hex.
func Hash(data []byte) string {
	sum := sha256.Sum256(data)
	return hex.EncodeToString(sum[:])
}

// NoBytes is the Hash of nothing.
const NoBytes = "e3b0c44298fc1c149afbf4c8996fb92427ae41e4649b934ca495991b7852b855"

// Checkpoint is what the workspace held before work that does not declare its changes, such as a command or a hook.
// It is on disk before that work begins, and an Observed follows it.
type Checkpoint struct {
	Call  int    `json:"call,omitempty"`  // or 0 for the hooks of a turn's start or end
	Files string `json:"files,omitempty"` // its name in the store. If none could be taken, no Observed follows
	Head  Head   `json:"head,omitzero"`
	Moved Move   `json:"moved,omitzero"` // how the checkout has moved since, if a kill has left this open
}

// Head is where git's HEAD is, in the workspace's repository.
type Head struct {
	Commit string `json:"commit,omitempty"`
	Branch string `json:"branch,omitempty"`
}

// Observed is what has changed since the Checkpoint before it.
type Observed struct {
	Call      int         `json:"call,omitempty"`
	Changes   []Change    `json:"changes,omitempty"` // in the order of their paths
	Uncovered []Uncovered `json:"uncovered,omitempty"`
	Head      Head        `json:"head,omitzero"`
	Late      bool        `json:"late,omitempty"`  // it was seen only after a crash, so it may hold later work of the user's
	Error     string      `json:"error,omitempty"` // why the changes are not known
}

// Uncovered is a path that has changed, and that checkpoints leave out.
type Uncovered struct {
	Path    string `json:"path"`
	Why     Skip   `json:"why"`
	New     bool   `json:"new,omitempty"` // it was not there before
	Deleted bool   `json:"deleted,omitempty"`
}

// Skip is why checkpoints leave a path out.
type Skip string

// The reasons.
const (
	Ignored    Skip = "ignored" // by git
	TooLarge   Skip = "too_large"
	Unreadable Skip = "unreadable"
	OddName    Skip = "odd_name"      // one that is not UTF-8
	Special    Skip = "special"       // a socket, a FIFO or a device
	GitData    Skip = "git"           // a .git, or in one
	Theirs     Skip = "other_session" // another session changed it meanwhile
)

// Rewind is the intent to undo the last turns, or to redo the last undo.
type Rewind struct {
	Redo    bool     `json:"redo,omitempty"`
	Changes []Change `json:"changes,omitempty"`
	Turns   int      `json:"turns,omitempty"` // how many an undo takes back, if that is more than one
	Only    Half     `json:"only,omitempty"`
	// Some, with FilesOnly, says that it is about the paths of Changes alone. The rest of the turns' work stands.
	Some bool `json:"some,omitempty"`
}

// Half is the part of a turn that a rewind is limited to.
type Half string

// The halves.
const (
	FilesOnly Half = "files" // the conversation stays as it is
	ChatOnly  Half = "chat"  // the files do
)

// TurnCount is how many turns an undo is about.
func (r Rewind) TurnCount() int { return max(r.Turns, 1) }

// Command is the slash command that finishes it, if it was cut.
func (r Rewind) Command() string {
	if r.Redo {
		return "/redo"
	}
	return "/undo"
}

// Rewound says that the Rewind before it is over.
type Rewound struct{}
