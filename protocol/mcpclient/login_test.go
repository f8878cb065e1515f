package mcpclient

import (
	"crypto/sha256"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/url"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions/secret"
	"github.com/tenon/tenon/protocol/mcpclient/oauth"
)

// guarded is a server behind OAuth, and its authorization server. That rotates refresh
// tokens, and ends the login when one is used twice.
type guarded struct {
	*httptest.Server
	t   *testing.T
	dir string // of the logins
	mcp http.Handler

	mu              sync.Mutex
	metadata        map[string]any // of the authorization server
	resource        string
	asked           url.Values // the last request for authorization
	issued          int
	access, refresh string
	lifetime        int    // seconds
	needs           string // a scope
	down            bool   // the token endpoint
	movedTo         string
	revoked         string
	revokedBy       string // the client that HTTP's Basic scheme named
	challenged      string // the scope that a 401 names
}

func guard(t *testing.T, mcp http.Handler) *guarded {
	g := &guarded{t: t, dir: filepath.Join(t.TempDir(), "logins"), mcp: mcp, lifetime: 3600, challenged: "read"}
	g.Server = httptest.NewServer(g)
	t.Cleanup(g.Close)
	g.resource = g.URL + "/mcp"
	g.metadata = map[string]any{
		"issuer": g.URL + "/auth", "authorization_endpoint": g.URL + "/auth/ask?tenant=1", "token_endpoint": g.URL + "/auth/token",
		"registration_endpoint": g.URL + "/auth/register", "revocation_endpoint": g.URL + "/auth/revoke",
		"code_challenge_methods_supported": []string{"S256"}, "scopes_supported": []string{"offline_access"},
	}
	return g
}

func guardedEcho(t *testing.T) *guarded {
	handler, _ := handle("")
	return guard(t, handler)
}

func (g *guarded) with(change func()) {
	g.mu.Lock()
	defer g.mu.Unlock()
	change()
}

func (g *guarded) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var admitted bool
	g.with(func() { admitted = g.answer(w, r) })
	if admitted {
		r.Header.Set("Authorization", "Bearer key")
		g.mcp.ServeHTTP(w, r)
	}
}

func (g *guarded) answer(w http.ResponseWriter, r *http.Request) (admitted bool) {
	reply := json.NewEncoder(w)
	switch r.URL.Path {
	case "/about":
		_ = reply.Encode(map[string]any{"resource": g.resource, "authorization_servers": []string{g.URL + "/auth"}})
	case "/.well-known/oauth-authorization-server/auth":
		_ = reply.Encode(g.metadata)
	case "/auth/register":
		fmt.Fprint(w, `{"client_id":"registered"}`)
	case "/auth/ask":
		g.asked = r.URL.Query()
		http.Redirect(w, r, g.asked.Get("redirect_uri")+"?code=c&state="+g.asked.Get("state"), http.StatusFound)
	case "/auth/token":
		g.issue(w, r)
	case "/auth/revoke":
		g.revoked = r.FormValue("token")
		g.revokedBy, _, _ = r.BasicAuth()
	default:
		return g.admit(w, r)
	}
	return false
}

func (g *guarded) issue(w http.ResponseWriter, r *http.Request) {
	sum := sha256.Sum256([]byte(r.FormValue("code_verifier")))
	proven := base64.RawURLEncoding.EncodeToString(sum[:]) == g.asked.Get("code_challenge")
	renews := g.refresh != "" && r.FormValue("refresh_token") == g.refresh
	switch {
	case g.down:
		http.Error(w, "cannot look up "+r.FormValue("refresh_token"), http.StatusServiceUnavailable)
	case !proven && !renews, r.FormValue("resource") != g.resource:
		g.access, g.refresh = "", ""
		http.Error(w, `{"error":"invalid_grant"}`, http.StatusBadRequest)
	default:
		g.issued++
		g.access, g.refresh = fmt.Sprint("access-to-the-server-", g.issued), fmt.Sprint("refresh-of-the-server-", g.issued)
		fmt.Fprintf(w, `{"access_token":%q,"refresh_token":%q,"expires_in":%d}`, g.access, g.refresh, g.lifetime)
	}
}

