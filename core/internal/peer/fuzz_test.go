package peer

import (
	"io"
	"net"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"
)

// listening returns a group, and a function that waits for some peers to leave and gives all that they sent.
func listening() (*Group[string], func(peers int) map[*Peer[string]][]string) {
	type event struct {
		from    *Peer[string]
		message string
		left    bool
	}
	events := make(chan event)
	g := NewGroup(Handler[string]{
		Changed:  func() {},
		Received: func(p *Peer[string], message string) { events <- event{p, message, false} },
		Left:     func(p *Peer[string]) { events <- event{p, "", true} },
	})
	return g, func(peers int) map[*Peer[string]][]string {
		got := map[*Peer[string]][]string{}
		for peers > 0 {
			e := <-events
			if e.left {
				peers--
			} else {
				got[e.from] = append(got[e.from], e.message)
			}
		}
		return got
	}
}

// onlyPeer returns the link of a group that has one.
func onlyPeer(g *Group[string]) *Peer[string] {
	g.mu.Lock()
	defer g.mu.Unlock()
	for p := range g.peers {
		return p
	}
	return nil
}

// Whatever one link brings, the messages of another arrive whole and in order, and a peer that has left owns nothing.
func FuzzLinks(f *testing.F) {
	f.Add(`{"version":1,"state":{"seq":3,"owner":true},"messages":["a","b"]}`+"\n"+`{"version":1}`, "one,two\n\"three\"")
	f.Add(`{"version":2,"messages":[{}]}{"version":1,"messages":[1]}`, "")
	f.Add(`{"version":1,"state":{"seq":-1,"owner":true},"messages":null} [`, "\u2028,\x00")
	f.Fuzz(func(t *testing.T, noise, text string) {
		if !utf8.ValidString(text) {
			return
		}
		receiver, wait := listening()
		sender := NewGroup(Handler[string]{Changed: func() {}, Left: func(*Peer[string]) {}})
		near, far := net.Pipe()
		receiver.add(near)
		sender.add(far)
		sound, toReceiver := onlyPeer(receiver), onlyPeer(sender)

		near, far = net.Pipe()
		receiver.add(near)
		go func() {
			_, _ = io.WriteString(far, noise) // this peer never reads
			far.Close()
		}()
		messages := strings.Split(text, ",")
		for i, message := range messages {
			sender.Announce(State{Seq: i, Owner: true})
			toReceiver.Send(message)
		}
		go sender.Close()

		if got := wait(2)[sound]; !slices.Equal(got, messages) {
			t.Errorf("%q arrived as %q", messages, got)
		}
		if !receiver.Alone() || receiver.Owner() != nil {
			t.Error("a peer that has left still counts")
		}
		receiver.Close()
	})
}
