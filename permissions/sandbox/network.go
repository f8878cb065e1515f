package sandbox

import (
	"fmt"
	"net"
	"os"
	"slices"
)

// addNetwork gives the command the session's loopback and a way to the proxy, as far as the kind of sandbox can.
func (w *wrapping) addNetwork() error {
	l, port := &w.limits, proxyPort
	switch {
	case l.network || w.witness.kind.network == noNetwork:
		return nil
	case w.witness.kind.network == ownNamespace:
		ours, theirs, err := newLink()
		if err != nil {
			return err
		}
		l.linked, w.files = true, []*os.File{theirs}
		leave := w.session.loopback.connect(ours, w.Program)
		w.atEnd(func() {
			theirs.Close()
			w.witness.tried.Store(new(leave()))
		})
	case w.Proxy != nil:
		own, stop, err := listenForProxy(w.Proxy)
		if err != nil {
			return err
		}
		w.atEnd(stop)
		port = own
		l.ports = append(slices.Clone(w.HostPorts), port)
	}
	if w.Proxy != nil {
		w.witness.proxied = true
		w.env = append(w.env, proxyEnv(port, w.Getenv)...)
	}
	return nil
}

// listenForProxy is for a kind with no namespace, whose commands find the proxy on the user's own loopback.
func listenForProxy(serve func(net.Listener)) (port int, stop func(), err error) {
	listener, err := host{}.listen(ipv4(0))
	if err != nil {
		return 0, nil, fmt.Errorf("the sandbox's proxy: %w", err)
	}
	go serve(listener)
	return listener.Addr().(*net.TCPAddr).Port, func() { listener.Close() }, nil
}

// proxyEnv points programs at the proxy, for all but loopback.
func proxyEnv(port int, getenv func(string) string) []string {
	const direct = "localhost,127.0.0.1,::1,0.0.0.0"
	env := []string{"NO_PROXY=" + direct, "no_proxy=" + direct, "NODE_USE_ENV_PROXY=1"}
	// A look for a newer version would ask the user about a host that the command does not need.
	env = append(env, "npm_config_update_notifier=false", "PIP_DISABLE_PIP_VERSION_CHECK=1")
	names := []string{"HTTP_PROXY", "http_proxy", "HTTPS_PROXY", "https_proxy", "ALL_PROXY", "all_proxy"}
	if slices.ContainsFunc(names, func(name string) bool { return getenv(name) != "" }) {
		// Whoever has a proxy may have it in these tools' own settings too, which only their own variables outrank.
		names = append(names, "npm_config_proxy", "npm_config_https_proxy", "PIP_PROXY", "CARGO_HTTP_PROXY")
		env = append(env, "npm_config_noproxy="+direct)
	}
	for _, name := range append(names, "YARN_HTTP_PROXY", "YARN_HTTPS_PROXY") { // Yarn 2 reads no others
		env = append(env, name+"=http://"+ipv4(port))
	}
	return env
}

// Servers gives the port on the user's loopback of each server that a background command runs, by its own port.
func (s *Sandbox) Servers() map[int]int {
	if s.session == nil {
		return nil
	}
	return s.session.loopback.addresses()
}

// News gives a line with the address of each such server that no earlier call has named.
func (s *Sandbox) News() []string {
	if s.session == nil {
		return nil
	}
	return s.session.loopback.news()
}