func (g *guarded) admit(w http.ResponseWriter, r *http.Request) bool {
	switch {
	case r.Method == http.MethodGet && r.URL.Path == "/mcp": // so that no listener refreshes behind a test's back
		w.WriteHeader(http.StatusMethodNotAllowed)
	case g.access == "" || r.Header.Get("Authorization") != "Bearer "+g.access:
		w.Header().Set("WWW-Authenticate", `Basic scope="no", Bearer realm="a, b", scope=`+g.challenged+
			`, resource_metadata="`+g.URL+`\/about"`)
		w.WriteHeader(http.StatusUnauthorized)
	case !strings.Contains(g.asked.Get("scope"), g.needs):
		w.Header().Set("WWW-Authenticate", `Bearer error="insufficient_scope", scope="`+g.needs+`"`)
		w.WriteHeader(http.StatusForbidden)
	case g.movedTo != "":
		http.Redirect(w, r, g.movedTo, http.StatusTemporaryRedirect)
	default:
		return true
	}
	return false
}

func (g *guarded) server() Server { return Server{Name: "s", URL: g.URL + "/mcp"} }

// process is the options of one more tenon, which shares only the disk with the others.
func (g *guarded) process() Options {
	return Options{Log: slog.New(slog.DiscardHandler), Logins: oauth.Store{Dir: g.dir, Secrets: &secret.Masker{}}}
}

func (g *guarded) session(server Server) *Set {
	s := New(g.process())
	g.t.Cleanup(s.Close)
	s.Start("", []Server{server})
	<-s.links[0].connect()
	return s
}

func browse(t *testing.T, address string) int {
	t.Helper()
	resp, err := http.Get(address)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	return resp.StatusCode
}

func (g *guarded) signIn(server Server) {
	g.t.Helper()
	login, err := BeginLogin(g.t.Context(), g.process(), server)
	if err != nil {
		g.t.Fatal(err)
	}
	browse(g.t, login.URL)
	if err := login.Wait(g.t.Context()); err != nil {
		g.t.Fatal(err)
	}
}

func signedIn(t *testing.T) (*guarded, *Set) {
	t.Helper()
	t.Parallel()
	g := guardedEcho(t)
	g.signIn(g.server())
	return g, g.session(g.server())
}

func wantRefusal(t *testing.T, s *Set, parts ...string) error {
	t.Helper()
	_, err := use(t.Context(), find(t, s, "s__echo"), "{}")
	wantIn(t, err, parts...)
	if errors.Is(err, tool.ErrUnknown) {
		t.Errorf("a call that was turned away has an unknown outcome: %v", err)
	}
	return err
}

func TestA401NamesTheLoginAndTheNextStepHasTheTools(t *testing.T) {
	t.Parallel()
	g := guardedEcho(t)
	s := g.session(g.server())
	_, problems := offered(t, s)
	wantIn(t, problems, "/mcp login s", "tenon mcp login s")
	g.signIn(g.server())
	wantEcho(t, s, "s__echo")
	wantIn(t, g.asked.Encode(), "tenant=1", "scope=read+offline_access", "client_id=registered", "code_challenge_method=S256")
}

func TestTokensAreTheUsersAloneAndMasked(t *testing.T) {
	g, s := signedIn(t)
	files, _ := filepath.Glob(filepath.Join(g.dir, "*"))
	for _, path := range append(files, g.dir) {
		if info, err := os.Stat(path); err != nil || info.Mode()&0o077 != 0 && runtime.GOOS != "windows" {
			t.Errorf("%s is open to others: %v", path, err)
		}
	}
	bystander := g.process().Logins
	bystander.MaskAll()
	for _, masker := range []*secret.Masker{s.opts.Logins.Secrets, bystander.Secrets} {
		if shown := masker.Mask(g.access + " " + g.refresh); strings.Contains(shown, "server") {
			t.Errorf("a token is shown: %s", shown)
		}
	}
}

