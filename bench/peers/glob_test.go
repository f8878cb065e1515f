//go:build unix

package peers

import (
	"encoding/json"
	"os"
	"os/exec"
	"strings"
	"testing"
)

func BenchmarkGlob(b *testing.B) {
	root := goSource(b)
	request := startServer(b, findPeer(b, "mcp-server-filesystem", "BENCH_SERVER_FILESYSTEM"), root)
	for _, c := range [][2]string{{"suffix", "**/*_test.go"}, {"braces", "**/testdata/**/*.{json,txt}"}} {
		b.Run(c[0], func(b *testing.B) {
			duel(b, ours(b, root, "glob", map[string]any{"pattern": c[1]}), func() int {
				text := request(b, "tools/call", map[string]any{"name": "search_files", "arguments": map[string]any{"path": root, "pattern": c[1]}})
				return strings.Count(text, root)
			})
		})
	}
}

// startServer runs an MCP server with no network, and returns a function that
// sends it a request and gives the text of the answer.
func startServer(b *testing.B, program, root string) func(b *testing.B, method string, params any) string {
	isolate := []string{"--map-root-user", "--net"}
	if exec.Command("unshare", append(isolate, "true")...).Run() != nil {
		skip(b, "unshare cannot make a network namespace for the server")
	}
	cmd := exec.Command("unshare", append(isolate, program, root)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + b.TempDir(), "DO_NOT_TRACK=1", "NO_UPDATE_NOTIFIER=1"}
	stdin, err := cmd.StdinPipe()
	must(b, err)
	stdout, err := cmd.StdoutPipe()
	must(b, err)
	must(b, cmd.Start())
	b.Cleanup(func() {
		_ = cmd.Process.Kill()
		_ = cmd.Wait()
	})
	to, from, id := json.NewEncoder(stdin), json.NewDecoder(stdout), 0
	request := func(b *testing.B, method string, params any) (text string) {
		id++
		must(b, to.Encode(map[string]any{"jsonrpc": "2.0", "id": id, "method": method, "params": params}))
		var answer struct {
			Result struct{ Content []struct{ Text string } }
		}
		must(b, from.Decode(&answer))
		for _, part := range answer.Result.Content {
			text += part.Text
		}
		return text
	}
	request(b, "initialize", map[string]any{
		"protocolVersion": "2025-06-18", "capabilities": struct{}{}, "clientInfo": map[string]any{"name": "bench", "version": "0"},
	})
	must(b, to.Encode(map[string]any{"jsonrpc": "2.0", "method": "notifications/initialized"}))
	return request
}
