package sandbox

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/tenon/tenon/permissions"
)

// acts are what "$SELF try ACT ARGUMENT" does.
var acts = map[string]func(string) error{
	// serve prints its port, and greets until its input ends.
	"serve": func(address string) error {
		listener, err := net.Listen("tcp", address)
		if err != nil {
			return err
		}
		go greet(listener, "inside")
		fmt.Println(listener.Addr().(*net.TCPAddr).Port)
		_, err = io.Copy(io.Discard, os.Stdin)
		return err
	},
	// hoard listens on so many ports until its input ends.
	"hoard": func(count string) error {
		n, _ := strconv.Atoi(count)
		for range n {
			listener, err := net.Listen("tcp", ipv4(0))
			if err != nil {
				return err
			}
			defer listener.Close()
		}
		fmt.Println("ready")
		_, err := io.Copy(io.Discard, os.Stdin)
		return err
	},
	"get": func(address string) error {
		words, err := get(strings.TrimPrefix(address, "http://"))
		fmt.Print(words)
		return err
	},
	// await is get for a server that starts later.
	"await": func(address string) error {
		fmt.Println("waiting")
		for range 3000 {
			if words, err := get(address); err == nil {
				fmt.Print(words)
				return nil
			}
			<-time.After(10 * time.Millisecond)
		}
		return errors.New("nothing answered")
	},
	// lookup sends a datagram as to a name server, and fails for want of an answer.
	"lookup": func(address string) error {
		conn, err := net.Dial("udp", address)
		if err == nil {
			_, _ = conn.Write([]byte("?"))
			_, err = conn.Read(make([]byte, 1))
		}
		return err
	},
	// daemon leaves a process with no parent in a session of its own, and prints its ID.
	"daemon": func(string) error {
		cmd := exec.Command("sleep", "60")
		cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true}
		if err := cmd.Start(); err != nil {
			return err
		}
		fmt.Print(cmd.Process.Pid)
		return nil
	},
	// session prints the folder of one, and dies.
	"session": func(parent string) error {
		temp, err := new(Session).open(parent)
		fmt.Print(temp)
		return errors.Join(err, syscall.Kill(os.Getpid(), syscall.SIGKILL))
	},
}

// greet answers only once the client has stopped sending.
func greet(listener net.Listener, words string) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			return
		}
		_, _ = io.Copy(io.Discard, conn)
		_, _ = io.WriteString(conn, words)
		conn.Close()
	}
}

func get(address string) (string, error) {
	conn, err := net.Dial("tcp", address)
	if err != nil {
		return "", err
	}
	defer conn.Close()
	_ = conn.(*net.TCPConn).CloseWrite()
	words, err := io.ReadAll(conn)
	return string(words), err
}

func (s site) join() {
	session := &Session{}
	s.Cleanup(session.Close)
	s.Join(session, func(string) bool { return true })
}

// eachNamespace runs a test in a session of each kind that has a loopback.
func eachNamespace(t *testing.T, test func(site)) {
	eachKind(t, Options{}, func(s site) {
		if kinds()[s.opts.Kind].network != ownNamespace {
			s.Skip("it has no loopback")
		}
		s.join()
		test(s)
	})
}

// start returns the first line that a script prints, and a function that ends its input and gives the rest.
func (s site) start(p Program, script string) (line string, finish func() string) {
	cmd, c := s.command(p, script)
	in, _ := cmd.StdinPipe()
	pipe, _ := cmd.StdoutPipe()
	if err := cmd.Start(); err != nil {
		s.Fatal(err)
	}
	out := bufio.NewReader(pipe)
	line, _ = out.ReadString('\n')
	return strings.TrimSpace(line), func() string {
		defer c.Done()
		in.Close()
		rest, _ := io.ReadAll(out)
		_ = cmd.Wait()
		return string(rest)
	}
}

func (s site) output(p Program, script string) string {
	line, finish := s.start(p, script)
	return line + finish()
}

// service is one of the user's.
func (s site) service() int {
	listener, err := net.Listen("tcp", ipv4(0))
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { listener.Close() })
	go greet(listener, "outside")
	return listener.Addr().(*net.TCPAddr).Port
}

var (
	reading      = Program{Access: permissions.Read}
	writing      = Program{Access: permissions.Write}
	inBackground = Program{Access: permissions.Write, Background: true}
)

func TestAServerIsReachedByLaterCommandsAndByTheUserUntilItEnds(t *testing.T) {
	eachNamespace(t, func(s site) {
		line, finish := s.start(inBackground, `"$SELF" try serve 127.0.0.1:0`)
		port, _ := strconv.Atoi(line)
		for _, p := range []Program{reading, writing} {
			if got := s.output(p, `"$SELF" try get `+ipv4(port)); got != "inside" {
				s.Errorf("able to %s, a command got %q", p.Access, got)
			}
		}
		outside := s.Servers()[port]
		if got, err := get(ipv4(outside)); got != "inside" {
			s.Errorf("the user got %q, %v", got, err)
		}
		if news := s.News(); len(news) != 1 || !strings.HasSuffix(news[0], fmt.Sprintf(":%d]", outside)) || s.News() != nil {
			s.Errorf("the address must be told once: %q", news)
		}
		stranger := newSite(s, s.opts)
		stranger.join()
		stranger.expect(permissions.Write, false, `"$SELF" try get `+ipv4(port))

		finish()
		s.expect(permissions.Write, false, `"$SELF" try get `+ipv4(port))
		if len(s.Servers()) > 0 {
			s.Error("its port is still open to the user")
		}
	})
}

