// Package builtin holds tenon's own tools, one to a file. It imports the tool
// contract and not the loop, so that the MCP server can use them alone.
package builtin

import (
	"fmt"

	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// budget is how many bytes of text one call returns at most. It keeps a result
// under what the loop passes on whole and what MCP clients accept.
const budget = 48 << 10

// Tools is the registry.
func Tools() []*tool.Tool {
	return []*tool.Tool{
		readFile(), listDir(), glob(), grep(),
		writeFile(), editFile(), moveFile(), deleteFile(), runCommand(), background(),
		askUser(), todoWrite(), proposePlan(), SpawnAgent(),
		gitTool(), gitAdd(), gitCommit(),
		gh(), screenshot(), utekeRecall(), utekeDocument(), coraSearch(),
	}
}

// reading is the action of a call that reads one place.
func reading(place jail.Place, title string) event.Action {
	return event.Action{Action: permissions.Action{Paths: []permissions.Path{place.Path}}, Title: title}
}

// leftOut is the last line of a list that was capped, or nothing.
func leftOut(n int, what, advice string) string {
	if n == 0 {
		return ""
	}
	return fmt.Sprintf("[%d more %s left out; %s]\n", n, what, advice)
}
