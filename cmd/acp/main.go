// Command tenon-acp is "tenon acp" as a program of its own.
package main

import (
	"os"

	"github.com/tenon/tenon/bridge/acp"
)

func main() { os.Exit(acp.Main()) }