func TestAServerWhosePortTheUserHoldsGetsAnotherAndReachesAnEarlierCommand(t *testing.T) {
	eachNamespace(t, func(s site) {
		port := s.service()
		_, answer := s.start(writing, `"$SELF" try await `+ipv4(port))
		_, finish := s.start(inBackground, `"$SELF" try serve `+ipv4(port))
		defer finish()
		if got := answer(); got != "inside" {
			s.Errorf("the earlier command got %q", got)
		}
		other := s.Servers()[port]
		got, _ := get(ipv4(other))
		news := strings.Join(s.News(), "")
		if got != "inside" || !strings.Contains(news, "is taken") || !strings.Contains(news, strconv.Itoa(other)) {
			s.Errorf("port %d gave %q, and the news is %q", other, got, news)
		}
	})
}

func TestOnlyAnAllowedServiceOfTheUsersIsReached(t *testing.T) {
	eachNamespace(t, func(s site) {
		open, closed := s.service(), s.service()
		p := Program{Access: permissions.Write, HostPorts: []int{open}}
		script := fmt.Sprintf(`"$SELF" try get %s; "$SELF" try get %s`, ipv4(open), ipv4(closed))
		if got := s.output(p, script); strings.Count(got, "outside") != 1 || !strings.HasPrefix(got, "outside") {
			s.Errorf("it printed %q", got)
		}
	})
}

func TestEachCommandReachesItsOwnProxy(t *testing.T) {
	eachNamespace(t, func(s site) {
		with := func(name string) Program {
			return Program{Access: permissions.Write, Proxy: func(l net.Listener) { greet(l, name) }}
		}
		_, finish := s.start(with("first"), `echo; read _; "$SELF" try get $HTTPS_PROXY`)
		second := s.output(with("second"), `"$SELF" try get $http_proxy`)
		if first := finish(); first != "first" || second != "second" {
			s.Errorf("they reached %q and %q", first, second)
		}
		s.expect(permissions.Write, false, `"$SELF" try get `+ipv4(proxyPort))
	})
}

func TestASilentFailureIsExplainedByWhatTheKernelCounted(t *testing.T) {
	eachNamespace(t, func(s site) {
		for script, want := range map[string]string{
			`"$SELF" try tcp ` + ipv4(s.service()):    "host:localhost:PORT",
			`"$SELF" try lookup ` + ipv4(s.service()): "no other machine",
			"exit 1": "",
		} {
			cmd, c := s.command(writing, script)
			err := cmd.Run()
			c.Done()
			if got := c.Explain("", err != nil); !strings.Contains(got, want) || want == "" && got != "" {
				s.Errorf("%s is explained as %q", script, got)
			}
			if got := c.Explain("", false); got != "" {
				s.Errorf("a success is explained as %q", got)
			}
		}
	})
}

func TestAFailureIsNotBlamedOnTheWrongLimit(t *testing.T) {
	_, c := newSite(t, Options{Kind: "namespaces"}).command(writing, ":")
	defer c.Done()
	for output, want := range map[string]string{
		"bash: line 1: kill: (7775) - Operation not permitted":    "background tool",
		"pkill: killing pid 7775 failed: Operation not permitted": "background tool",
		"Error: connect ECONNREFUSED 127.0.0.1:3000":              "still be starting",
	} {
		if got := c.Explain(output, true); !strings.Contains(got, want) || strings.Contains(got, "writes only") {
			t.Errorf("%q is explained as %q", output, got)
		}
	}
}

func TestASessionsCommandsShareTemporaryFilesThatEndWithIt(t *testing.T) {
	eachKind(t, Options{}, func(s site) {
		s.join()
		s.expect(permissions.Write, true, "echo kept >$TMPDIR/a")
		s.expect(permissions.Read, true, "grep kept $TMPDIR/a")
		temp := string(s.session.folder())
		defer func() {
			s.session.Close()
			if exists(temp) {
				s.Error("the files outlast the session")
			}
		}()
		if !s.replacesTmp() {
			return
		}
		users, err := os.CreateTemp(systemTmp, "")
		if err != nil {
			s.Fatal(err)
		}
		users.Close()
		defer os.Remove(users.Name())
		name := users.Name() + "-scratch"
		s.expect(permissions.Write, true, "echo kept >"+name)
		s.expect(permissions.Read, true, "grep kept "+name)
		s.expect(permissions.Read, false, "echo x >"+name)
		s.expect(permissions.Write, false, "cat "+users.Name())

		for path, want := range map[string]permissions.Zone{
			name: permissions.Scratch, name + "-new": permissions.Scratch, users.Name(): permissions.Outside,
			s.root + "/outside": permissions.Outside, s.root + "/w/a": permissions.Workspace,
		} {
			if got, _ := s.jail.Look(path); got.Zone != want {
				s.Errorf("%s is in the zone %s", path, got.Zone)
			}
		}
		s.expect(permissions.Write, true, fmt.Sprintf("ln -s %s/state/login.json %s-link", s.root, name))
		if got, _ := s.jail.Look(name + "-link"); got.Zone != permissions.Secret {
			s.Errorf("a link to a secret is in the zone %s", got.Zone)
		}

		c := s.WrapOutside([]string{"/bin/sh", "-c", "cat " + name})
		got, err := exec.Command(c.Argv[0], c.Argv[1:]...).Output()
		c.Done()
		if string(got) != "kept\n" || hasName(name) {
			s.Errorf("outside, a command got %q, %v; a link is left: %t", got, err, hasName(name))
		}
	})
}

