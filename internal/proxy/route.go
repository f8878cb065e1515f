package proxy

import (
	"bufio"
	"cmp"
	"context"
	"crypto/tls"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"os"
	"strings"
	"time"

	"golang.org/x/net/http/httpproxy"
	socks "golang.org/x/net/proxy"

	"github.com/tenon/tenon/internal/address"
)

// upstreamLookupTimeout bounds the lookup of a name that goes to the user's proxy. Behind one, there is often no
// resolver that answers for outside names.
const upstreamLookupTimeout = 2 * time.Second

// route is the way to a target that was admitted: through the user's proxy, or else to the addresses that were judged.
type route struct {
	guard    address.Guard
	to       target
	upstream *url.URL
	ips      []netip.Addr
}

func (p Proxy) findRoute(ctx context.Context, to target) (route, error) {
	pick := p.Upstream
	if pick == nil {
		pick = upstreamFromEnvironment
	}
	upstream, err := pick(&http.Request{URL: &url.URL{Scheme: to.scheme, Host: to.String()}})
	if err != nil { // which quotes the address, with its password
		return route{}, errors.New("the address of the user's proxy cannot be read; check HTTPS_PROXY and HTTP_PROXY")
	}
	if upstream != nil {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, upstreamLookupTimeout)
		defer cancel()
	}
	ips, err := p.Guard.Resolve(ctx, to.host, to.port)
	if address.IsPrivate(err) || err != nil && upstream == nil {
		return route{}, err
	}
	return route{p.Guard, to, upstream, ips}, nil
}

// upstreamFromEnvironment falls back on ALL_PROXY, as curl and git would outside the sandbox and net/http does not.
func upstreamFromEnvironment(req *http.Request) (*url.URL, error) {
	config := httpproxy.FromEnvironment()
	all := cmp.Or(os.Getenv("ALL_PROXY"), os.Getenv("all_proxy"))
	config.HTTPProxy = cmp.Or(config.HTTPProxy, all)
	config.HTTPSProxy = cmp.Or(config.HTTPSProxy, all)
	return config.ProxyFunc()(req.URL)
}

func (r route) isSOCKS() bool { return strings.HasPrefix(r.upstream.Scheme, "socks5") }

// dial makes the first hop, to the user's proxy at hop or else to the target.
func (r route) dial(ctx context.Context, network, hop string) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	if r.upstream != nil {
		return r.guard.DialUnchecked(ctx, network, hop)
	}
	return r.guard.DialAny(ctx, r.ips, r.to.port)
}

// connect returns a stream to the target.
func (r route) connect(ctx context.Context) (net.Conn, error) {
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	switch {
	case r.upstream == nil:
		return r.dial(ctx, "tcp", r.to.String())
	case r.isSOCKS():
		dialer, err := socks.FromURL(r.upstream, socks.Direct)
		if err != nil {
			return nil, err
		}
		return dialer.(socks.ContextDialer).DialContext(ctx, "tcp", r.to.String())
	}

	secure := r.upstream.Scheme == "https"
	port := "80"
	if secure {
		port = "443"
	}
	conn, err := r.dial(ctx, "tcp", net.JoinHostPort(r.upstream.Hostname(), cmp.Or(r.upstream.Port(), port)))
	if err != nil {
		return nil, fmt.Errorf("the user's proxy does not answer: %w", err)
	}
	stop := context.AfterFunc(ctx, func() { conn.Close() })
	defer stop()
	stream := conn
	if secure {
		stream = tls.Client(conn, &tls.Config{ServerName: r.upstream.Hostname()})
	}
	if err := r.askForTunnel(stream); err != nil {
		conn.Close()
		return nil, err
	}
	return stream, nil
}

// askForTunnel has the user's proxy join conn to the target.
func (r route) askForTunnel(conn net.Conn) error {
	req := &http.Request{
		Method: http.MethodConnect, URL: &url.URL{Opaque: r.to.String()}, Host: r.to.String(), Header: http.Header{},
	}
	if user := r.upstream.User; user != nil {
		password, _ := user.Password()
		login := base64.StdEncoding.EncodeToString([]byte(user.Username() + ":" + password))
		req.Header.Set("Proxy-Authorization", "Basic "+login)
	}
	if err := req.Write(conn); err != nil {
		return fmt.Errorf("the user's proxy does not answer: %w", err)
	}
	// What follows the header is the target's, so no byte is read ahead.
	header := bufio.NewReader(byteByByte{io.LimitReader(conn, maxHeader)})
	resp, err := http.ReadResponse(header, req) //nolint:bodyclose // the body is the tunnel
	for err == nil && resp.StatusCode/100 == 1 {
		resp, err = http.ReadResponse(header, req) //nolint:bodyclose // an interim answer has no body
	}
	if err != nil {
		return errors.New("the user's proxy gave no HTTP answer") // err may quote what the proxy was sent
	}
	if resp.StatusCode/100 != 2 {
		return upstreamRefusal(resp.StatusCode)
	}
	return nil
}

type byteByByte struct{ io.Reader }

func (r byteByByte) Read(p []byte) (int, error) { return r.Reader.Read(p[:min(len(p), 1)]) }

// upstreamRefusal has only the status, because the page that came with it may quote the user's credentials.
func upstreamRefusal(status int) error {
	return fmt.Errorf("the user's proxy answered %d %s", status, http.StatusText(status))
}
