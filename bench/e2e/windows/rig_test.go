//go:build e2e && windows

// These tests drive the tenon.exe that TENON_TEST_PROGRAM names, on Windows or under Wine. Under Wine bash hangs
// once it has forked, so each command that is to run is made of builtins, and starts a program only with exec.
package windows

import (
	"errors"
	"fmt"
	"io"
	"net"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/internal/fake"
)

type args = fake.Args

// TestMain is also tool.exe, the program that commands run.
func TestMain(m *testing.M) {
	if !strings.EqualFold(filepath.Base(os.Args[0]), "tool.exe") {
		os.Exit(m.Run())
	}
	if err := runTool(os.Args[1], os.Args[2:]); err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func runTool(verb string, operands []string) error {
	switch verb {
	case "say":
		fmt.Printf("said %q\n", operands)
		return nil
	case "recase": // by way of a third name, since Wine 8 does nothing if both are of one file
		return errors.Join(os.Rename(operands[0], "between"), os.Rename("between", operands[1]))
	case "spawn": // a child that nothing but its job would end
		self, _ := os.Executable()
		return exec.Command(self, "hold", operands[0]).Run()
	case "hold":
		conn, err := net.Dial("tcp", operands[0])
		if err != nil {
			return err
		}
		_, err = conn.Read(make([]byte, 1))
		return err
	}
	return errors.New("there is no verb " + verb)
}

// world has tool.exe on its PATH, and Git's bash.
func world(t *testing.T) *fake.World {
	t.Parallel()
	w := fake.NewWorld(t)
	w.Program = os.Getenv("TENON_TEST_PROGRAM")
	if w.Program == "" {
		t.Fatal("set TENON_TEST_PROGRAM to the whole path of tenon.exe")
	}
	w.Env["GIT_INSTALL_ROOT"] = os.Getenv("GIT_INSTALL_ROOT")
	w.Env["POWERSHELL_TELEMETRY_OPTOUT"] = "1"
	self, err := os.Executable()
	must(t, err)
	program, err := os.ReadFile(self)
	must(t, err)
	must(t, os.WriteFile(filepath.Join(w.Root, "tool.exe"), program, 0o755))
	return w
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func configure(w *fake.World, toml string) { w.Write("../state/config.toml", toml) }

// play has the model make one call, and returns its result and whether the user was asked.
func play(e *fake.Editor, step fake.Step) (result string, asked bool) {
	e.T.Helper()
	before := len(e.Questions())
	results := e.Play(step)
	return results[len(results)-1], len(e.Questions()) > before
}

func call(e *fake.Editor, tool string, arguments args) string {
	e.T.Helper()
	result, _ := play(e, fake.Call(tool, arguments))
	return result
}

// names lists a folder of the workspace as the disk spells it.
func names(w *fake.World, folder string) string {
	entries, err := os.ReadDir(w.Path(folder))
	must(w.T, err)
	var all []string
	for _, entry := range entries {
		all = append(all, entry.Name())
	}
	return strings.Join(all, " ")
}

// inBash spells C:\a as /c/a.
func inBash(path string) string { return "/" + strings.ToLower(path[:1]) + filepath.ToSlash(path[2:]) }

// uri spells a path as VS Code does, with its drive in lower case and its colon escaped.
func uri(path string) string {
	rest := url.URL{Path: filepath.ToSlash(path[2:])}
	return "file:///" + strings.ToLower(path[:1]) + "%3A" + rest.EscapedPath()
}

// grandchild watches a process that a command's own child starts, by a connection that lasts as long as it does.
type grandchild struct {
	t        *testing.T
	listener *net.TCPListener
	conn     net.Conn
}

func newGrandchild(t *testing.T) *grandchild {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	must(t, err)
	t.Cleanup(func() { listener.Close() })
	return &grandchild{t: t, listener: listener}
}

func (g *grandchild) command() string { return "exec tool spawn " + g.listener.Addr().String() }

func (g *grandchild) awaitStart() {
	g.t.Helper()
	must(g.t, g.listener.SetDeadline(time.Now().Add(time.Minute)))
	conn, err := g.listener.Accept()
	must(g.t, err)
	g.conn = conn
}

func (g *grandchild) awaitEnd() {
	g.t.Helper()
	defer g.conn.Close()
	must(g.t, g.conn.SetDeadline(time.Now().Add(time.Minute)))
	if _, err := io.ReadAll(g.conn); errors.Is(err, os.ErrDeadlineExceeded) {
		g.t.Error("the command's grandchild still runs")
	}
}
