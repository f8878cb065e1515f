package acp_test

import (
	"context"
	"encoding/json"
	"net"
	"os"
	"runtime"
	"runtime/pprof"
	"slices"
	"strings"
	"testing"

	"github.com/mark3labs/mcp-go/mcp"
	"github.com/mark3labs/mcp-go/server"

	"github.com/tenon/tenon/bridge/cli"
	"github.com/tenon/tenon/internal/fake"
)

const (
	asServer = "unreliable-server" // the argument that makes the program an MCP server
	probeVar = "TENON_TEST_PROBE"  // where "tenon acp" is to report on its insides
)

func TestMain(m *testing.M) {
	fake.Main(m, func() int {
		if slices.Contains(os.Args, asServer) {
			_ = server.ServeStdio(unreliable(func() { os.Exit(1) }))
			return 0
		} else if address := os.Getenv(probeVar); address != "" && slices.Contains(os.Args, "acp") {
			go report(address)
		}
		return cli.Main()
	})
}

// unreliable has a tool that answers, one that never does, and one that breaks the connection.
func unreliable(breaks func()) *server.MCPServer {
	s := server.NewMCPServer("unreliable", "1")
	for name, act := range map[string]func(context.Context){
		"answer": func(context.Context) {}, "hang": func(ctx context.Context) { <-ctx.Done() }, "break": func(context.Context) { breaks() },
	} {
		s.AddTool(mcp.NewTool(name), func(ctx context.Context, _ mcp.CallToolRequest) (*mcp.CallToolResult, error) {
			act(ctx)
			return mcp.NewToolResultText("it answered"), nil
		})
	}
	return s
}

// insides are what only the program itself can count.
type insides struct {
	Heap       uint64 // bytes that are alive
	Goroutines int
	Stacks     string
}

// report answers each byte from the address with the insides.
func report(address string) {
	conn, err := net.Dial("tcp", address)
	for err == nil {
		if _, err = conn.Read(make([]byte, 1)); err == nil {
			runtime.GC()
			runtime.GC() // which empties the pools
			var memory runtime.MemStats
			runtime.ReadMemStats(&memory)
			var stacks strings.Builder
			_ = pprof.Lookup("goroutine").WriteTo(&stacks, 1)
			err = json.NewEncoder(conn).Encode(insides{memory.HeapAlloc, runtime.NumGoroutine(), stacks.String()})
		}
	}
}
