//go:build linux

package main

import (
	"fmt"
	"path/filepath"
	"strings"
	"time"
)

const (
	wrongRate = "\tfood) rate=70 ;;"
	rightRate = "\tfood) rate=7 ;;"
)

// runTests prints as pytest -v does: a line for each test, then the failures, then a count.
const runTests = `. ./lib/tax.sh
. ./lib/cart.sh
passed=0 failed=0 failures=
while read -r name kind net want; do
	total_of "$kind" "$net"
	if [ "$total" = "$want" ]; then
		result=PASSED passed=$((passed + 1))
	else
		result=FAILED failed=$((failed + 1))
		failures="${failures}FAILED $name: got $total, want $want\n"
	fi
	printf '%-72s [%3d%%]\n' "tests/cases.txt::$name $result" $(((passed + failed) / 6))
done <tests/cases.txt
printf '%b' "$failures"
echo "$failed failed, $passed passed"
[ "$failed" = 0 ]
`

// project makes a small repository in shell, which needs no toolchain. One wrong line fails 12 of its 600 tests.
// It returns the lines in which they say so.
func (b *bench) project() (dir string, failures []string) {
	dir = b.folder()
	for name, function := range map[string]string{
		"tax":   "tax_of() {\n\tcase $1 in\n" + wrongRate + "\n\t*) rate=20 ;;\n\tesac\n\ttax=$(($2 * rate / 100))\n}\n",
		"cart":  "total_of() {\n\ttax_of \"$1\" \"$2\"\n\ttotal=$(($2 + tax))\n}\n",
		"print": "print_tax() {\n\ttax_of \"$1\" \"$2\"\n\techo \"Tax: $tax\"\n}\n",
	} {
		var text strings.Builder
		text.WriteString(function)
		for i := range 34 {
			fmt.Fprintf(&text, "\n# Rounds an amount in cents down to a multiple of %d, as in region %[1]d.\n", i+2)
			fmt.Fprintf(&text, "%s_round_%d() {\n\trounded=$(($1 / %[2]d * %[2]d))\n}\n", name, i+2)
		}
		writeFile(filepath.Join(dir, "lib", name+".sh"), text.String()+"\n# End of "+name+".\n")
	}
	var cases strings.Builder
	for i := 1; i <= 600; i++ {
		name := fmt.Sprintf("test_total_of_order_%d", i)
		if i%50 == 25 {
			fmt.Fprintln(&cases, name, "food", i*100, i*107)
			failures = append(failures, fmt.Sprintf("FAILED %s: got %d, want %d", name, i*170, i*107))
		} else {
			fmt.Fprintln(&cases, name, "goods", i*100, i*120)
		}
	}
	writeFile(filepath.Join(dir, "tests/cases.txt"), cases.String())
	writeFile(filepath.Join(dir, "tests/run.sh"), runTests)
	commitAll(dir)
	return dir, failures
}

// task has an agent find and mend the wrong line.
// It returns the KB of all that it sent the model, and of the last step.
func (b *bench) task(a agent, p *process) (all, last float64) {
	dir, failures := b.project()
	calls := []call{a.search("tax_of").wanting("print.sh")}
	for _, name := range []string{"tax", "cart", "print"} {
		calls = append(calls, a.read(filepath.Join(dir, "lib", name+".sh")).wanting("End of "+name))
	}
	calls = append(calls,
		a.run("sh tests/run.sh").wanting(strings.Join(failures, `\n`)), // as JSON has it
		a.edit(filepath.Join(dir, "lib/tax.sh"), wrongRate, rightRate),
		a.run("sh tests/run.sh").wanting("0 failed, 600 passed"),
	)
	// A request for a title may come after its turn has ended.
	time.Sleep(idleDelay)
	before := b.model.received.Load()
	_, played := b.open(p, dir).work(calls...)
	time.Sleep(idleDelay)
	return float64(b.model.received.Load()-before) / 1000, float64(played.sizes[len(calls)]) / 1000
}
