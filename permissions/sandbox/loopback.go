package sandbox

import (
	"context"
	"fmt"
	"maps"
	"slices"
	"sync"
	"time"
)

// Each command has a network namespace of its own, since neither a Go program nor bubblewrap can join an existing
// one without privileges. Tenon makes one loopback of them: a TCP port that one command listens on is opened in the
// namespace of every other, and leads there. This also tells, beyond forging, which command is using the proxy.

const (
	// proxyPort is where each command finds the proxy. It is above the ports that Linux hands out by itself.
	proxyPort      = 61080
	maxSharedPorts = 64
	// scanInterval is how often running commands are looked at, since Linux does not announce a new listener.
	scanInterval = 200 * time.Millisecond
)

// loopback joins the namespaces of a session's commands. The zero value is ready.
type loopback struct {
	mu        sync.Mutex
	members   []*member
	published map[int]*forward // on the user's loopback, by the port in the sandbox
	hostPort  map[int]int      // where each port was last published
	told      map[int]int      // and where it was last said to be
}

// member is a running command.
type member struct {
	namespace
	running context.Context
}

// connect opens a command's ways out and lets it start. The function that it returns is for when it has ended.
func (b *loopback) connect(l *link, p Program) (leave func() attempts) {
	running, end := context.WithCancel(context.Background())
	m := &member{running: running, namespace: namespace{
		link: l, background: p.Background, fixed: map[int]*forward{}, mirrors: map[int]*forward{},
	}}
	var watching sync.WaitGroup
	watching.Go(func() {
		m.openTables()
		if p.Proxy != nil {
			if listener, err := m.listen(ipv4(proxyPort)); err == nil { // else the keeper is gone, and says why
				defer listener.Close()
				go p.Proxy(listener)
			}
		}
		b.add(m, p.HostPorts)
		l.start()
		b.watch(m)
	})
	return func() attempts {
		end()
		l.close()
		watching.Wait()
		return b.remove(m)
	}
}

// add opens in a new command the user's ports that are allowed, and those of the other commands.
func (b *loopback) add(m *member, allowed []int) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if len(b.members) > 0 {
		b.members = append(b.members, m)
		b.share()
	} else {
		b.members = []*member{m}
	}
	if len(allowed) == 0 {
		return
	}
	// A port that no service of the user's holds stays free for a server of the command's own.
	for _, port := range hostPorts() {
		if !slices.Contains(allowed, port) {
			continue
		}
		if f, err := newForward(m.running, endpoint{m, port}, endpoint{host{}, port}); err == nil {
			m.fixed[port] = f
		}
	}
}

// watch shares new ports until a command ends. The oldest command's watch does it for all.
func (b *loopback) watch(m *member) {
	ticker := time.NewTicker(scanInterval)
	defer ticker.Stop()
	for {
		select {
		case <-m.running.Done():
			return
		case <-ticker.C:
		}
		b.mu.Lock()
		if b.members[0] == m && (m.background || len(b.members) > 1) {
			b.share()
		}
		b.mu.Unlock()
	}
}

func (b *loopback) remove(m *member) attempts {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.members = slices.DeleteFunc(b.members, func(other *member) bool { return other == m })
	b.share()
	defer m.release()
	return m.attempts()
}

// share brings every side up to date with the ports that commands listen on now. The caller holds b.mu.
func (b *loopback) share() {
	owners := map[int]*member{}
	for _, m := range b.members {
		for _, port := range m.servers() {
			if owners[port] == nil && len(owners) < maxSharedPorts {
				owners[port] = m
			}
		}
	}
	for _, m := range b.members {
		closeStale(m.mirrors, owners)
		for port, owner := range owners {
			if owner == m || m.mirrors[port] != nil {
				continue
			}
			// This fails where the command has taken the port itself, which then is the one that it means.
			if f, err := newForward(m.running, endpoint{m, port}, endpoint{owner, port}); err == nil {
				m.mirrors[port] = f
			}
		}
	}
	closeStale(b.published, owners)
	for port, owner := range owners {
		if owner.background && b.published[port] == nil {
			b.publish(owner, port)
		}
	}
}

// closeStale closes the forwards whose server has gone.
func closeStale(forwards map[int]*forward, owners map[int]*member) {
	for port, f := range forwards {
		if f.target.side != owners[port] {
			f.close()
			delete(forwards, port)
		}
	}
}

// publish opens a server to the user: on its own port, or else where it was before a restart, or else on any.
func (b *loopback) publish(owner *member, port int) {
	if b.published == nil {
		b.published, b.hostPort = map[int]*forward{}, map[int]int{}
	}
	for _, candidate := range []int{port, b.hostPort[port], 0} {
		f, err := newForward(owner.running, endpoint{host{}, candidate}, endpoint{owner, port})
		if err == nil {
			b.published[port], b.hostPort[port] = f, f.port
			return
		}
	}
}

// addresses gives the port on the user's loopback of each background server, by its port in the sandbox.
func (b *loopback) addresses() map[int]int {
	b.mu.Lock()
	defer b.mu.Unlock()
	b.share()
	ports := map[int]int{}
	for port, f := range b.published {
		ports[port] = f.port
	}
	return ports
}

// news describes the servers that have come, or moved, since it was last called.
func (b *loopback) news() (lines []string) {
	now := b.addresses()
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, port := range slices.Sorted(maps.Keys(now)) {
		switch {
		case b.told[port] == now[port]:
		case now[port] == port:
			lines = append(lines, fmt.Sprintf("[Other commands and the user reach this session's server at "+
				"http://localhost:%d]", port))
		default:
			lines = append(lines, fmt.Sprintf("[Sandboxed commands reach this session's server at http://localhost:%d. "+
				"That port is taken outside the sandbox, so the user and all else reach it at http://localhost:%d]",
				port, now[port]))
		}
	}
	b.told = now
	return lines
}
