//go:build unix

package peers

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenon/tenon/core/builtin"
	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions/jail"
	"github.com/tenon/tenon/permissions/secret"
)

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func goSource(b *testing.B) string {
	out, err := exec.Command("go", "env", "GOROOT").Output()
	must(b, err)
	dir, err := filepath.EvalSymlinks(filepath.Join(strings.TrimSpace(string(out)), "src"))
	must(b, err)
	return dir
}

func findPeer(b *testing.B, program, variable string) string {
	path, err := exec.LookPath(cmp.Or(os.Getenv(variable), program))
	if err != nil {
		skip(b, "put "+program+" on PATH, or name it in "+variable)
	}
	return path
}

// skip prints its reason, because that of a skipped benchmark is shown only with -v.
func skip(b *testing.B, reason string) {
	_, _ = os.Stdout.WriteString(b.Name() + " is skipped: " + reason + "\n")
	b.SkipNow()
}

// ours returns a function that calls one of tenon's tools, and gives how much it found.
func ours(b *testing.B, root, name string, args map[string]any) func() int {
	j, err := jail.New(jail.Folders{Roots: []string{root}})
	must(b, err)
	raw, err := json.Marshal(args)
	must(b, err)
	w, tools := &tool.Workspace{Jail: j, Secrets: &secret.Masker{}}, builtin.Tools()
	t := tools[slices.IndexFunc(tools, func(t *tool.Tool) bool { return t.Name == name })]
	return func() int {
		plan, err := t.Prepare(b.Context(), w, raw)
		must(b, err)
		result, err := plan.Run(b.Context(), func(string) {})
		must(b, err)
		data, err := json.Marshal(result.Data)
		must(b, err)
		var found struct {
			Lines, Paths []json.RawMessage
			Omitted      int
		}
		must(b, json.Unmarshal(data, &found))
		return len(found.Lines) + len(found.Paths) + found.Omitted
	}
}

// times are those of one side's runs, in ms.
type times struct{ wall, cpu []float64 }

func (t *times) take(b *testing.B, run func() int) int {
	cpu, start := cpuTime(b), time.Now()
	found := run()
	t.wall = append(t.wall, time.Since(start).Seconds()*1000)
	t.cpu = append(t.cpu, (cpuTime(b)-cpu).Seconds()*1000)
	return found
}

// cpuTime is that of this process and of its children that have ended.
func cpuTime(b *testing.B) (sum time.Duration) {
	for _, who := range []int{syscall.RUSAGE_SELF, syscall.RUSAGE_CHILDREN} {
		var usage syscall.Rusage
		must(b, syscall.Getrusage(who, &usage))
		sum += time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
	}
	return sum
}

func median(of []float64) float64 { return slices.Sorted(slices.Values(of))[len(of)/2] }

// duel runs the two in turn, so that a busy machine slows both alike.
func duel(b *testing.B, tenon, peer func() int) (t, p times) {
	want := peer() // the first run of each warms the caches
	tenon()
	for b.Loop() {
		if ours, theirs := t.take(b, tenon), p.take(b, peer); ours != want || theirs != want {
			b.Fatalf("tenon found %d and its peer %d", ours, theirs)
		}
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(float64(want), "found")
	b.ReportMetric(median(t.wall), "tenon-ms")
	b.ReportMetric(median(p.wall), "peer-ms")
	b.ReportMetric(median(p.wall)/median(t.wall), "speedup")
	return t, p
}
