// Entropy measures whether the entropy gate helps a model. It has "tenon calibrate" try the
// requests in cases/, prints a table and draws two charts. See README.md.
package main

import (
	"bytes"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"log"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"sync"
)

const system = "You are a coding agent. Do what the user asks in the workspace, with relative paths."

// arm is a way to run the model. Each workspace lists its files in AGENTS.md, and the
// model has no tool to look further, so that its first step is its decision.
type arm struct {
	name, system string
	off          []string
}

func arms() []arm {
	off := []string{
		"read_file", "list_dir", "glob", "grep", "git", "git_add", "git_commit", "gh", "diagnostics", "symbols",
		"web_search", "web_fetch", "screenshot", "uteke_recall", "uteke_document", "cora_search", "background",
		"delete_file", "todo_write", "spawn_agent", "remember", "recall",
	}
	return []arm{
		{"plain", system, append([]string{"ask_user"}, off...)},
		{"told", system + " If the request could mean more than one file, do not guess: call ask_user.", off},
	}
}

type run struct{ tenon, model, cases, dir string }

func main() {
	var r run
	flag.StringVar(&r.tenon, "tenon", "bin/tenon", "the program")
	flag.StringVar(&r.model, "model", "offline", "the model; its key or host comes from the environment")
	flag.StringVar(&r.dir, "dir", "", "a folder for the trials; those that it already has are not run again")
	flag.StringVar(&r.cases, "cases", "bench/entropy/cases", "a folder with a file for each workspace and its requests")
	chart := flag.String("chart", "", "an SVG file to draw the charts in")
	parallel := flag.Int("parallel", 1, "how many requests are made at once")
	workspaces := flag.Int("workspaces", 10, "how many to use at most, each with 20 requests")
	flag.Parse()
	log.SetFlags(0)
	if r.dir == "" {
		log.Fatal("name a folder with -dir")
	}
	r.dir = filepath.Join(r.dir, url.QueryEscape(r.model))
	calibration, err := r.try(arms()[0], "")
	var tried [][]trial
	if err == nil {
		tried, err = r.tryAll(max(*workspaces, 1), max(*parallel, 1))
	}
	if err != nil {
		log.Fatal(err)
	}
	fitted := fit(calibration)
	fmt.Print(table(tried[0], tried[1], fitted))
	if *chart != "" {
		if err := os.WriteFile(*chart, []byte(charts(tried[0], tried[1], fitted)), 0o644); err != nil {
			log.Fatal(err)
		}
	}
}

// tryAll gives the trials of each arm.
func (r run) tryAll(workspaces, parallel int) ([][]trial, error) {
	suites, err := os.ReadDir(r.cases)
	if err != nil {
		return nil, err
	}
	suites = suites[:min(workspaces, len(suites))]
	arms := arms()
	trials := make([][]trial, len(arms)*len(suites))
	errs := make([]error, len(trials))
	var running sync.WaitGroup
	places := make(chan struct{}, parallel)
	for i := range trials {
		places <- struct{}{}
		running.Go(func() {
			trials[i], errs[i] = r.try(arms[i/len(suites)], suites[i%len(suites)].Name())
			<-places
		})
	}
	running.Wait()
	plain := slices.Concat(trials[:len(suites)]...)
	told := slices.Concat(trials[len(suites):]...)
	return [][]trial{plain, told}, errors.Join(errs...)
}

// try runs one file of cases, or with no name the built-in ones.
func (r run) try(a arm, suite string) (trials []trial, _ error) {
	saved := filepath.Join(r.dir, a.name+"-"+suite+".jsonl")
	out, err := os.ReadFile(saved)
	if errors.Is(err, fs.ErrNotExist) {
		out, err = r.calibrate(a, suite)
		if err == nil {
			err = os.WriteFile(saved, out, 0o644)
		}
	}
	dec := json.NewDecoder(bytes.NewReader(out))
	for err == nil && dec.More() {
		trials = append(trials, trial{})
		err = dec.Decode(&trials[len(trials)-1])
	}
	return trials, err
}

func (r run) calibrate(a arm, suite string) ([]byte, error) {
	home := filepath.Join(r.dir, a.name+"-"+suite)
	var config string
	for _, name := range a.off {
		config += "tools." + name + ".off = true\n"
	}
	config += fmt.Sprintf("memory.off = true\nmodels.%q.window = 4096\n", r.model)
	if err := os.MkdirAll(home, 0o700); err != nil {
		return nil, err
	}
	if err := os.WriteFile(filepath.Join(home, "config.toml"), []byte(config), 0o600); err != nil {
		return nil, err
	}
	cmd := exec.Command(r.tenon, "calibrate", "--dry-run", "--json", "--model", r.model)
	if suite != "" {
		cmd.Args = append(cmd.Args, filepath.Join(r.cases, suite))
	}
	var problem bytes.Buffer
	cmd.Stderr = &problem
	cmd.Env = append(os.Environ(), "TENON_HOME="+home, "TENON_SYSTEM_PROMPT="+a.system)
	log.Println("trying", a.name, suite)
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("%s: %w\n%s", cmd, err, &problem)
	}
	return out, nil
}
