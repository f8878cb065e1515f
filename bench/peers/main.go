//go:build linux

// Peers measures what bench/README.md reports, and prints its tables. It drives the programs
// in bin/ and their peers from outside, and fails unless each has done the work that was timed.
//
// Start it with the script beside it, which makes the namespaces that it needs.
package main

import (
	"flag"
	"fmt"
	"log"
	"maps"
	"net"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// bench is what the sections share.
type bench struct {
	scratch, bin, npm string
	peers, write      bool
	rounds            int
	model             *model
}

func main() {
	log.SetFlags(0)
	b := &bench{bin: get(filepath.Abs("bin"))}
	flag.StringVar(&b.scratch, "scratch", "", "an empty folder on a disk")
	flag.StringVar(&b.npm, "npm", "", "the node_modules that holds the peers")
	flag.BoolVar(&b.peers, "peers", false, "measure the peers too")
	flag.BoolVar(&b.write, "write", false, "put the tables and the chart in bench/")
	flag.IntVar(&b.rounds, "rounds", 5, "how many figures a median is taken of")
	flag.Parse()
	if slices.ContainsFunc(get(net.InterfaceAddrs()), reachesOut) {
		log.Fatal("there is a network here; run bench/peers/run")
	}
	if b.write && !b.peers {
		log.Fatal("the page compares with the peers, so -write needs -peers")
	}
	if b.rounds < 1 {
		log.Fatal("-rounds must be 1 or more")
	}
	b.model = newModel()
	sections := map[string]func() []table{"agents": b.agents, "scale": b.scale, "search": b.search, "parts": b.parts}
	names := flag.Args()
	if len(names) == 0 {
		names = []string{"agents", "scale", "search", "parts"}
	}
	for _, name := range names {
		if sections[name] == nil {
			log.Fatalf("there is no section %q; choose from %v", name, slices.Sorted(maps.Keys(sections)))
		}
		start := time.Now()
		for _, t := range sections[name]() {
			fmt.Println(t)
			if b.write {
				t.replaceIn("bench/README.md")
			}
		}
		log.Printf("(%s took %s)\n\n", name, time.Since(start).Round(time.Second))
	}
}

func reachesOut(a net.Addr) bool {
	ip, ok := a.(*net.IPNet)
	return !ok || !ip.IP.IsLoopback()
}

// folder makes a new one in the scratch folder.
func (b *bench) folder() string { return get(os.MkdirTemp(b.scratch, "")) }

func writeFile(path, content string) {
	must(os.MkdirAll(filepath.Dir(path), 0o700))
	must(os.WriteFile(path, []byte(content), 0o600))
}

// must ends the run, and the end of its namespace ends all that it started.
func must(err error) {
	if err != nil {
		log.Panic(err)
	}
}

func get[T any](value T, err error) T {
	must(err)
	return value
}

func ms(d time.Duration) float64 { return d.Seconds() * 1000 }

func median(of []float64) float64 { return slices.Sorted(slices.Values(of))[len(of)/2] }

// timed is how many ms f takes.
func timed(f func()) float64 {
	start := time.Now()
	f()
	return ms(time.Since(start))
}

// inTurn gives the median of each measure. They take turns, so that a busy machine
// slows all alike, after a round that warms the caches.
func inTurn(rounds int, measures ...func() float64) (medians []float64) {
	taken := make([][]float64, len(measures))
	for range rounds + 1 {
		for i, measure := range measures {
			taken[i] = append(taken[i], measure())
		}
	}
	for _, all := range taken {
		medians = append(medians, median(all[1:]))
	}
	return medians
}
