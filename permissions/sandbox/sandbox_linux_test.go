package sandbox

import (
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/tenon/tenon/permissions"
	"github.com/tenon/tenon/permissions/jail"
)

// TestMain is also the helper, and a small program for what a shell cannot try.
func TestMain(m *testing.M) {
	Enable()
	if len(os.Args) < 4 || os.Args[1] != "try" {
		os.Exit(m.Run())
	}
	network, address := os.Args[2], os.Args[3]
	if act := acts[network]; act != nil {
		if err := act(address); err != nil {
			fmt.Println(err)
			os.Exit(1)
		}
		return
	}
	if address == "own" {
		listener, err := net.Listen(network, "127.0.0.1:0")
		if err != nil {
			os.Exit(1)
		}
		address = listener.Addr().String()
	}
	if _, err := net.Dial(network, address); err != nil {
		os.Exit(1)
	}
}

// listen starts a server of the test's own, outside the sandbox.
func (s site) listen(network, address string) string {
	listener, err := net.Listen(network, address)
	if err != nil {
		s.Fatal(err)
	}
	s.Cleanup(func() { listener.Close() })
	return fmt.Sprintf(`"$SELF" try %s '%s'`, network, listener.Addr())
}

func eachKind(t *testing.T, opts Options, test func(site)) {
	for _, opts.Kind = range []string{"namespaces", "bubblewrap", "landlock", "firejail"} {
		opts := opts
		t.Run(opts.Kind, func(t *testing.T) {
			t.Parallel()
			test(newSite(t, opts))
		})
	}
}

func TestALibraryFolderInsideAPrivateOneIsReadAndNothingBesideIt(t *testing.T) {
	eachKind(t, Options{}, func(s site) {
		folders := s.jail.Folders()
		folders.Library = []string{s.root + "/state/skills"}
		j, err := jail.New(folders)
		if err != nil {
			s.Fatal(err)
		}
		s.Sandbox = New(s.opts, j)
		for _, access := range []permissions.Risk{permissions.Read, permissions.Write} {
			s.expect(
				access,
				s.opts.Kind != "firejail",
				"grep content ../state/skills/a/run.sh",
				"ls ../state/skills/a | grep run",
			)
			s.expect(
				access,
				false,
				"cat ../state/login.json",
				"cat ../state/skills/../login.json",
				"echo >> ../state/skills/a/run.sh",
				"mkdir ../state/skills/b",
				"mkdir ../state/b",
			)
		}
	})
}

func TestSecretsAreHiddenInGuardedAndPersonalFoldersToo(t *testing.T) {
	eachKind(t, Options{}, func(s site) {
		secrets := []string{
			"w/.tenon/skills/a/.env",
			"w/infra/prod/.env",
			"state/skills/a/.env",
			"state/skills/a/b.key/c",
			"home/skill/.env",
		}
		for _, name := range append(secrets, "w/infra/prod/main.tf", "home/skill/run.sh") {
			path := filepath.Join(s.root, name)
			if err := errors.Join(
				os.MkdirAll(filepath.Dir(path), 0o755),
				os.WriteFile(path, []byte("content\n"), 0o644),
			); err != nil {
				s.Fatal(err)
			}
		}
		if err := os.Symlink(os.DevNull, s.root+"/home/skill/blank.env"); err != nil {
			s.Fatal(err)
		}
		folders := s.jail.Folders()
		folders.Library = []string{s.root + "/state/skills", s.root + "/home/skill"}
		rule, err := permissions.ParseRule("write:*(infra/**)")
		j, jailErr := jail.New(folders, permissions.Policy{Deny: []permissions.Rule{rule}})
		if err = errors.Join(err, jailErr); err != nil {
			s.Fatal(err)
		}
		s.opts.Personal = folders.Library
		s.Sandbox = New(s.opts, j)
		for access, hides := range map[permissions.Risk]bool{permissions.Read: true, permissions.Write: s.Cover(nil) == permissions.Full} {
			s.expect(access, true, "cat .tenon/config.toml infra/prod/main.tf ../home/skill/run.sh >/dev/null")
			s.expect(access, s.opts.Kind != "firejail", "grep content ../state/skills/a/run.sh")
			for _, name := range secrets {
				s.expect(access, !hides && strings.HasPrefix(name, "w/"), "grep content ../"+name)
			}
		}
		if s.Cover(nil) == permissions.Full {
			s.expect(permissions.Write, false, "echo x >infra/prod/main.tf", "touch .tenon/skills/a/new")
		}
	})
}

