//go:build linux

package main

import (
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// floor is the least that a measure could be on this machine.
type floor struct {
	value float64
	what  string
}

func (b *bench) floors(words *script) map[measure]floor {
	empty, journal := filepath.Join(b.scratch, "empty"), get(os.Create(filepath.Join(b.folder(), "journal")))
	defer journal.Close()
	var mib float64
	start := func() float64 {
		cmd := exec.Command(empty)
		stdin, stdout := get(cmd.StdinPipe()), get(cmd.StdoutPipe())
		took := timed(func() {
			must(cmd.Start())
			get(stdout.Read(make([]byte, 1)))
		})
		mib = resident(cmd.Process.Pid)
		must(stdin.Close())
		must(cmd.Wait())
		return took
	}
	sync := func() float64 {
		return timed(func() {
			get(journal.WriteString(strings.Repeat("x", 100)))
			must(journal.Sync())
		})
	}
	post := func(s *script) func() float64 {
		body := b.model.add(s) + `"tools":[{` + strings.Repeat(" ", 8000)
		return func() float64 {
			return timed(func() {
				response, err := http.Post(b.model.url+"/chat/completions", "application/json", strings.NewReader(body))
				must(err)
				defer response.Body.Close()
				get(io.Copy(io.Discard, response.Body))
			})
		}
	}
	took := inTurn(51, start, sync, post(&script{say: []string{"Hello."}}), post(words))
	return map[measure]floor{
		firstText: {took[0] + took[2], "An empty Go program's start, and one loopback request"},
		memory:    {mib, "An empty Go program"},
		relay:     {took[3] + took[1], "Receiving the stream unread, and one sync"},
		toolStep:  {took[2], "One loopback request"},
		cancel:    {took[1], "One sync"},
		installed: {size(empty), "An empty Go program"},
	}
}
