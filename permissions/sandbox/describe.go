package sandbox

import (
	"strings"

	"github.com/tenon/tenon/permissions"
)

// Describe tells a model what a writing command can do in the sandbox. The words are part of a cached prompt, so they
// are few, and hold nothing that differs from one process to the next, such as a port or a temporary folder.
// It gives "" if there is no sandbox.
func (s *Sandbox) Describe() string {
	name, err := s.likelyKind()
	if err != nil {
		return ""
	}
	k := kinds()[name]
	facts := []string{"writes only to " + s.writablePlaces(k)}
	if k.cover == permissions.Full {
		facts = append(facts, "secret files are hidden")
	}
	if name == "docker" {
		facts = append(facts, "programs are those of the image "+s.opts.Image)
	}
	switch {
	case s.opts.Network:
		facts = append(facts, "the network is open")
	case k.network == ownNamespace:
		facts = append(facts, "commands reach each other's servers; a new host asks the user")
	case k.network == someHostPorts:
		facts = append(facts, "a new host asks the user; localhost is closed")
	default:
		facts = append(facts, "no network")
	}
	return strings.Join(facts, "; ")
}

// writablePlaces lists where a writing command can write.
func (s *Sandbox) writablePlaces(k kind) string {
	temp := "$TMPDIR"
	if s.replacesTmpIn(k) {
		temp = "the session's own /tmp"
	}
	return strings.Join(append([]string{"the workspace", temp, "its own caches"}, s.opts.Writable...), ", ")
}
