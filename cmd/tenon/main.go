// Command tenon is the whole program: the chat, one-shot runs, and the ACP and MCP servers.
package main

import (
	"os"

	"github.com/tenon/tenon/bridge/cli"
)

func main() { os.Exit(cli.Main()) }
