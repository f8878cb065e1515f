package proxy

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"net/netip"
	"net/url"
	"strings"
	"sync"
	"testing"

	"github.com/tenon/tenon/internal/fake"
)

const publicIP = "203.0.113.7"

// rig is a proxy whose resolver asks nobody, and whose dialler connects only to the test's own server.
type rig struct {
	Proxy
	t   *testing.T
	mu  sync.Mutex
	log []string // what was admitted, looked up, dialled and reported, in order
}

func newRig(t *testing.T, serve http.HandlerFunc) *rig {
	server := httptest.NewServer(serve)
	t.Cleanup(server.Close)
	r := &rig{t: t}
	r.Upstream = http.ProxyURL(nil)
	r.Failed = func(host string, _ error) { r.note("failed " + host) }
	r.Admit = func(_ context.Context, host string) error {
		r.note("admit " + host)
		if host == "refused.example" {
			return errors.New("the user refused it")
		}
		return nil
	}
	r.Guard.Lookup = func(_ context.Context, _, host string) ([]netip.Addr, error) {
		r.note("lookup " + host)
		if strings.HasPrefix(host, "inner") {
			return []netip.Addr{netip.MustParseAddr(publicIP), netip.MustParseAddr("10.0.0.1")}, nil
		}
		return []netip.Addr{netip.MustParseAddr(publicIP)}, nil
	}
	r.Guard.Dial = func(ctx context.Context, _, address string) (net.Conn, error) {
		r.note("dial " + address)
		return new(net.Dialer).DialContext(ctx, "tcp", server.Listener.Addr().String())
	}
	return r
}

func (r *rig) note(event string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.log = append(r.log, event)
}

// send writes to the proxy, and returns all that comes back, and what the proxy did.
func (r *rig) send(request string) (answer, did string) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		r.t.Fatal(err)
	}
	defer listener.Close()
	go r.Serve(listener)
	conn, err := net.Dial("tcp", listener.Addr().String())
	if err != nil {
		r.t.Fatal(err)
	}
	defer conn.Close()
	fmt.Fprint(conn, request)
	data, _ := io.ReadAll(conn)
	r.mu.Lock()
	defer r.mu.Unlock()
	did, r.log = strings.Join(r.log, ", "), nil
	return string(data), did
}

func request(method, target string) string {
	return method + " " + target + " HTTP/1.1\r\nHost: other.example\r\nConnection: close\r\n\r\n"
}

// tunnelled is a CONNECT whose client does not wait for the answer before it sends a request.
func tunnelled(target string) string { return request("CONNECT", target) + request("GET", "/inside") }

func echo(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "arrived at %s%s", r.Host, r.URL.RequestURI())
}

func TestAHostIsAdmittedBeforeItsNameIsLookedUp(t *testing.T) {
	r := newRig(t, echo)
	answer, did := r.send(request("GET", "http://A.example./x?a=1;b"))
	fake.Has(t, answer, "arrived at a.example/x?a=1;b")
	fake.Equal(t, "a plain request", did, "admit a.example, lookup a.example, dial "+publicIP+":80")

	answer, did = r.send(tunnelled("a.example:443"))
	fake.Has(t, answer, "200 Connection established", "arrived at other.example/inside")
	fake.Equal(t, "a tunnel", did, "admit a.example, lookup a.example, dial "+publicIP+":443")

	answer, did = r.send(tunnelled("refused.example:443"))
	fake.Has(t, answer, "403", "refused.example: the user refused it")
	fake.Equal(t, "a refusal", did, "admit refused.example, failed refused.example")
}

func TestAPrivateAddressIsNotDialledUnlessTheSettingsNameIt(t *testing.T) {
	r := newRig(t, echo)
	for host, want := range map[string]string{
		"10.0.0.1":       "failed 10.0.0.1",
		"[fe80::1]":      "failed fe80::1",
		"169.254.1.1":    "failed 169.254.1.1",
		"app.localhost":  "failed app.localhost",
		"inner.internal": "lookup inner.internal, failed inner.internal",
		"inner.example":  "admit inner.example, lookup inner.example, failed inner.example",
	} {
		for _, text := range []string{request("CONNECT", host+":443"), request("GET", "http://"+host)} {
			answer, did := r.send(text)
			fake.Has(t, answer, "403", "private or local", "web.allow_private")
			fake.Equal(t, text, did, want)
		}
	}
	r.Guard.AllowPrivate = []string{"10.0.0.1:81"}
	_, did := r.send(request("GET", "http://10.0.0.1:81"))
	fake.Equal(t, "an allowed address", did, "admit 10.0.0.1, dial 10.0.0.1:81")
}

