//go:build linux

package main

import (
	"encoding/json"
	"log"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"time"
)

// toolResult is that of an MCP call.
type toolResult struct {
	Content           []struct{ Text string }
	StructuredContent struct {
		Lines, Paths []json.RawMessage
		Omitted      int
	}
}

func (p *process) initializeMCP() *process {
	client := object{"name": "bench", "version": "0"}
	p.call("initialize", object{"protocolVersion": "2025-06-18", "capabilities": object{}, "clientInfo": client}, nil)
	p.send(object{"method": "notifications/initialized"})
	return p
}

func (p *process) use(tool string, args object) (result toolResult) {
	p.call("tools/call", object{"name": tool, "arguments": args}, &result)
	return result
}

// search sets tenon-mcp beside the reference MCP file server and ripgrep, on the Go source tree.
func (b *bench) search() []table {
	if !b.peers {
		return nil
	}
	goroot := strings.TrimSpace(string(get(exec.Command("go", "env", "GOROOT").Output())))
	root := get(filepath.EvalSymlinks(filepath.Join(goroot, "src")))
	ours := program{argv: []string{filepath.Join(b.bin, "tenon-mcp"), "--root", root}, home: b.folder()}
	theirs := program{argv: []string{filepath.Join(b.npm, ".bin/mcp-server-filesystem"), root}, home: b.folder()}
	t := table{{"Over MCP", "`tenon-mcp`", "Peer", "Lead", "The peer is"}}
	add := func(work, peer, unit string, values []float64) {
		lead := figure(values[1]/values[0], "×")
		t = append(t, []string{work, figure(values[0], unit), figure(values[1], unit), lead, peer})
	}
	const reference = "server-filesystem"
	start := func(server program) func() float64 {
		return func() float64 {
			p := server.start(root).initializeMCP()
			defer p.stop()
			return ms(time.Since(p.started))
		}
	}
	add("Spawn to the answer to `initialize`", reference, " ms", inTurn(b.rounds, start(ours), start(theirs)))
	tenon, peer := ours.start(root).initializeMCP(), theirs.start(root).initializeMCP()
	defer tenon.stop()
	defer peer.stop()
	add("Resident then", reference, " MiB", []float64{resident(tenon.cmd.Process.Pid), resident(peer.cmd.Process.Pid)})

	compare := func(tool string, args object, other func() int) []float64 {
		var found, want int
		took := inTurn(b.rounds, func() float64 {
			return timed(func() {
				r := tenon.use(tool, args).StructuredContent
				found = len(r.Lines) + len(r.Paths) + r.Omitted
			})
		}, func() float64 { return timed(func() { want = other() }) })
		if found != want || want == 0 {
			log.Fatalf("%s %v found %d, and its peer %d", tool, args, found, want)
		}
		return took
	}
	const tests = "**/*_test.go"
	add("`glob` for `"+tests+"`", reference, " ms", compare("glob", object{"pattern": tests}, func() int {
		return strings.Count(peer.use("search_files", object{"path": root, "pattern": tests}).Content[0].Text, root)
	}))
	ripgrep := strings.Join(strings.Fields(string(get(exec.Command("rg", "--version").Output())))[:2], " ")
	for _, c := range [][2]string{
		{"a literal", "ErrUnexpectedEOF"},
		{"a literal, ignoring case", "(?i)deadline exceeded"},
		{"alternatives", "TODO|FIXME|Deprecated"},
		{"an expression with a literal inside", `\w+Error\(`},
		{"one with no literal", `\b[A-Z]{4}[0-9]{3}\b`},
	} {
		took := compare("grep", object{"pattern": c[1]}, func() int { return countMatches(c[1], root) })
		add("`grep` for "+c[0], ripgrep, " ms", took)
	}
	return []table{t}
}

// countMatches gives ripgrep its cheapest way to the same answer: it only counts, and its classes are ASCII as RE2's are.
func countMatches(pattern, root string) (sum int) {
	cmd := exec.Command("rg", "--no-config", "--hidden", "--no-require-git", "--no-ignore-global", "--no-unicode",
		"--count", "--no-filename", "--", pattern, root)
	for count := range strings.FieldsSeq(string(get(cmd.Output()))) {
		sum += get(strconv.Atoi(count))
	}
	return sum
}
