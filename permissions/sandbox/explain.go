package sandbox

import (
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"

	"github.com/tenon/tenon/permissions"
)

// These match the errors that programs print when a sandbox stops them.
var (
	fileError = regexp.MustCompile(`(?i)[:\]] (permission denied|read-only file system|operation not permitted|` +
		`device or resource busy|EACCES|EROFS|EPERM)|\((permission denied|read-only file system)\)|(isn't|not) writable`)
	networkError = regexp.MustCompile(`(?i)[:\]] (network is unreachable|could not resolve|temporary failure in name|` +
		`dial (tcp|udp))|EAI_AGAIN|ENETUNREACH|UnknownHostException`)
	refusalError = regexp.MustCompile(`(?i)[:\]] (connection refused|couldn't connect to server)|ECONNREFUSED`)
	memoryError  = regexp.MustCompile(`(?i)[:\]] (cannot allocate|out of memory|memory exhausted)|MemoryError`)
	signalError  = regexp.MustCompile(`(?i)kill: .*operation not permitted|kill EPERM`)
	tmpName      = regexp.MustCompile(`/tmp/[\w.-]+`)
)

// maxTmpNames bounds the look-ups for one output.
const maxTmpNames = 100

// witness is what is known of how a command was confined, and of what it ran into.
type witness struct {
	sandbox *Sandbox
	kind    kind
	access  permissions.Risk
	proxied bool
	ownTmp  bool
	tried   atomic.Pointer[attempts] // nil until it has ended
}

// Explain says which of the sandbox's limits a command seems to have met, or is "" if none. For one that failed or
// ran out of time it goes by what the kernel counted too, since such a command often prints nothing.
func (c Command) Explain(output string, failed bool) string {
	w := c.witness
	if w == nil {
		return ""
	}
	var tried attempts
	if counted := w.tried.Load(); counted != nil && failed {
		tried = *counted
	}
	var causes []string
	if signalError.MatchString(output) {
		causes = append(causes, "It can signal only what it started itself; the background tool stops a background command.")
		output = signalError.ReplaceAllString(output, "") // which reads like an error about a file
	}
	if fileError.MatchString(output) {
		causes = append(causes, w.fileLimits())
	}
	if w.sandbox.opts.MemoryMB > 0 && memoryError.MatchString(output) {
		causes = append(causes, "It limits each process's memory to sandbox.memory_mb.")
	}
	if name := w.hiddenTmpName(output); failed && name != "" {
		causes = append(causes, "It has a /tmp of its own, without the user's "+name+".")
	}
	direct := tried.direct || networkError.MatchString(output)
	refused := tried.refused || refusalError.MatchString(output)
	switch {
	case w.sandbox.opts.Network:
	case w.kind.network == noNetwork && (direct || refused || fileError.MatchString(output)):
		causes = append(causes, "It has no network, and reaches no other command's server.")
	case direct && w.proxied:
		causes = append(causes, "Its only way out is the proxy in $HTTPS_PROXY, and something tried to connect, "+
			"or to look up a name, without it.")
	case direct:
		causes = append(causes, "It reaches no other machine.")
	case refused:
		causes = append(causes, "Nothing listened on a port of localhost. A server that you started in the sandbox "+
			"is within reach, but may still be starting or have ended: check on it, and try again. "+
			"A service of the user's needs the rule write:run_command(host:localhost:PORT).")
	}
	if len(causes) == 0 {
		return ""
	}
	return "[This ran in a sandbox. " + strings.Join(causes, " ") +
		" If that is what blocked it, set outside_sandbox to ask the user.]"
}

func (w *witness) fileLimits() string {
	const closed = "Secret files and the user's Unix sockets are closed."
	if w.access == permissions.Read {
		return "It reads only the workspace and writes nothing. " + closed
	}
	return "It writes only to " + w.sandbox.writablePlaces(w.kind) + ". " + closed
}

// hiddenTmpName finds a path in the output that only the real /tmp has.
func (w *witness) hiddenTmpName(output string) string {
	if !w.ownTmp {
		return ""
	}
	own := w.sandbox.session.folder().tmp()
	for _, path := range tmpName.FindAllString(output, maxTmpNames) {
		if hasName(path) && !hasName(filepath.Join(own, tmpEntry(path))) {
			return path
		}
	}
	return ""
}
