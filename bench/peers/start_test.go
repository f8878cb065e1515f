//go:build linux

package peers

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"strings"
	"syscall"
	"testing"
	"time"
)

// The parameters of initialize.
const (
	mcpHello = `{"protocolVersion":"2025-06-18","capabilities":{},"clientInfo":{"name":"bench","version":"0"}}`
	acpHello = `{"protocolVersion":1,"clientCapabilities":{}}`
)

// BenchmarkInitialize times each MCP server from its spawn to its answer to
// initialize, in a network namespace that is made before the clock starts.
func BenchmarkInitialize(b *testing.B) {
	const tenon = "../../bin/tenon-mcp"
	peer, root := findPeer(b, "mcp-server-filesystem", "BENCH_SERVER_FILESYSTEM"), b.TempDir()
	if _, err := os.Stat(tenon); err != nil {
		skip(b, "run make build first")
	}
	duelStarts(b, root, mcpHello, []string{tenon, "--root", root}, []string{peer, root})
}

// BenchmarkAgentStart times "tenon acp" in the same way against tenon-acp, which links none of the terminal.
func BenchmarkAgentStart(b *testing.B) {
	if _, err := os.Stat("../../bin/tenon-acp"); err != nil {
		skip(b, "run make build first")
	}
	duelStarts(b, b.TempDir(), acpHello, []string{"../../bin/tenon", "acp"}, []string{"../../bin/tenon-acp"})
}

func duelStarts(b *testing.B, home, params string, tenon, peer []string) {
	var ms, mib [2][]float64
	for b.Loop() {
		for i, argv := range [][]string{tenon, peer} {
			took, resident := initialize(b, home, argv, params)
			ms[i], mib[i] = append(ms[i], took.Seconds()*1000), append(mib[i], resident)
		}
	}
	b.ReportMetric(0, "ns/op")
	for i, who := range []string{"tenon", "peer"} {
		b.ReportMetric(median(ms[i]), who+"-ms")
		b.ReportMetric(median(mib[i]), who+"-MiB")
	}
}

func initialize(b *testing.B, home string, argv []string, params string) (took time.Duration, residentMiB float64) {
	cmd := exec.Command("/bin/sh", append([]string{"-c", `echo; read -r _; exec "$@"`, "sh"}, argv...)...)
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + home, "DO_NOT_TRACK=1", "NO_UPDATE_NOTIFIER=1"}
	cmd.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNET,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Getuid(), Size: 1}},
	}
	stdin, err := cmd.StdinPipe()
	must(b, err)
	stdout, err := cmd.StdoutPipe()
	must(b, err)
	if cmd.Start() != nil {
		skip(b, "there are no user namespaces")
	}
	defer func() { _, _ = cmd.Process.Kill(), cmd.Wait() }()
	lines := bufio.NewScanner(stdout)
	lines.Scan()
	from := time.Now()
	fmt.Fprint(stdin, "\n"+`{"jsonrpc":"2.0","id":1,"method":"initialize","params":`+params+"}\n")
	if !lines.Scan() || !strings.Contains(lines.Text(), `"protocolVersion"`) {
		b.Fatalf("%s answered %q", argv[0], lines.Text())
	}
	took = time.Since(from)
	status, err := os.ReadFile(fmt.Sprintf("/proc/%d/status", cmd.Process.Pid))
	must(b, err)
	_, resident, _ := strings.Cut(string(status), "VmRSS:")
	_, err = fmt.Sscan(resident, &residentMiB)
	must(b, err)
	return took, residentMiB / 1024
}
