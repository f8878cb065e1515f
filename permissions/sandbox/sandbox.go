// Package sandbox confines a command that the user did not approve. A reading
// command sees the workspace and the system's programs, and writes nothing. A
// writing one sees all but credentials, and writes only to the workspace, to temporary
// files and to caches of its own. A session's commands share those and a loopback,
// and their only way out is a proxy that the caller supplies.
//
// On Linux the confining is done by this same program, started again, so a main
// that uses the package must call Enable. Of tenon it imports only permissions and jail.
package sandbox

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"sync/atomic"

	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

var enabled atomic.Bool

// Enable says that this program may be started again to confine a command. Call it from main.
func Enable() { enabled.Store(true) }

// init turns a process that was started with one of the flags below into a helper or a keeper. In main it
// would first pay for the start-up of every other package, which doubles what a sandbox costs.
func init() { //nolint:gochecknoinits // as above
	if len(os.Args) < 3 {
		return
	}
	var err error
	switch flag := os.Args[1]; flag {
	case helperFlag:
		err = runHelper(os.Args[2:])
	case keeperFlag, linkedKeeperFlag:
		err = keep(flag == linkedKeeperFlag, os.Args[2:])
	default:
		return
	}
	fmt.Fprintln(os.Stderr, "the sandbox failed:", err)
	os.Exit(126) // as a shell does for a command that it cannot execute
}

// The first argument of a process that is to confine a command, or to be its keeper.
const (
	helperFlag       = "--confine"
	keeperFlag       = "--keep-command"
	linkedKeeperFlag = "--keep-linked-command"
)

// Options are the user's settings.
type Options struct {
	// Kind is "auto" or empty for the best at hand, "off", or one of "namespaces",
	// "bubblewrap", "landlock", "seatbelt", "firejail" and "docker".
	Kind     string
	Network  bool
	Readable []string // more folders for a reading command
	Writable []string // more folders for a writing command
	Personal []string // the user's own folders, such as skills, whose secret files are hidden too
	Confined bool     // a reading command is kept from the rest of a repository that the workspace is a folder of
	PassEnv  []string // globs for the secret variables that a program gets though nobody approved it
	MemoryMB int      // zero for no limit
	Image    string   // for Docker
}

// Check refuses options that make no sense.
func (o Options) Check() error {
	_, known := kinds()[o.Kind]
	switch {
	case !known && !slices.Contains([]string{"", "auto", "off"}, o.Kind):
		return fmt.Errorf("there is no sandbox %.80q; "+
			"use auto, off, namespaces, bubblewrap, landlock, seatbelt, firejail or docker", o.Kind)
	case o.Kind == "docker" && (o.Image == "" || strings.HasPrefix(o.Image, "-")):
		return errors.New("the docker sandbox needs an image; set sandbox.image")
	case o.MemoryMB < 0:
		return errors.New("sandbox.memory_mb cannot be negative")
	}
	return nil
}

// kind is one way to confine.
type kind struct {
	cover   permissions.Cover
	network network
	ownTmp  bool // it can mount the session's /tmp
	wrap    func(l limits, argv []string) (Command, error)
}

// network is how a kind of sandbox lets a command reach the proxy, and no further.
type network int

const (
	noNetwork     network = iota // it cannot
	ownNamespace                 // tenon listens in the command's network namespace
	someHostPorts                // the command may connect to certain ports of the user's loopback
)

func kinds() map[string]kind {
	return map[string]kind{
		"namespaces": {permissions.Full, ownNamespace, true, namespaces},
		"bubblewrap": {permissions.Full, ownNamespace, true, bubblewrap},
		"landlock":   {permissions.Partial, noNetwork, false, landlockOnly}, // its rules for a port hold for every host
		"seatbelt":   {permissions.Full, someHostPorts, false, seatbelt},
		"firejail":   {permissions.Full, ownNamespace, false, firejail},
		"docker":     {permissions.Full, noNetwork, true, docker},
	}
}

// Sandbox confines the commands of one workspace. It is safe for concurrent use.
type Sandbox struct {
	opts    Options
	jail    *jail.Jail
	scanner scanner
	// latest is left by Cover for the WrapCommand that follows it. No question comes between the two, so it is still fresh.
	latest     atomic.Pointer[findings]
	probeOnce  func() (string, error)
	probed     atomic.Bool
	session    *Session  // nil if each command is on its own
	cachesOnce sync.Once // marks the caches as used
	seeded     sync.Map  // a *sync.Once for each seed of the caches
}

// New tries nothing until it is first asked what it covers.
func New(opts Options, j *jail.Jail) *Sandbox {
	s := &Sandbox{opts: opts, jail: j}
	s.probeOnce = sync.OnceValues(s.probe)
	return s
}

// PassEnv returns Options.PassEnv.
func (s *Sandbox) PassEnv() []string { return s.opts.PassEnv }
