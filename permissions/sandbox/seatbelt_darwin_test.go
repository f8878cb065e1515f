package sandbox

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// TestMain is also a program that succeeds if it can read its parent's environment.
func TestMain(m *testing.M) {
	if len(os.Args) < 2 || os.Args[1] != "environment" {
		os.Exit(m.Run())
	}
	if _, err := unix.SysctlRaw("kern.procargs2", os.Getppid()); err != nil {
		os.Exit(1)
	}
}

// The other tests are skipped where there is no sandbox, which must not hide a profile that does not load.
func TestTheProfileLoads(t *testing.T) {
	j, err := jail.New(jail.Folders{Roots: []string{t.TempDir()}})
	if err != nil {
		t.Fatal(err)
	}
	for _, network := range []bool{false, true} {
		if _, err := New(Options{Network: network}, j).Kind(); err != nil {
			t.Error(err)
		}
	}
}

func TestOrdinaryToolsRunInSeatbelt(t *testing.T) {
	s := newSite(t, Options{})
	for _, access := range []permissions.Risk{permissions.Read, permissions.Write} {
		s.expect(access, true,
			"grep content a", "id -un", "uname -a", "sysctl -n hw.ncpu", "git --version", "echo x >/dev/stdout",
			"cd / && cat <<END\nx\nEND", `echo x >"$(mktemp -d)/a"`, "script -q /dev/null true </dev/null",
		)
	}
	s.expect(permissions.Write, true, "mkdir new && cp a new && mv new newer && rm -r newer")
}

func TestSeatbeltKeepsWhatIsClosedUnderEverySpelling(t *testing.T) {
	s := newSite(t, Options{})
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	defer listener.Close()
	for _, access := range []permissions.Risk{permissions.Read, permissions.Write} {
		s.expect(access, false,
			"cat .env", "cat .ENV", "cat ../home/.ssh/id", "cat ../STATE/login.json",
			"cat "+filepath.Join("/System/Volumes/Data", s.root, "state/login.json"),
			"ln .env linked", "cp -c .env cloned", "mv deep moved", `mv ../w "$TMPDIR"`,
			"echo >.git/hooks/pre-commit", "echo >.GIT/config", "echo >../outside",
			`exec "$SELF" environment`, fmt.Sprint("nc -z 127.0.0.1 ", listener.Addr().(*net.TCPAddr).Port),
		)
	}
	s.expect(permissions.Read, false, "cat ../home/notes", "echo >a")
}
