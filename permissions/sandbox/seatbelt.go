package sandbox

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"

	"github.com/tenon/tenon/permissions/internal/subtree"
)

// seatbeltBase is what every command gets. Of two rules for one operation the later wins. But a rule for a single
// operation, such as file-read-data, beats one for its family, file-read*, whatever their order.
const seatbeltBase = `(version 1)
(deny default)
(allow process-exec process-fork file-read-metadata ipc-posix-sem pseudo-tty)
(allow signal (target same-sandbox))
(allow system-socket (socket-domain AF_UNIX))
` + seatbeltProcesses + seatbeltDevices + seatbeltServices + seatbeltHereDocuments + seatbeltBackDoors

// seatbeltProcesses hides the environment of other processes, tenon's with its keys among them. The kernel gives that
// out through the sysctl kern.procargs2 and as process-info, which "deny default" leaves open.
const seatbeltProcesses = `(deny process-info*)
(allow process-info* (target self))
(allow process-info* (target same-sandbox))
(allow sysctl-read
	(sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.") (sysctl-name-prefix "vm.") (sysctl-name-prefix "sysctl.")
	(sysctl-name-prefix "net.routetable.") (sysctl-name-prefix "kern.os") (sysctl-name-prefix "kern.max")
	(sysctl-name-prefix "kern.ipc.") (sysctl-name-prefix "kern.tcsm_") (sysctl-name-prefix "kern.usrstack")
	(sysctl-name-prefix "kern.proc.pid.") (sysctl-name-prefix "kern.proc.pgrp.")
	(sysctl-name "kern.argmax") (sysctl-name "kern.boottime") (sysctl-name "kern.hostname") (sysctl-name "kern.version")
	(sysctl-name "kern.ngroups") (sysctl-name "kern.secure_kernel") (sysctl-name "kern.hv_vmm_present"))
(allow sysctl-write (sysctl-name "kern.grade_cputype"))
`

// seatbeltDevices lets a command make terminals, and open only those that it made.
const seatbeltDevices = `(allow file-read* (literal "/") (literal "/dev") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read* file-write* (literal "/dev/null") (literal "/dev/zero") (subpath "/dev/fd")
	(literal "/dev/tty") (literal "/dev/ptmx")
	(require-all (regex #"^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
(allow file-ioctl (literal "/dev/null") (literal "/dev/tty") (literal "/dev/ptmx") (regex #"^/dev/ttys[0-9]+$"))
`

// seatbeltServices names users, logs, watches files, and tells the network's settings, without which uv stops. The shared
// memory is Python's and the notifications'. The keychain, the clipboard and the launching of apps stay closed.
// So does the service that names the user's temporary folder: mktemp turns to $TMPDIR only when that fails.
const seatbeltServices = `(allow mach-lookup
	(global-name "com.apple.system.opendirectoryd.libinfo") (global-name "com.apple.system.notification_center")
	(global-name "com.apple.logd") (global-name "com.apple.FSEvents")
	(global-name "com.apple.SystemConfiguration.configd"))
(allow ipc-posix-shm* (ipc-posix-name-prefix "/psm_"))
(allow ipc-posix-shm-read* (ipc-posix-name "apple.shm.notification_center"))
`

// seatbeltHereDocuments is for the bash of macOS, which ignores $TMPDIR for those. It uses /var/tmp if that looks writable.
const seatbeltHereDocuments = `(allow file-write-data (literal "/private/var/tmp"))
(allow file-read* file-write* (regex #"^/private/var/tmp/sh-thd[-.][0-9A-Za-z]+$"))
`

// seatbeltBackDoors closes the second names that the data volume gives to files, and the two calls that change a file
// which is open only for reading: F_MAKECOMPRESSED and F_TRANSFEREXTENTS.
const seatbeltBackDoors = `(deny file-read-data
	(subpath "/System/Volumes/Data/Users") (subpath "/System/Volumes/Data/private") (subpath "/System/Volumes/Data/Volumes"))
(deny system-fcntl (fcntl-command 80 110))
`

// seatbeltTrust lets a command have certificates checked, which Go's programs and Apple's libraries leave to the system.
// That service has a network of its own, so only a command with a way out gets it.
const seatbeltTrust = `(allow mach-lookup
	(global-name "com.apple.trustd.agent") (global-name "com.apple.TrustEvaluationAgent"))
`

// seatbeltNetwork opens IP, and the ways in which macOS looks up names.
const seatbeltNetwork = `(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow system-socket)
(allow file-read* (literal "/private/var/run/resolv.conf"))
(allow mach-lookup (global-name "com.apple.dnssd.service") (global-name "com.apple.networkd")
	(global-name "com.apple.SystemConfiguration.DNSConfiguration"))
`

// seatbeltServe lets a command listen on the user's own loopback. No rule can tell its servers from the user's
// services, so connecting is allowed port by port.
const seatbeltServe = `(allow network-bind network-inbound (local ip "localhost:*"))
`

// seatbelt confines a command on macOS.
func seatbelt(l limits, argv []string) (Command, error) {
	p := seatbeltProfile{text: seatbeltBase}
	if l.readable == nil {
		p.text += "(allow file-read*)\n"
	}
	closed := slices.Concat(l.hidden, l.secret, l.frozen)
	p.addRule("allow file-read*", "subpath", l.readable)
	p.addRule("allow file-read* file-write*", "subpath", l.writable)
	p.addRule("deny file-write*", "subpath", l.frozen)
	p.addRule("deny file-write-unlink", "literal", slices.Concat(l.writable, l.pinned, movableParents(l, closed)))
	p.addRule("deny file-read-data file-write* file-link file-clone", "subpath", l.hidden)
	p.addRule("allow file-read-data", "subpath", l.shown)
	p.addRule("deny file-read-data file-write* file-link file-clone", "subpath", l.secret)
	if l.network {
		p.text += seatbeltNetwork
	} else if l.kept {
		p.text += seatbeltServe
	}
	if l.network || len(l.ports) > 0 {
		p.text += seatbeltTrust
	}
	for _, port := range l.ports {
		p.text += fmt.Sprintf("(allow network-outbound (remote tcp \"localhost:%d\"))\n", port)
	}
	p.addRule("allow network-bind network-inbound network-outbound", "subpath", l.sockets)
	return externalCommand("/usr/bin/sandbox-exec", slices.Concat(p.flags, []string{"-p", p.text, "--"}, argv)...)
}

// movableParents lists the folders above the paths that a command could rename. A rule closes a path and not a file,
// so a secret would be open under its folder's new name. A mount, as on Linux, moves along.
func movableParents(l limits, paths []string) (parents []string) {
	for _, path := range paths {
		for dir := filepath.Dir(path); subtree.Holds(l.writable, dir) && dir != filepath.Dir(dir); dir = filepath.Dir(dir) {
			parents = append(parents, dir)
		}
	}
	slices.Sort(parents)
	return slices.Compact(parents)
}

// seatbeltProfile passes each path as a parameter, so that none is read as part of the profile.
type seatbeltProfile struct {
	text  string
	flags []string // "-D" and "NAME=PATH" for each parameter
}

func (p *seatbeltProfile) addRule(action, filter string, paths []string) {
	if len(paths) == 0 { // a rule with no filter would match every path
		return
	}
	p.text += "(" + action
	for _, path := range paths {
		name := "P" + strconv.Itoa(len(p.flags)/2)
		p.flags = append(p.flags, "-D", name+"="+path)
		p.text += fmt.Sprintf(` (%s (param "%s"))`, filter, name)
	}
	p.text += ")\n"
}
