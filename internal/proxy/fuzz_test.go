package proxy

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"
)

const (
	allowedHost  = "allowed.example"
	upstreamAddr = "upstream.example:3128"
)

// answerOnce plays the first hop, and fails the test if it is asked for another host than the allowed one.
func answerOnce(t *testing.T, conn net.Conn) {
	defer conn.Close()
	req, err := http.ReadRequest(bufio.NewReader(conn))
	if err != nil {
		return
	}
	if host := (&url.URL{Host: req.Host}).Hostname(); host != allowedHost {
		t.Errorf("the first hop was asked for %q, as %q", host, req.RequestURI)
	}
	_, _ = io.Copy(io.Discard, req.Body)
	_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 0\r\n\r\n")
}

// No request reaches a host that was not admitted, or a private address. It opens no socket.
func FuzzRequest(f *testing.F) {
	for _, seed := range []string{
		request("GET", "http://Allowed.example./a?b=1;c"), request("CONNECT", "allowed.example:443"),
		request("GET", "http://allowed.example@other.example:81//x"), request("CONNECT", "[::ffff:10.0.0.1]:443"),
		request("OPTIONS", "http://inner.example"), request("GET", "http:allowed.example"), request("GET", "http://0x7f.1/"),
		"POST http://allowed.example HTTP/1.1\r\nHost: b\r\nTransfer-Encoding: chunked\r\nUpgrade: x\r\n\r\n1\r\na\r\n0\r\n\r\n",
	} {
		f.Add(seed, false)
		f.Add(seed, true)
	}
	f.Fuzz(func(t *testing.T, sent string, viaUpstream bool) {
		req, err := http.ReadRequest(bufio.NewReader(strings.NewReader(sent)))
		if err != nil {
			return // as the server refuses it
		}
		var hops sync.WaitGroup
		defer hops.Wait()
		var admitted string
		var failures int
		p := Proxy{Upstream: http.ProxyURL(nil), Failed: func(string, error) { failures++ }}
		if viaUpstream {
			p.Upstream = http.ProxyURL(&url.URL{Scheme: "http", Host: upstreamAddr})
		}
		p.Admit = func(_ context.Context, host string) error {
			// The user also agrees to private hosts, which only the guard then stops.
			ip, _ := netip.ParseAddr(host)
			if host != allowedHost && host != "inner.example" && !ip.IsPrivate() && !ip.IsLoopback() {
				return errors.New("the user refused it")
			}
			admitted = host
			return nil
		}
		p.Guard.Lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
			if strings.HasSuffix(host, ".example") && host != admitted {
				t.Errorf("%q was looked up, and not admitted", host)
			}
			if host == allowedHost {
				return []netip.Addr{netip.MustParseAddr(publicIP)}, nil
			}
			return []netip.Addr{netip.MustParseAddr("10.0.0.1")}, nil
		}
		p.Guard.Dial = func(_ context.Context, _, address string) (net.Conn, error) {
			expected := viaUpstream && address == upstreamAddr || !viaUpstream && strings.HasPrefix(address, publicIP+":")
			if admitted != allowedHost || !expected {
				t.Errorf("%s was dialled, with %q admitted", address, admitted)
			}
			near, far := net.Pipe()
			hops.Go(func() { answerOnce(t, far) })
			return near, nil
		}

		answer := httptest.NewRecorder()
		p.handle(answer, req.WithContext(t.Context()))
		if succeeded := answer.Code == http.StatusOK; succeeded != (failures == 0) || succeeded && admitted != allowedHost {
			t.Errorf("the status is %d, with %q admitted and %d failures told", answer.Code, admitted, failures)
		}
	})
}
