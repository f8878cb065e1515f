//go:build unix

package peers

import (
	"os/exec"
	"strconv"
	"strings"
	"testing"
)

func BenchmarkGrep(b *testing.B) {
	rg, root := findPeer(b, "rg", "BENCH_RG"), goSource(b)
	for _, c := range []struct {
		name, pattern string
		ignoreCase    bool
	}{
		{"literal", "ErrUnexpectedEOF", false},
		{"common-literal", "return nil", false},
		{"prefix", `func \(\w+ \*\w+\) Close`, false},
		{"inner-literal", `\w+Error\(`, false},
		{"alternatives", "TODO|FIXME|Deprecated", false},
		{"no-literal", `\b[A-Z]{4}[0-9]{3}\b`, false},
		{"no-literal-words", `[a-z]{8}\s[a-z]{8}\s[a-z]{8}`, false},
		{"ignore-case", "deadline exceeded", true},
		{"ignore-case-folds", "socket", true},
	} {
		b.Run(c.name, func(b *testing.B) {
			// ripgrep gets its cheapest way to the same answer: it only counts, and its classes are ASCII as RE2's are.
			args := []string{"--no-config", "--hidden", "--no-require-git", "--no-ignore-global", "--no-unicode", "--count", "--no-filename"}
			if c.ignoreCase {
				args = append(args, "--ignore-case")
			}
			args = append(args, "--", c.pattern, root)
			tenon, peer := duel(b, ours(b, root, "grep", map[string]any{"pattern": c.pattern, "ignore_case": c.ignoreCase}), func() (sum int) {
				out, err := exec.Command(rg, args...).Output()
				must(b, err)
				for count := range strings.FieldsSeq(string(out)) {
					n, err := strconv.Atoi(count)
					must(b, err)
					sum += n
				}
				return sum
			})
			b.ReportMetric(median(tenon.cpu), "tenon-cpu-ms")
			b.ReportMetric(median(peer.cpu), "peer-cpu-ms")
		})
	}
}