func TestASessionsFolderGoesWhenItsProcessIsKilled(t *testing.T) {
	self, _ := os.Executable()
	folder, _ := exec.Command(self, "try", "session", t.TempDir()).Output()
	if !strings.Contains(string(folder), tempPrefix) {
		t.Fatalf("it printed %q", folder)
	}
	deadline := time.After(30 * time.Second)
	for exists(string(folder)) {
		select {
		case <-deadline:
			t.Fatal("the folder stays")
		case <-time.After(5 * time.Millisecond):
		}
	}
}

func TestADaemonEndsWithItsCommandInTheSandboxAndOutside(t *testing.T) {
	isGone := func(pid string) bool { return pid != "" && !exists("/proc/"+pid) }
	eachKind(t, Options{}, func(s site) {
		if s.opts.Kind == "firejail" {
			s.Skip("it numbers processes by itself")
		}
		if pid, err := s.run(permissions.Write, `"$SELF" try daemon -`); err != nil || !isGone(pid) {
			s.Errorf("process %s outlives it: %v", pid, err)
		}
	})
	self, _ := os.Executable()
	c := new(Sandbox).WrapOutside([]string{self, "try", "daemon", "-"})
	if pid, err := exec.Command(c.Argv[0], c.Argv[1:]...).Output(); err != nil || !isGone(string(pid)) {
		t.Errorf("outside, process %s outlives it: %v", pid, err)
	}
}

func TestAKeeperEndsAsItsCommandDid(t *testing.T) {
	for script, want := range map[string]string{"exit 3": "exit status 3", "kill -SEGV $$": "signal: segmentation fault"} {
		c := new(Sandbox).WrapOutside([]string{"/bin/sh", "-c", "ulimit -c 0; " + script})
		out, err := exec.Command(c.Argv[0], c.Argv[1:]...).CombinedOutput()
		if !strings.HasPrefix(fmt.Sprint(err), want) || len(out) > 0 {
			t.Errorf("%s gave %v: %s", script, err, out)
		}
	}
}

func TestACommandUsesTheUsersDownloadsAndCannotChangeThem(t *testing.T) {
	eachKind(t, Options{}, func(s site) {
		const module = "cache/download/example.test/m/@v/v1.0.0.zip"
		users := s.root + "/home/go/pkg/mod/" + module
		err := errors.Join(
			os.MkdirAll(filepath.Dir(users), 0o755),
			os.WriteFile(users, []byte("content"), 0o644),
			os.WriteFile(s.root+"/w/go.mod", nil, 0o644),
		)
		if err != nil {
			s.Fatal(err)
		}
		own := "$GOMODCACHE/" + module
		s.expect(permissions.Write, true, "grep content "+own)
		s.expect(permissions.Read, true, "grep content "+own)
		s.expect(permissions.Write, false, "echo poison >"+own)
		s.expect(permissions.Write, true, "rm "+own+" && echo poison >"+own, "grep poison "+own, "grep content "+users)
	})
}

func TestNpmGetsTheUsersRegistriesAndNoLogin(t *testing.T) {
	s := newSite(t, Options{})
	s.join()
	const open = "registry=https://npm.example.test/\r\n@team:registry = https://team.example.test\nignore-scripts=true\n"
	const logins = "//npm.example.test/:_authToken=abc\n_auth=abc\n@b:registry=https://me:abc@b.example.test\n"
	if err := os.WriteFile(s.root+"/home/.npmrc", []byte(open+logins), 0o600); err != nil {
		t.Fatal(err)
	}
	if got, err := s.run(permissions.Write, `cat "$npm_config_userconfig"`); got != open {
		t.Errorf("npm gets %q, %v", got, err)
	}
}

func TestPortsPastTheLimitAreNotShared(t *testing.T) {
	s := newSite(t, Options{Kind: "namespaces"})
	s.join()
	_, finish := s.start(inBackground, `"$SELF" try hoard 65`)
	defer finish()
	if got := len(s.Servers()); got != 64 {
		t.Errorf("%d ports are shared", got)
	}
}