func TestATokenGoesOnlyToItsOwnServer(t *testing.T) {
	g, s := signedIn(t)
	_, problems := offered(t, g.session(Server{Name: "s", URL: g.URL + "/neighbour"}))
	wantIn(t, problems, "needs you to sign in:")

	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was followed") }))
	defer other.Close()
	g.with(func() { g.movedTo = other.URL })
	_, err := use(t.Context(), find(t, s, "s__echo"), "{}")
	wantIn(t, err, "points to another server")
}

func TestProcessesThatMeetA401TogetherRefreshOnce(t *testing.T) {
	g, _ := signedIn(t)
	var echoes []*tool.Tool
	for range 4 {
		echo := find(t, g.session(g.server()), "s__echo")
		echoes = append(echoes, echo, echo)
	}
	g.with(func() { g.access = "" })
	var calls sync.WaitGroup
	for _, echo := range echoes {
		calls.Go(func() {
			if _, err := use(t.Context(), echo, "{}"); err != nil {
				t.Error(err)
			}
		})
	}
	calls.Wait()
	if g.issued != 2 {
		t.Errorf("%d tokens were issued, want 2", g.issued)
	}
}

func TestATokenPastItsTimeIsReplacedBeforeItIsSent(t *testing.T) {
	g, s := signedIn(t)
	files, _ := filepath.Glob(filepath.Join(g.dir, "*.json"))
	stored, _ := os.ReadFile(files[0])
	aged := strings.Replace(string(stored), `"expires_at": "2`, `"expires_at": "1`, 1)
	if err := os.WriteFile(files[0], []byte(aged), 0o600); err != nil {
		t.Fatal(err)
	}
	wantEcho(t, s, "s__echo")
	if g.issued != 2 {
		t.Errorf("%d tokens were issued, want 2", g.issued)
	}
}

func TestALoginOutlivesAnOutageButNotARevocation(t *testing.T) {
	g, s := signedIn(t)
	g.with(func() { g.access, g.down = "", true })
	if err := wantRefusal(t, s, "could not be renewed", "503"); strings.Contains(fmt.Sprint(err), g.refresh) {
		t.Errorf("the refresh token is shown: %v", err)
	}
	g.with(func() { g.down = false })
	wantEcho(t, s, "s__echo")

	g.with(func() { g.access, g.refresh = "", "" })
	_ = wantRefusal(t, s, "needs you to sign in", "tenon mcp login s")
	g.signIn(g.server())
	wantEcho(t, s, "s__echo")
}

func TestSecretsGoOnlyToTheEndpointThatTheyAreFor(t *testing.T) {
	t.Parallel()
	g := guardedEcho(t)
	server := g.server()
	server.OAuth = oauth.Client{ID: "mine", Secret: "of-the-users-client", Scopes: []string{"admin"}}
	g.signIn(server)
	wantIn(t, g.asked.Encode(), "client_id=mine", "scope=admin+")
	s := g.session(server)

	other := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("it was sent") }))
	defer other.Close()
	g.with(func() { g.access, g.metadata["token_endpoint"] = "", other.URL })
	_ = wantRefusal(t, s, "no longer the one")
	_, err := BeginLogin(t.Context(), g.process(), server)
	wantIn(t, err, "tenon mcp logout s")
}

func TestAMissingScopeIsAskedForBesideTheOthers(t *testing.T) {
	g, s := signedIn(t)
	g.with(func() { g.needs = "write" })
	_ = wantRefusal(t, s, `allow more ("write")`, "tenon mcp login s")
	g.signIn(g.server())
	wantIn(t, g.asked.Get("scope"), "read write")
	wantEcho(t, s, "s__echo")
}