func TestOnlyASecretThatLandlockCannotCloseUncoversAWideCommand(t *testing.T) {
	s := newSite(t, Options{Kind: "landlock"})
	j, err := jail.New(jail.Folders{Roots: []string{s.root + "/extra"}})
	if err != nil {
		t.Fatal(err)
	}
	wide := []permissions.Part{{Wide: true}}
	if own, personal := s.Cover(
		wide,
	), New(
		Options{Kind: "landlock", Personal: []string{s.root + "/w"}},
		j,
	).Cover(
		wide,
	); own != "" ||
		personal != permissions.Partial {
		t.Errorf("the cover is %q with secrets in the workspace, and %q with them in a personal folder", own, personal)
	}
}

func TestWhatACommandCanAndCannotDo(t *testing.T) {
	eachKind(t, Options{}, func(s site) {
		s.join() // the test's folders are mostly in /tmp, and so are carried into the session's
		tcp, local := s.listen("tcp", "127.0.0.1:0"), s.listen("unix", s.root+"/s")
		for _, access := range []permissions.Risk{permissions.Read, permissions.Write} {
			s.expect(
				access,
				true,
				"cat a .git/config /etc/passwd && ls deep && echo x >/dev/null && echo x >$TMPDIR/x && cat $TMPDIR/x",
			)
			s.expect(
				access,
				false,
				"echo x >../outside",
				"echo x >../new",
				"echo x >../tmp/x",
				"echo x >../home/.cache/go-build/x",
				s.listen("unix", s.root+"/w/"+string(access)),
				"cat ../home/.ssh/id",
				"cat ../state/login.json",
				"ln ../outside $TMPDIR/l && echo x >$TMPDIR/l",
				fmt.Sprintf("cat /proc/%d/environ", os.Getpid()),
				tcp,
				local,
			)
		}
		s.expect(
			permissions.Read,
			false,
			"echo x >a",
			"touch new",
			"rm a",
			"cat ../home/notes",
			"ls ..",
		)
		if landlockVersion() > 0 {
			s.expect(permissions.Read, false, "cat .env", "cat deep/er/server.key")
		}
		s.expect(
			permissions.Write,
			true,
			"echo x >a && mkdir d && mv a d/a && cat d/a ../home/notes && echo x >$GOCACHE && echo x >.git/index",
		)
		if s.Cover(nil) != permissions.Full {
			return
		}
		s.expect(permissions.Write, true, `"$SELF" try tcp own`, "echo x >.git/commondir")
		s.expect(
			permissions.Write,
			false,
			"grep content .env",
			"grep content deep/er/server.key",
			"chmod 644 .env && grep content .env",
			"rm .env",
			"ln .env l && grep content l",
			"umount .env",
			"echo x >.git/hooks/pre-commit",
			"echo x >.git/hooks/new",
			"echo x >>.git/config",
			"mv .git old",
			"cat .git/commondir",
			"echo x >.tenon/config.toml",
			"echo x >.vscode/tasks.json",
			"mv .vscode old",
			"chmod 600 ../outside",
		)
	})
}

func TestSettingsOpenTheNetworkAndFolders(t *testing.T) {
	eachKind(t, Options{Network: true}, func(s site) {
		s.opts.Writable = []string{s.root + "/extra"}
		s.expect(permissions.Write, true, s.listen("tcp", "127.0.0.1:0"), "echo x >../extra/a")
		s.expect(permissions.Read, true, "cat ../extra/a")
		s.expect(permissions.Read, false, "echo x >../extra/a")
	})
}

func TestTheMemoryLimit(t *testing.T) {
	const hungry = "dd if=/dev/zero of=/dev/null bs=100M count=1"
	newSite(t, Options{}).expect(permissions.Write, true, hungry)
	limited := newSite(t, Options{MemoryMB: 50})
	limited.expect(permissions.Write, true, "cat a")
	limited.expect(permissions.Write, false, hungry)
}

func TestASecretThatAppearsLaterIsHiddenToo(t *testing.T) {
	s := newSite(t, Options{Kind: "namespaces"})
	s.expect(permissions.Write, true, "echo x >deep/.env")
	s.expect(permissions.Write, false, "cat deep/.env")
}

