// Package address keeps connections from private and local addresses. The web tools and the sandbox's
// proxy both go through it. It imports nothing else of ours.
package address

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	maxName      = 253             // bytes, as DNS has it
	dialTimeout  = 3 * time.Second // for one address, while there are others to try
	checkTimeout = 2 * time.Second // for the lookup before a question
)

var (
	hostName = regexp.MustCompile(`^([\w-]+\.)*[\w-]+$`)
	// endsInNumber matches names such as 0x7f.1, which some resolvers and proxies take for an address.
	endsInNumber = regexp.MustCompile(`(^|\.)(\d+|0x[0-9a-f]*)$`)
	// siteName matches the names that no server on the internet answers for.
	siteName = regexp.MustCompile(`^[^.]+$|\.(local|localdomain|internal|lan|home|corp|home\.arpa)$`)
)

// Canonical gives a host its one spelling, so that the gate and the dialler mean the same by it.
func Canonical(host string) (string, error) {
	host = strings.TrimSuffix(strings.ToLower(host), ".")
	if ip, err := netip.ParseAddr(host); err == nil && ip.Zone() == "" {
		return ip.Unmap().String(), nil
	}
	if len(host) > maxName || !hostName.MatchString(host) || endsInNumber.MatchString(host) {
		return "", errors.New("the host must be an IP address in its usual form, or a name in ASCII; " +
			"write any other name in its xn-- form")
	}
	return host, nil
}

// Guard finds and dials the addresses of hosts, which must be Canonical. The zero value reaches only public ones.
type Guard struct {
	// AllowPrivate has the hosts, as HOST or HOST:PORT, that may have any address.
	AllowPrivate []string
	// Lookup and Dial are the system's if they are nil.
	Lookup func(ctx context.Context, network, host string) ([]netip.Addr, error)
	Dial   func(ctx context.Context, network, address string) (net.Conn, error)
}

// privateError refuses a host for one of its addresses.
type privateError struct {
	ip     netip.Addr
	target string // HOST:PORT
}

func (e privateError) Error() string {
	return fmt.Sprintf("%s is a private or local address, so nothing was sent; "+
		"the user can add %q to the setting web.allow_private", e.ip, e.target)
}

// IsPrivate reports whether err refuses a host for having a private address.
func IsPrivate(err error) bool {
	_, private := errors.AsType[privateError](err)
	return private
}

// Resolve returns a host's addresses. It refuses a host with any private one, unless the user allows that host.
func (g Guard) Resolve(ctx context.Context, host, port string) ([]netip.Addr, error) {
	ips, err := g.addressesOf(ctx, host)
	if err != nil {
		return nil, err
	}
	private := slices.IndexFunc(ips, func(ip netip.Addr) bool { return !isPublic(ip) })
	if private >= 0 && !g.allows(host, port) {
		return nil, privateError{ips[private].Unmap(), net.JoinHostPort(host, port)}
	}
	return ips, nil
}

// Check refuses ahead what Resolve would, so that the user is not asked in vain. A lookup sends the name to whoever
// owns its domain, and a name can carry data. So one that is not the site's own is only sought in the hosts file.
func (g Guard) Check(ctx context.Context, host, port string) error {
	if !siteName.MatchString(host) {
		noServer := func(context.Context, string, string) (net.Conn, error) { return nil, errors.ErrUnsupported }
		g.Lookup = (&net.Resolver{PreferGo: true, Dial: noServer}).LookupNetIP
	}
	ctx, cancel := context.WithTimeout(ctx, checkTimeout)
	defer cancel()
	if _, err := g.Resolve(ctx, host, port); IsPrivate(err) {
		return err
	}
	return nil
}

// IsLoopback reports whether a host is this machine by its very spelling.
func IsLoopback(host string) bool {
	ip, _ := netip.ParseAddr(host) // a name gives the zero address
	return ip.IsLoopback() || host == "localhost" || strings.HasSuffix(host, ".localhost")
}

func (g Guard) addressesOf(ctx context.Context, host string) ([]netip.Addr, error) {
	if ip, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{ip}, nil
	}
	if IsLoopback(host) {
		return []netip.Addr{netip.AddrFrom4([4]byte{127, 0, 0, 1}), netip.IPv6Loopback()}, nil
	}
	if g.Lookup == nil {
		return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
	}
	return g.Lookup(ctx, "ip", host)
}

// allows reports whether the user has let a host have a private address.
func (g Guard) allows(host, port string) bool {
	return slices.ContainsFunc(g.AllowPrivate, func(entry string) bool {
		wantHost, wantPort, err := net.SplitHostPort(entry)
		if err != nil {
			wantHost = strings.Trim(entry, "[]")
		}
		if ip, err := netip.ParseAddr(wantHost); err == nil {
			wantHost = ip.Unmap().String()
		}
		return strings.EqualFold(wantHost, host) && (wantPort == "" || wantPort == port)
	})
}

// DialAny dials addresses and never a name, which could resolve otherwise a second time.
func (g Guard) DialAny(ctx context.Context, ips []netip.Addr, port string) (conn net.Conn, err error) {
	err = errors.New("it has no address")
	for i, ip := range ips {
		attempt, cancel := ctx, context.CancelFunc(func() {})
		if i < len(ips)-1 {
			attempt, cancel = context.WithTimeout(ctx, dialTimeout)
		}
		conn, err = g.DialUnchecked(attempt, "tcp", net.JoinHostPort(ip.Unmap().String(), port))
		cancel()
		if err == nil {
			break
		}
	}
	return conn, err
}

// DialUnchecked is for an address that the user chose, such as that of their proxy.
func (g Guard) DialUnchecked(ctx context.Context, network, address string) (net.Conn, error) {
	if g.Dial == nil {
		return new(net.Dialer).DialContext(ctx, network, address)
	}
	return g.Dial(ctx, network, address)
}
