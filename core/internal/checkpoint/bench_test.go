package checkpoint

import (
	"fmt"
	"os"
	"os/exec"
	"testing"
)

// BenchmarkTree measures checkpoints beside git status, in the repository that TENON_BENCH_TREE names.
// It adds one file there. README.md has the figures.
func BenchmarkTree(b *testing.B) {
	tree := os.Getenv("TENON_BENCH_TREE")
	if tree == "" {
		b.Skip("set TENON_BENCH_TREE to a git repository that may be written to")
	}
	p := newProject(b, tree)
	b.Run("git status", func(b *testing.B) {
		for b.Loop() {
			p.must(exec.Command("git", "-C", tree, "status", "--porcelain").Run())
		}
	})
	first := p.open("first")
	b.Run("first checkpoint", func(b *testing.B) {
		for b.Loop() {
			p.must(first.Forget())
			p.take(first)
		}
		b.ReportMetric(float64(p.size())/1e6, "MB-stored")
	})
	b.Run("first checkpoint of a later session", func(b *testing.B) {
		before := p.size()
		for i := 0; b.Loop(); i++ {
			p.take(p.open(fmt.Sprint("later-", i)))
		}
		b.ReportMetric(float64(p.size()-before)/1e3/float64(b.N), "kB-added/op")
	})
	b.Run("changing command", func(b *testing.B) {
		p.take(first)
		for i := 0; b.Loop(); i++ {
			p.Head(b.Context())
			name := p.take(first)
			p.write("changed.txt", fmt.Append(nil, b.N, i))
			p.Head(b.Context())
			p.since(first, name)
		}
	})
}