// A command that the user approves is covered and never wrapped.
func TestAServerIsKeptFromASecretThatAnApprovedCommandMade(t *testing.T) {
	s := newSite(t, Options{})
	s.Cover(nil)
	if err := os.WriteFile(s.root+"/w/deep/.env", []byte("hidden\n"), 0o644); err != nil {
		t.Fatal(err)
	}
	c, err := s.WrapServer([]string{"/bin/sh", "-c", "cat a deep/.env"}, nil, func(string) string { return "" })
	if err != nil {
		t.Fatal(err)
	}
	defer c.Done()
	cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
	cmd.Dir, cmd.SysProcAttr, cmd.Env = s.root+"/w", c.Attr, []string{"PATH=/usr/bin:/bin"}
	if got, _ := cmd.Output(); string(got) != "content\n" {
		t.Errorf("it printed %q", got)
	}
}

// Making so many folders takes minutes, so the survey only remembers them.
func TestAWorkspaceOfTooManyFoldersHasNoSandbox(t *testing.T) {
	s := newSite(t, Options{})
	root := s.root + "/w"
	if err := os.Chtimes(root, time.Time{}, time.Now().Add(-time.Hour)); err != nil || s.Cover(nil) == "" {
		t.Fatal("there is no cover within the limit: ", err)
	}
	s.expect(permissions.Read, true, "cat a")
	if s.scanner.folders[root].subfolders = slices.Repeat([]string{root + "/deep"}, 200_000); s.Cover(nil) != "" {
		t.Error("there is a cover past the limit")
	}
	_, err := s.WrapCommand(Program{Argv: []string{"/bin/true"}, Access: permissions.Read})
	if !strings.Contains(fmt.Sprint(err), "too many folders") {
		t.Errorf("wrapping gave %v", err)
	}
}

func TestWithNoSandboxThereIsNoCover(t *testing.T) {
	j, _ := jail.New(jail.Folders{Roots: []string{t.TempDir()}})
	if cover := New(Options{Kind: "off"}, j).Cover(nil); cover != "" {
		t.Errorf("the cover is %q", cover)
	}
}

func TestAServerReadsNewFilesAndNoSecret(t *testing.T) {
	eachKind(t, Options{}, func(s site) {
		script := "echo started; read _; cat ../extra/a new .env ../home/notes; echo x >a && echo wrote"
		c, err := s.WrapServer(
			[]string{"/bin/sh", "-c", script},
			[]string{s.root + "/extra"},
			func(string) string { return "" },
		)
		if err != nil {
			s.Fatal(err)
		}
		defer c.Done()
		cmd := exec.Command(c.Argv[0], c.Argv[1:]...)
		cmd.Dir, cmd.SysProcAttr, cmd.Env = s.root+"/w", c.Attr, []string{"PATH=/usr/bin:/bin"}
		in, _ := cmd.StdinPipe()
		out, _ := cmd.StdoutPipe()
		err = cmd.Start()
		_, readErr := io.ReadFull(out, make([]byte, len("started\n")))
		if err = errors.Join(err, readErr, os.WriteFile(s.root+"/w/new", []byte("new\n"), 0o644), in.Close()); err != nil {
			s.Fatal(err)
		}
		got, _ := io.ReadAll(out)
		_ = cmd.Wait() // its last write fails
		want := "content\nnew\n"
		if s.Cover(nil) != permissions.Full {
			want = "content\n"
		} else if landlockVersion() == 0 {
			want += "content\n"
		}
		if string(got) != want {
			s.Errorf("it printed %q, want %q", got, want)
		}
	})
}

func TestAKilledRunsTemporaryFolderIsRemovedByTheNext(t *testing.T) {
	s := newSite(t, Options{})
	_, running := s.command(Program{Access: permissions.Read}, ":")
	defer running.Done()
	inUse, _ := filepath.Glob(s.root + "/tmp/tenon-*")
	kept := map[string]bool{inUse[0]: true, s.root + "/tmp/tenon-2026": true, s.root + "/tmp/tenon-sandbox-1": false}
	for dir := range kept {
		if err := errors.Join(
			os.MkdirAll(dir+"/cache", 0o700),
			os.Chtimes(dir, time.Time{}, time.Now().Add(-time.Hour)),
		); err != nil {
			t.Fatal(err)
		}
	}
	young := s.root + "/tmp/tenon-sandbox-2" // its maker has yet to lock it
	if kept[young] = true; os.MkdirAll(young+"/cache", 0o700) != nil {
		t.Fatal("cannot make ", young)
	} else if out, err := s.run(permissions.Read, ":"); err != nil {
		t.Fatal(out, err)
	}
	for dir, want := range kept {
		if isDir(dir+"/cache") != want {
			t.Errorf("%s is kept: %t", dir, !want)
		}
	}
}
