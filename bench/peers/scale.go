//go:build linux

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"syscall"
	"time"
)

func (b *bench) scale() []table { return []table{b.longTurn(), b.manySessions(), b.largeRepository()} }

// longTurn sets a late step beside an early one, and beside an early one whose request is as long.
func (b *bench) longTurn() table {
	dir := b.folder()
	p := b.tenon("max_steps = 2000", "tenon", "acp").start(dir).initialize()
	defer p.stop()
	t := table{{"One turn of reads", "A step", "Its request"}}
	turn := func(n, size int) func(name string, step int) {
		s := b.open(p, dir)
		steps, played := s.work(s.reads(tenonTools{}.read, n+10, size)...)
		return func(name string, step int) {
			took := figure(median(steps[step-10:step+10]), " ms")
			t = append(t, []string{name, took, figure(float64(played.sizes[step])/1000, " KB")})
		}
	}
	long := turn(1000, 1000)
	long("Step 100", 100)
	long("Step 1,000", 1000)
	turn(100, 11_900)("Step 100, of longer files", 100)
	return t
}

func (b *bench) manySessions() table {
	t := table{{"Sessions in one process", "All open and do ten reads at once", "For each", "Resident after"}}
	for _, n := range []int{1, 10, 100} {
		dir := b.folder()
		p := b.tenon("", "tenon", "acp").start(dir).initialize()
		calls := session{dir: dir}.reads(tenonTools{}.read, 10, 1000)
		took := timed(func() {
			var all sync.WaitGroup
			for range n {
				all.Go(func() { b.open(p, dir).work(calls...) })
			}
			all.Wait()
		})
		time.Sleep(idleDelay)
		mib := figure(resident(p.cmd.Process.Pid), " MiB")
		t = append(t, []string{fmt.Sprint(n), figure(took, " ms"), figure(took/float64(n), " ms"), mib})
		p.stop()
	}
	return t
}

// largeRepository grows one repository, in memory, of empty files in folders of 20.
func (b *bench) largeRepository() table {
	dir := b.folder()
	must(syscall.Mount("tmpfs", dir, "tmpfs", 0, "nr_inodes=600000"))
	defer func() { must(syscall.Unmount(dir, syscall.MNT_DETACH)) }()
	must(exec.Command("git", "init", "--quiet", dir).Run())
	t := table{{
		"Files in the repository", "Spawn to first text", "A read", "`glob`", "First sandboxed command", "A later one",
	}}
	made := 0
	for _, files := range []int{5000, 50_000, 500_000} {
		for ; made < files; made++ {
			folder := filepath.Join(dir, fmt.Sprintf("d%d/d%d/d%d", made/20_000, made/500%40, made/20%25))
			if made%20 == 0 {
				must(os.MkdirAll(folder, 0o700))
			}
			must(syscall.Mknod(filepath.Join(folder, fmt.Sprintf("f%d.go", made)), syscall.S_IFREG|0o600, 0))
		}
		time.Sleep(2 * time.Second) // tenon reads a folder again until its time is too old to hide a change
		a := b.tenon(`mode = "auto"`, "tenon", "acp")
		start := inTurn(b.rounds, func() float64 {
			p := a.start(dir)
			defer p.stop()
			at, _ := b.open(p.initialize(), dir).greet()
			return ms(at.Sub(p.started))
		})
		p := a.start(dir).initialize()
		s := b.open(p, dir)
		var globs, commands []call
		for i := range b.rounds + 1 {
			name := fmt.Sprintf("f%d", files-1-i)
			globs = append(globs, call{"glob", object{"pattern": "**/" + name + ".*"}, "/" + name + ".go"})
			line := fmt.Sprintf("mkdir -p out && printf ran%%s %d", i)
			commands = append(commands, tenonTools{}.run(line).wanting(fmt.Sprint("ran", i)))
		}
		read, _ := s.work(s.reads(tenonTools{}.read, 11, 1000)...)
		glob, _ := s.work(globs...)
		command, _ := s.work(commands...)
		if p.asked.Load() {
			p.fail("has no sandbox here")
		}
		p.stop()
		row := []string{figure(float64(files), "")}
		for _, took := range []float64{start[0], median(read), median(glob), command[0], median(command[1:])} {
			row = append(row, figure(took, " ms"))
		}
		t = append(t, row)
	}
	return t
}
