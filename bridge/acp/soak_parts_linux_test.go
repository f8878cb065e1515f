package acp_test

import (
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/tenon/tenon/internal/fake"
)

// part is work for a session with a folder of its own, in which no other session changes anything.
type part struct {
	mode string
	run  func(at place, random *rand.Rand)
}

// place is a session and its folder.
type place struct{ id, dir string }

// parts leaves out the proxy where the sandbox has no network of its own.
func (s *soak) parts() []part {
	parts := []part{{"ask", s.checkpoints}, {"ask", s.windows}}
	_, err := exec.LookPath("curl")
	if err != nil || !strings.Contains(s.World.Run("", "permissions").Stdout, "Sandbox: namespaces") {
		s.T.Log("the proxy is left out: it needs curl and namespaces")
		return parts
	}
	return append(parts, part{"auto", s.proxy})
}

func (s *soak) openFor(p part) place {
	dir := s.T.TempDir()
	var opened struct{ SessionID string }
	s.Call("session/new", args{"cwd": dir, "mcpServers": []any{}}, &opened)
	s.Call("session/set_mode", args{"sessionId": opened.SessionID, "modeId": p.mode}, nil)
	return place{opened.SessionID, dir}
}

// checkpoints has a command change, add, move and delete files, and takes that back and forth.
func (s *soak) checkpoints(at place, random *rand.Rand) {
	before := tree(s.T, at.dir)
	const command = "rm -rf old; mv new old; mkdir new; seq %d 40000 >new/long; echo %[1]d >a.txt"
	s.turn(at.id, s.World.Model.Script(fake.Run(fmt.Sprintf(command, s.turns.Add(1)))), "end_turn", nil)
	after := tree(s.T, at.dir)
	s.turn(at.id, "/undo", "end_turn", nil)
	fake.Equal(s.T, "that an undo gave the tree back", tree(s.T, at.dir) == before && before != after, true)
	if random.IntN(2) == 0 {
		s.turn(at.id, "/redo", "end_turn", nil)
		fake.Equal(s.T, "that a redo gave the tree back", tree(s.T, at.dir) == after, true)
	}
	s.count("checkpoint")
}

// windows has another process join the session, follow a turn, run one that this one follows, and leave or be killed.
func (s *soak) windows(at place, random *rand.Rand) {
	other := s.World.Connect(options{})
	other.Open("session/resume", args{"cwd": at.dir, "sessionId": at.id})
	mine, theirs := fmt.Sprint("mine-", s.turns.Add(1)), fmt.Sprint("theirs-", s.turns.Add(1))
	s.turn(at.id, s.World.Model.Script(write("mine", mine), fake.Say(mine+" is said")), "end_turn", nil)
	other.UntilSaid(mine + " is said")

	shown := s.awaiter(at.id, `text":"`+theirs)
	stop := other.Start(s.World.Model.Script(write("theirs", "1"), fake.Stall(theirs)))
	shown()
	if random.IntN(2) == 0 {
		other.Kill()
		s.count("window killed")
	} else {
		s.Notify("session/cancel", args{"sessionId": at.id})
		fake.Equal(s.T, "the other window's stop", stop(), "cancelled")
		other.Close()
		s.count("window left")
	}
	s.turn(at.id, "/undo", "end_turn", nil)
}

// upstream is the user's own proxy. It answers for every host, in a tunnel too, and never for the path /hang.
func upstream(t *testing.T) string {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch {
		case r.Method == http.MethodConnect:
			conn, in, _ := http.NewResponseController(w).Hijack()
			defer conn.Close()
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\n\r\n")
			_, _ = http.ReadRequest(in.Reader)
			_, _ = io.WriteString(conn, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ntunnelled")
		case r.URL.Path == "/hang":
			fmt.Fprintln(w, "begun")
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		default:
			fmt.Fprint(w, "passed on")
		}
	}))
	t.Cleanup(server.Close)
	return server.URL
}

// proxy has sandboxed commands reach a host, plainly and by a tunnel, and cancels one as it does.
// A name under .invalid has no address anywhere.
func (s *soak) proxy(at place, _ *rand.Rand) {
	const script = `if [ "$1" ]; then curl -sSN http://a.invalid/hang; fi
		curl -sS http://a.invalid; curl -sSp http://b.invalid`
	if err := os.WriteFile(filepath.Join(at.dir, "get.sh"), []byte(script), 0o644); err != nil {
		s.T.Fatal(err)
	}
	s.turns.Add(2)
	shown := s.awaiter(at.id, "passed ontunnelled")
	s.turn(at.id, s.World.Model.Script(fake.Run("sh get.sh")), "end_turn", nil)
	shown()
	s.turn(at.id, s.World.Model.Script(fake.Run("sh get.sh hang")), "cancelled", s.awaiter(at.id, "begun"))
	s.count("proxy")
}