func TestWhatIsNoProxyRequestGoesNowhere(t *testing.T) {
	r := newRig(t, echo)
	for _, line := range []string{
		"GET /", "GET https://a.example/", "TRACE http://a.example/", "CONNECT 0x7f.1:443", "CONNECT a.example:0",
		"CONNECT a.example", "CONNECT a.example:", "CONNECT a.example:70000", "GET http://" + strings.Repeat("a.", 200) + "example/",
	} {
		method, target, _ := strings.Cut(line, " ")
		answer, did := r.send(request(method, target) + request("GET", "/")) // which ends a tunnel that is wrongly made
		fake.Has(t, answer, "400")
		fake.Lacks(t, did, "admit", "lookup", "dial")
	}
}

func TestTheUsersProxyGetsTheirLoginAndTheCommandDoesNot(t *testing.T) {
	const login = "Basic bWU6aHVudGVyMg=="
	r := newRig(t, func(w http.ResponseWriter, req *http.Request) {
		got := req.Header.Get("Proxy-Authorization")
		switch {
		case got != login || strings.HasPrefix(req.Host, "barred"):
			http.Error(w, "you sent "+got, http.StatusProxyAuthRequired)
		case req.Method == http.MethodConnect:
			conn, _, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			fmt.Fprint(conn, "HTTP/1.1 100 Continue\r\n\r\nHTTP/1.1 200 OK\r\n\r\nthe target speaks first")
			_, _ = http.ReadRequest(bufio.NewReader(conn))
		default:
			echo(w, req)
		}
	})
	r.Upstream = http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy.example:3128", User: url.UserPassword("me", "hunter2")})
	for text, want := range map[string]string{
		request("GET", "http://a.example/x"):     "arrived at a.example/x",
		tunnelled("a.example:443"):               "the target speaks first",
		request("GET", "http://barred.example/"): "the user's proxy answered 407",
		request("CONNECT", "barred.example:443"): "the user's proxy answered 407",
	} {
		answer, did := r.send(text)
		fake.Has(t, answer, want)
		fake.Lacks(t, answer, login, "hunter2")
		fake.Has(t, did, "dial proxy.example:3128")
	}
	_, did := r.send(request("GET", "http://inner.example/"))
	fake.Lacks(t, did, "dial")
}

func TestARequestAndItsAnswerArePassedOnAsTheyCame(t *testing.T) {
	r := newRig(t, func(w http.ResponseWriter, req *http.Request) {
		w.Header()["Content-Type"] = nil
		w.Header().Set("Keep-Alive", "timeout=5")
		fmt.Fprint(w, "<html>", req.RequestURI, " ", req.Header)
	})
	const fields = "X-Forwarded-For: 192.0.2.1\r\nForwarded: for=a\r\nX-Forwarded-Host: hop\r\n" +
		"Connection: close, x-forwarded-host\r\nProxy-Connection: keep-alive\r\nProxy-Authorization: Basic eA==\r\n\r\n"
	answer, _ := r.send("GET http://a.example/a%2Fb|{c}?d HTTP/1.1\r\nHost: a.example\r\n" + fields)
	fake.Has(t, answer, "<html>/a%2Fb|{c}?d ", "X-Forwarded-For:[192.0.2.1]", " Forwarded:[for=a]")
	fake.Has(t, answer, "Via:[1.1 sandbox]", "Via: 1.1 sandbox")
	fake.Lacks(t, answer, "Content-Type", "Keep-Alive", "Proxy-", "X-Forwarded-Host")

	answer, _ = r.send(request("GET", "http://a.example//b|"))
	fake.Has(t, answer, "<html>http://a.example//b| ")
	r.Upstream = http.ProxyURL(&url.URL{Scheme: "http", Host: "proxy.example:3128"})
	answer, _ = r.send(request("GET", "http://a.example/%2F|"))
	fake.Has(t, answer, "<html>http://a.example/%2F| ")
}

func TestAllProxyServesWhereNoOtherIsSet(t *testing.T) {
	for _, name := range []string{"http_proxy", "https_proxy", "all_proxy", "no_proxy"} {
		t.Setenv(name, "")
		t.Setenv(strings.ToUpper(name), "")
	}
	t.Setenv("ALL_PROXY", "all.example:1")
	t.Setenv("HTTPS_PROXY", "secure.example:2")
	t.Setenv("NO_PROXY", ".near.example")
	r := newRig(t, func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusForbidden) })
	r.Upstream = nil
	for text, want := range map[string]string{
		request("GET", "http://a.example/"):      "dial all.example:1",
		request("CONNECT", "a.example:443"):      "dial secure.example:2",
		request("GET", "http://a.near.example/"): "dial " + publicIP,
	} {
		_, did := r.send(text)
		fake.Has(t, did, want)
	}
}
