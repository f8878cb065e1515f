// Command tenon-mcp is "tenon mcp" as a program of its own, with no model client and no loop.
package main

import (
	"os"

	"github.com/tenon/tenon/bridge/mcp"
)

func main() { os.Exit(mcp.Main()) }
