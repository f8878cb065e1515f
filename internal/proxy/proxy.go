// Package proxy is the HTTP proxy that is a sandboxed command's only way out. It passes on plain requests, and
// the bytes of CONNECT tunnels, whose TLS it never opens. Of tenon it imports only address.
package proxy

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"golang.org/x/net/netutil"

	"github.com/tenon/tenon/internal/address"
)

const (
	maxConnections = 512 // of one command at a time; more wait their turn
	maxHeader      = 256 << 10
	connectTimeout = 30 * time.Second
)

var discard = log.New(io.Discard, "", 0)

// Proxy serves one command.
type Proxy struct {
	Guard address.Guard
	// Upstream picks the user's own proxy for a request, as that of an http.Transport does. If it is nil,
	// HTTP_PROXY, HTTPS_PROXY, ALL_PROXY and NO_PROXY do.
	Upstream func(*http.Request) (*url.URL, error)
	// Admit says why a host is refused. It may wait for the user, until the client leaves and so ends ctx.
	// Nothing has been sent to the host by then, not even its name to a resolver.
	Admit func(ctx context.Context, host string) error
	// Failed is told why the client got nothing from a host, in words that hold no credentials.
	Failed func(host string, why error)
}

// Serve serves until the listener is closed, and then ends all that it has accepted.
func (p Proxy) Serve(listener net.Listener) {
	ctx, cancel := context.WithCancel(context.Background())
	defer cancel()
	server := &http.Server{
		Handler: http.HandlerFunc(p.handle), MaxHeaderBytes: maxHeader, ErrorLog: discard,
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	_ = server.Serve(netutil.LimitListener(listener, maxConnections)) // it always ends with an error
	_ = server.Close()
}

// target is where a client wants to go.
type target struct{ scheme, host, port string }

func (t target) String() string { return net.JoinHostPort(t.host, t.port) }

func targetOf(r *http.Request) (target, error) {
	t := target{scheme: "http", port: cmp.Or(r.URL.Port(), "80")}
	switch {
	case r.Method == http.MethodConnect && r.URL.Port() == "":
		return t, errors.New("CONNECT needs a port")
	case r.Method == http.MethodConnect && t.port != "80":
		t.scheme = "https"
	case r.Method == http.MethodConnect:
	case r.URL.Scheme != "http":
		return t, errors.New("this proxy takes CONNECT, and requests for whole http:// URLs")
	case r.Method == http.MethodTrace: // the user's proxy would answer it with their credentials
		return t, errors.New("this proxy passes on no TRACE")
	}
	port, err := strconv.ParseUint(t.port, 10, 16)
	if err != nil || port == 0 {
		return t, errors.New("the port must be from 1 to 65535")
	}
	t.port = strconv.FormatUint(port, 10)
	t.host, err = address.Canonical(r.URL.Hostname())
	return t, err
}

func (p Proxy) handle(w http.ResponseWriter, r *http.Request) {
	to, err := targetOf(r)
	if err != nil {
		p.fail(w, r, cmp.Or(to.host, fmt.Sprintf("%.80q", r.URL.Host)), http.StatusBadRequest, err)
		return
	}
	err = p.Guard.Check(r.Context(), to.host, to.port)
	if err == nil {
		err = p.Admit(r.Context(), to.host)
	}
	if err != nil {
		p.fail(w, r, to.host, http.StatusForbidden, err)
		return
	}

	way, err := p.findRoute(r.Context(), to)
	switch {
	case err != nil:
	case r.Method == http.MethodConnect:
		err = tunnel(w, r, way)
	default:
		err = forward(w, r, way)
	}
	if address.IsPrivate(err) {
		p.fail(w, r, to.host, http.StatusForbidden, err)
	} else if err != nil {
		p.fail(w, r, to.host, http.StatusBadGateway, fmt.Errorf("it is allowed, but cannot be reached: %w", err))
	}
}

func (p Proxy) fail(w http.ResponseWriter, r *http.Request, host string, status int, why error) {
	if r.Context().Err() != nil {
		panic(http.ErrAbortHandler) // the client has left; to return would send it a success
	}
	p.Failed(host, why)
	http.Error(w, fmt.Sprintf("tenon's sandbox made no connection to %s: %v", host, why), status)
}

// forward passes a plain request on. After an error, nothing has been written to w.
func forward(w http.ResponseWriter, r *http.Request, way route) (err error) {
	transport := &http.Transport{
		DialContext: way.dial, Proxy: http.ProxyURL(way.upstream),
		DisableKeepAlives: true, DisableCompression: true, MaxResponseHeaderBytes: maxHeader,
	}
	relay := httputil.ReverseProxy{
		Transport: transport, FlushInterval: -1, ErrorLog: discard,
		Rewrite: way.rewrite,
		ModifyResponse: func(resp *http.Response) error {
			if resp.StatusCode == http.StatusProxyAuthRequired {
				return upstreamRefusal(resp.StatusCode)
			}
			resp.Header.Add("Via", via(resp.Proto))
			w.Header()["Content-Type"] = nil // or the server would guess one for an answer that has none
			return nil
		},
		ErrorHandler: func(_ http.ResponseWriter, _ *http.Request, failure error) { err = failure },
	}
	relay.ServeHTTP(w, r)
	return err
}

// rewrite aims a request at the host that was admitted, and puts back what the library tidies away.
func (r route) rewrite(req *httputil.ProxyRequest) {
	in, out := req.In, req.Out
	out.Host = ""
	out.URL.Host = r.to.authority()
	out.URL.RawQuery = in.URL.RawQuery
	// A path with a character such as "|" would be escaped anew, which makes a slash of each "%2F" in it.
	if path := in.URL.RawPath; path != "" && path != in.URL.EscapedPath() {
		out.URL.Opaque = path
		if r.upstream != nil && !r.isSOCKS() || strings.HasPrefix(path, "//") {
			out.URL.Opaque = "//" + out.URL.Host + path
		}
	}
	hopByHop := strings.Split(strings.Join(in.Header.Values("Connection"), ","), ",")
	for _, name := range []string{"Forwarded", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto"} {
		isName := func(option string) bool { return strings.EqualFold(strings.TrimSpace(option), name) }
		if !slices.ContainsFunc(hopByHop, isName) {
			out.Header[name] = in.Header[name]
		}
	}
	out.Header.Add("Via", via(in.Proto))
}

// via is what a proxy must add to each message that it passes on (RFC 9110, 7.6.3).
func via(proto string) string { return strings.TrimPrefix(proto, "HTTP/") + " sandbox" }

// authority is the target as a Host header has it.
func (t target) authority() string { return strings.TrimSuffix(t.String(), ":80") }

// tunnel joins the client to its target, until the target has finished or the proxy ends.
// After an error, nothing has been written to w.
func tunnel(w http.ResponseWriter, r *http.Request, way route) error {
	far, err := way.connect(r.Context())
	if err != nil {
		return err
	}
	defer far.Close()
	near, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return err
	}
	defer near.Close()
	// The request's context ends with the proxy, and when a read through buffered fails, so buffered is only emptied.
	early, _ := buffered.Peek(buffered.Reader.Buffered())
	stop := context.AfterFunc(r.Context(), func() {
		near.Close()
		far.Close()
	})
	defer stop()

	_, _ = io.WriteString(near, "HTTP/1.1 200 Connection established\r\n\r\n") // the copies notice a failure
	go func() {
		_, _ = io.Copy(far, io.MultiReader(bytes.NewReader(early), near))
		if half, ok := far.(interface{ CloseWrite() error }); ok { // the target may still have more to say
			_ = half.CloseWrite()
		} else {
			far.Close()
		}
	}()
	_, _ = io.Copy(near, far)
	return nil
}
