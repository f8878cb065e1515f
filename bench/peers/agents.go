//go:build linux

package main

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/tenon/tenon/bench/internal/chart"
)

const (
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

	firstChange = measure{"First turn with a command, among 20,000 files", " ms", 0}
	laterChange = measure{"A later one", " ms", 0}
	load        = measure{"Load a session of 200 calls", " ms", 0}
	join        = measure{"Join it while its turn runs", " ms", 0}
	taskBytes   = measure{"Sent to the model over one task", " KB", 0}
	lastRequest = measure{"Of that, the last request", " KB", 0}
	everyday    = []measure{firstChange, laterChange, load, join, taskBytes, lastRequest}
)

// prepare starts an agent for the first time, which warms the caches and lets it set up its home.
// It does the work that is measured only once, and leaves a long session behind.
func (b *bench) prepare(a agent, dir, repository string) (map[measure]float64, history) {
	p := a.start(dir)
	defer p.stop()
	b.open(p.initialize(), dir).greet()
	took := map[measure]float64{}
	took[taskBytes], took[lastRequest] = b.task(a, p)
	took[firstChange], took[laterChange] = b.change(a, p, repository)
	return took, b.open(p, dir).fill(a)
}

// try starts an agent, and gives it each piece of work in a session of its own.
func (b *bench) try(a agent, dir string, words *script, long history) map[measure]float64 {
	p := a.start(dir)
	defer p.stop()
	at, greeting := b.open(p.initialize(), dir).greet()
	time.Sleep(idleDelay)
	took := map[measure]float64{
		firstText: ms(at.Sub(p.started)), memory: resident(p.cmd.Process.Pid), heap: held(p.cmd.Process.Pid, "Pss_Anon"),
		request: float64(greeting.sizes[0]) / 1000, installed: size(a.installed...),
	}
	s := b.open(p, dir)
	steps, _ := s.work(s.reads(a.read, 7, 1000)...)
	took[toolStep] = median(steps)
	took[cancel] = s.cancel()
	s = session{p, b.model, long.id, dir}
	took[load] = s.load(long)
	if a.joins {
		took[join] = s.join(a, long)
	}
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
		agents = append(agents, b.codex(), b.opencode(), b.gemini(), b.pi())
	}
	dir := b.folder()
	words := flood(deltas)
	taken := map[measure][][]float64{} // for each agent, a value a round
	for _, m := range slices.Concat(measures, everyday) {
		taken[m] = make([][]float64, len(agents))
	}
	keep := func(i int, took map[measure]float64) {
		for m, value := range took {
			taken[m][i] = append(taken[m][i], value)
		}
	}
	repository := b.repository()
	var histories []history
	for i, a := range agents {
		took, long := b.prepare(a, dir, repository)
		keep(i, took)
		histories = append(histories, long)
	}
	for range b.rounds {
		for i, a := range agents {
			keep(i, b.try(a, dir, words(), histories[i]))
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
	return []table{figures, leads, everydayTable(agents, taken)}
}

func everydayTable(agents []agent, taken map[measure][][]float64) table {
	t := table{{"Everyday work"}, {"Keeps what a command changes, for undo"}}
	for _, a := range agents {
		t[0] = append(t[0], a.name)
		if a.checkUndo != nil {
			t[1] = append(t[1], "yes")
		} else {
			t[1] = append(t[1], "no")
		}
	}
	for _, m := range everyday {
		row := []string{m.name}
		for _, values := range taken[m] {
			if len(values) == 0 {
				row = append(row, "not measured")
			} else {
				row = append(row, figure(median(values), m.unit))
			}
		}
		t = append(t, row)
	}
	return t
}

func (m measure) lead(ours, peers []float64, under floor) []string {
	row := []string{m.name, fmt.Sprint(m.goal, "×")}
	for _, value := range ours {
		if len(peers) == 0 {
			row = append(row, "not measured")
		} else if lead := slices.Min(peers) / value; lead < m.goal {
			row = append(row, figure(min(lead, m.goal-0.1), "×, **short**")) // never rounded up to the goal
		} else {
			row = append(row, figure(lead, "×"))
		}
	}
	if under.what == "" {
		return append(row, "", "", "")
	}
	return append(row, figure(under.value, m.unit), under.what, figure(ours[0]/under.value, "×"))
}
