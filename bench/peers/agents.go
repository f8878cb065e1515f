//go:build linux

package main

import (
	"fmt"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/bench/internal/chart"
)

const (
	rounds    = 5
	deltas    = 10_000
	idleDelay = 500 * time.Millisecond // after a turn, before a process counts as idle
)

// measure is a row of the comparison. Less is better in each.
type measure struct {
	name, unit string
	goal       float64 // times ahead of the best peer, or 0 for none
}

var (
	firstText = measure{"Spawn to first text", " ms", 10}
	memory    = measure{"Resident, idle", " MiB", 4}
	heap      = measure{"Of that, not from a file", " MiB", 0}
	relay     = measure{"Relay 10,000 deltas", " ms", 10}
	toolStep  = measure{"A step that reads a file", " ms", 10}
	cancel    = measure{"Cancel", " ms", 1}
	request   = measure{"First request", " KB", 3}
	installed = measure{"Installed", " MiB", 4}
	measures  = []measure{firstText, memory, heap, relay, toolStep, cancel, request, installed}
)

// try starts an agent, and gives it each piece of work in a session of its own.
func (b *bench) try(a agent, dir string, words *script) map[measure]float64 {
	p := a.start(dir)
	defer p.stop()
	at, greeting := b.open(p.initialize(), dir).greet()
	time.Sleep(idleDelay)
	took := map[measure]float64{
		firstText: ms(at.Sub(p.started)), memory: resident(p.cmd.Process.Pid), heap: held(p.cmd.Process.Pid, "Pss_Anon"),
		request: float64(greeting.sizes[0]) / 1000, installed: size(a.installed),
	}
	s := b.open(p, dir)
	steps, _ := s.work(s.reads(a.read, 7, 1000)...)
	took[toolStep] = median(steps)
	took[cancel] = s.cancel()
	s = b.open(p, dir)
	s.greet()
	took[relay] = timed(func() { s.play(words) })
	return took
}

// agents compares tenon's two programs with the peers, and with what no program could beat.
func (b *bench) agents() []table {
	agents := []agent{b.tenon("", "tenon", "acp"), b.tenon("", "tenon-acp")}
	ours := len(agents)
	if b.peers {
		agents = append(agents, b.codex(), b.opencode(), b.gemini())
	}
	dir := b.folder()
	words := flood(deltas)
	taken := map[measure][][]float64{} // for each agent, a value a round
	for _, m := range measures {
		taken[m] = make([][]float64, len(agents))
	}
	for _, a := range agents { // this warms the caches, and lets each set up its home
		p := a.start(dir)
		b.open(p.initialize(), dir).greet()
		p.stop()
	}
	for range rounds {
		for i, a := range agents {
			for m, value := range b.try(a, dir, words()) {
				taken[m][i] = append(taken[m][i], value)
			}
		}
	}
	figures := table{{"Over ACP"}}
	leads := table{{
		"Against the best peer", "Goal", agents[0].name, agents[1].name, "Floor", "The floor is", "Times the floor",
	}}
	bars := chart.Bars{Title: "Each agent as a multiple of tenon acp; shorter is better"}
	for _, a := range agents {
		figures[0] = append(figures[0], a.name)
		bars.Series = append(bars.Series, strings.Trim(a.name, "`"))
	}
	floors := b.floors(words())
	for _, m := range measures {
		row, group := []string{m.name}, chart.Group{Name: m.name}
		var medians []float64
		for i, values := range taken[m] {
			medians = append(medians, median(values))
			row = append(row, figure(medians[i], m.unit))
			group.Bars = append(group.Bars, chart.Bar{Length: medians[i] / medians[0], Label: row[i+1]})
		}
		figures = append(figures, row)
		if m.goal > 0 {
			leads = append(leads, m.lead(medians[:ours], medians[ours:], floors[m]))
			bars.Groups = append(bars.Groups, group)
		}
	}
	if b.write {
		must(os.WriteFile("bench/peers.svg", []byte(bars.SVG()), 0o644))
	}
	return []table{figures, leads}
}

func (m measure) lead(ours, peers []float64, under floor) []string {
	row := []string{m.name, fmt.Sprint(m.goal, "×")}
	for _, value := range ours {
		if len(peers) == 0 {
			row = append(row, "not measured")
		} else if lead := slices.Min(peers) / value; lead < m.goal {
			row = append(row, figure(math.Floor(lead*10)/10, "×, **short**")) // never rounded up to the goal
		} else {
			row = append(row, figure(lead, "×"))
		}
	}
	if under.what == "" {
		return append(row, "", "", "")
	}
	return append(row, figure(under.value, m.unit), under.what, figure(ours[0]/under.value, "×"))
}
