package permissions

import (
	"slices"
	"strconv"
	"strings"
)

// localHost comes before the port in the name of a service on the user's loopback. A rule must give the port,
// because all of the user's services share that one name.
const localHost = "localhost:"

// Connection is a sandboxed command's wish to reach a host, on any port.
func Connection(host string) Action { return Action{Tool: commandTool, Risk: Write, Host: host} }

// localConnection is its wish to reach a service on the user's loopback.
func localConnection(port int) Action { return Connection(localHost + strconv.Itoa(port)) }

// Connects reports whether the action is a Connection.
func (a Action) Connects() bool { return a.Tool == commandTool && a.Host != "" }

// LocalPorts lists the ports of the user's loopback that rules open to sandboxed commands.
func (p Policy) LocalPorts() (ports []int) {
	for _, g := range p.Allow {
		digits, isLocal := strings.CutPrefix(strings.ToLower(g.pattern), hostPrefix+localHost)
		port, err := strconv.ParseUint(digits, 10, 16)
		if isLocal && err == nil && port > 0 && p.allows(localConnection(int(port))) {
			ports = append(ports, int(port))
		}
	}
	slices.Sort(ports)
	return slices.Compact(ports)
}

func (r Rule) namesHost() bool { return strings.HasPrefix(strings.ToLower(r.pattern), hostPrefix) }
