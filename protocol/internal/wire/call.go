package wire

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/tenon/tenon/core/event"
)

// CallID has nine letters and digits, the one form that every server takes.
func CallID(id int) string { return fmt.Sprintf("c%08d", id) }

var badInName = regexp.MustCompile(`[^a-zA-Z0-9_-]|^$`)

// ToolName replaces what servers refuse in a tool's name, which a model may have made up.
func ToolName(name string) string {
	return fmt.Sprintf("%.64s", badInName.ReplaceAllString(name, "_"))
}

// CutShort is for the calls of a reply that ran into the output limit. If the last
// has blank arguments, which would pass for whole and run, it makes them invalid.
func CutShort(calls []event.Call) {
	if n := len(calls); n > 0 && strings.TrimSpace(calls[n-1].Args) == "" {
		calls[n-1].Args = "{"
	}
}