func TestAPastedAnswerSignsInAndAStrayOneIsIgnored(t *testing.T) {
	t.Parallel()
	g := guardedEcho(t)
	login, err := BeginLogin(t.Context(), g.process(), g.server())
	if err != nil {
		t.Fatal(err)
	}
	elsewhere := http.Client{CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	resp, err := elsewhere.Get(login.URL)
	if err != nil {
		t.Fatal(err)
	}
	resp.Body.Close()
	answer := resp.Header.Get("Location")
	if status := browse(t, answer+"x"); status != http.StatusBadRequest {
		t.Errorf("an answer with another state got %d", status)
	}
	for _, wrong := range []string{"c", answer + "x", login.URL} {
		wantIn(t, login.Paste(wrong), "paste the whole address")
	}
	if err := errors.Join(login.Paste(" "+answer+"\r"), login.Wait(t.Context())); err != nil {
		t.Fatal(err)
	}
	wantEcho(t, g.session(g.server()), "s__echo")
}

func TestAnUnsafeOrImpossibleSignInIsRefusedWithTheCause(t *testing.T) {
	t.Parallel()
	for cause, spoil := range map[string]func(*guarded, *Server){
		"not its own address": func(g *guarded, _ *Server) { g.resource = g.URL + "/mc" },
		"PKCE":                func(g *guarded, _ *Server) { delete(g.metadata, "code_challenge_methods_supported") },
		"declares issuer":     func(g *guarded, _ *Server) { g.metadata["issuer"] = g.URL },
		"needs HTTPS":         func(g *guarded, _ *Server) { g.metadata["authorization_endpoint"] = "http://auth.test" },
		"oauth.client_id":     func(g *guarded, _ *Server) { delete(g.metadata, "registration_endpoint") },
		"on this machine":     func(_ *guarded, s *Server) { s.OAuth.RedirectURL = "http://app.test:80/callback" },
		"Authorization":       func(_ *guarded, s *Server) { s.Headers = map[string]string{"authorization": "key"} },
		"is not set":          func(_ *guarded, s *Server) { s.OAuth = oauth.Client{ID: "mine", SecretVar: "SECRET"} },
		"has no url":          func(_ *guarded, s *Server) { s.URL = "" },
	} {
		g := guardedEcho(t)
		server := g.server()
		g.with(func() { spoil(g, &server) })
		_, err := BeginLogin(t.Context(), g.process(), server)
		wantIn(t, err, cause)
	}
}

func TestALogoutRevokesAndHoldsInSessionsThatAreOpen(t *testing.T) {
	g, s := signedIn(t)
	account, _ := g.server().Account(g.process())
	if revoked, err := account.Logout(t.Context()); !revoked || err != nil || g.revoked != g.refresh {
		t.Errorf("the logout gave %t, %v, and revoked %q", revoked, err, g.revoked)
	}
	_ = wantRefusal(t, s, "needs you to sign in")
}

func TestASecondSignInKeepsTheScopesOfTheFirst(t *testing.T) {
	g, _ := signedIn(t)
	g.with(func() { g.access, g.refresh, g.challenged = "", "", "write" })
	g.signIn(g.server())
	wantIn(t, g.asked.Get("scope"), "read", "write")
}

func TestALogoutNamesTheClientInAWayThatTheServerTakes(t *testing.T) {
	t.Parallel()
	for _, key := range []string{"token_endpoint_auth_methods_supported", "revocation_endpoint_auth_methods_supported"} {
		g := guardedEcho(t)
		g.with(func() { g.metadata[key] = []string{"client_secret_basic"} })
		server := g.server()
		server.OAuth = oauth.Client{ID: "mine", Secret: "of-the-users-client"}
		g.signIn(server)
		account, _ := server.Account(g.process())
		if _, err := account.Logout(t.Context()); err != nil || g.revokedBy != "mine" {
			t.Errorf("with %s, the logout gave %v and named %q", key, err, g.revokedBy)
		}
	}
}
