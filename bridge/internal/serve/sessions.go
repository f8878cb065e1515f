package serve

import (
	"cmp"
	"context"
	"crypto/rand"
	"encoding/hex"
	"errors"
	"net/http"
	"os"
	"strconv"

	"github.com/tenon/tenon/bridge/internal/sessions"
	"github.com/tenon/tenon/bridge/internal/settings"
	"github.com/tenon/tenon/core"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/transcript"
	"github.com/tenon/tenon/permissions"
)

const defaultListed = 100

// newSession is what a client asks of a new session. The workspace's settings supply the rest.
type newSession struct {
	Cwd    string           `json:"cwd"`
	Mode   permissions.Mode `json:"mode"`
	Model  string           `json:"model"`
	Effort string           `json:"effort"`
}

func (s *server) create(w http.ResponseWriter, r *http.Request) error {
	var wanted newSession
	if err := decode(r, &wanted); err != nil {
		return err
	}
	// A session whose ID is given is synced as it is made, so it outlasts a crash after the response.
	var id [8]byte
	rand.Read(id[:])
	session, err := s.start(r.Context(), hex.EncodeToString(id[:]), wanted)
	if err != nil {
		return err
	}
	defer session.Release()
	w.Header().Set("Location", "/v1/sessions/"+session.ID())
	seq := session.Seq()
	stored := core.Stored{Status: session.Status(), State: "empty", Seq: seq, Recent: session.Between(0, seq)}
	return reply(w, http.StatusCreated, describe(session.ID(), stored))
}

// start checks what is wanted, and creates that session.
func (s *server) start(ctx context.Context, id string, wanted newSession) (*sessions.Handle, error) {
	workspace, err := folder(s.app.Settings, wanted.Cwd)
	if err != nil {
		return nil, err
	}
	project, err := s.app.Settings.For(workspace)
	if err != nil {
		return nil, err
	}
	project.Mode = cmp.Or(string(wanted.Mode), project.Mode)
	project.Model = cmp.Or(wanted.Model, project.Model)
	project.Effort = cmp.Or(wanted.Effort, project.Effort)
	first, modelErr := s.app.Starting(ctx, project)
	_, modeErr := permissions.ParseMode(project.Mode)
	if err := cmp.Or(modelErr, modeErr, event.CheckEffort(project.Effort)); err != nil {
		return nil, invalid("%v", err)
	}
	return s.table.Create(id, first, sessions.Options{Workspace: workspace})
}

// folder finds a workspace under the root.
func folder(s *settings.Settings, name string) (string, error) {
	dir, err := s.Under(name)
	if err != nil {
		return "", err
	}
	if info, err := os.Stat(dir); err != nil || !info.IsDir() {
		return "", invalid("there is no folder %s; create it, or name another", dir)
	}
	return dir, nil
}

// read reads a session only if all its folders are under the root, since the store has the user's other sessions too.
func (s *server) read(id string) (core.Stored, error) {
	_ = s.app.Host.Archive().Follow(id) // one that cannot follow its project is read as it is
	stored, err := s.app.Host.Archive().Read(id)
	for _, dir := range append([]string{stored.Workspace}, stored.Settings.Dirs...) {
		if !s.underRoot(dir) {
			return core.Stored{}, noSession(id)
		}
	}
	return stored, err
}

func (s *server) underRoot(dir string) bool {
	_, err := s.app.Settings.Under(dir)
	return dir != "" && err == nil
}

// open opens a session that is under the root.
func (s *server) open(id string) (*sessions.Handle, error) {
	checkRoot := func() error {
		_, err := s.read(id)
		return err
	}
	return s.table.Open(id, sessions.Options{BeforeLoad: checkRoot, Join: true})
}

// withSession gives a handler the session that the path names.
func (s *server) withSession(handle func(http.ResponseWriter, *http.Request, *core.Session) error) handlerFunc {
	return func(w http.ResponseWriter, r *http.Request) error {
		id := r.PathValue("id")
		session, err := s.open(id)
		if err != nil {
			return err
		}
		defer session.Release()
		err = handle(w, r, session.Session)
		if errors.Is(err, core.ErrClosed) { // it was deleted meanwhile, or else the server is stopping
			return cmp.Or(s.missing(id), sessions.ErrStopping)
		}
		return err
	}
}

// missing returns an error only if there is no such session here. A damaged one is there.
func (s *server) missing(id string) error {
	_, err := s.read(id)
	if p, ok := errors.AsType[*problem](err); ok {
		return p
	}
	return nil
}

func (s *server) list(w http.ResponseWriter, r *http.Request) error {
	limit, err := strconv.Atoi(cmp.Or(r.URL.Query().Get("limit"), strconv.Itoa(defaultListed)))
	if err != nil || limit < 1 {
		return invalid("limit must be a whole number from 1 up")
	}
	all, err := s.app.Host.Archive().List()
	if err != nil {
		return err
	}
	listed, more := []core.Summary{}, false
	for _, summary := range all {
		if !s.underRoot(summary.Workspace) || s.missing(summary.ID) != nil {
			continue
		}
		if len(listed) == limit {
			more = true
			break
		}
		summary.Title = s.app.Settings.Secrets.Mask(summary.Title)
		listed = append(listed, summary)
	}
	return reply(w, http.StatusOK, map[string]any{"sessions": listed, "more": more})
}

// sessionInfo is the Session of openapi.json.
type sessionInfo struct {
	ID          string           `json:"id"`
	Workspace   string           `json:"workspace"`
	Title       string           `json:"title"`
	Mode        permissions.Mode `json:"mode"`
	Model       string           `json:"model"`
	State       string           `json:"state"`
	CanContinue bool             `json:"can_continue"`
	Turns       int              `json:"turns"`
	Seq         int              `json:"seq"`
	Spent       event.Usage      `json:"spent"`
	Questions   []question       `json:"questions"`
	Queue       []queuedPrompt   `json:"queue,omitempty"`
}

// queuedPrompt is a Queued record that is still in the queue.
type queuedPrompt struct {
	ID    int          `json:"id"` // its Seq
	Parts []event.Part `json:"parts"`
}

// queueOf takes the words from the records, which are masked.
func queueOf(s core.Stored) (queue []queuedPrompt) {
	if len(s.Queue) == 0 {
		return nil
	}
	for r := range s.Recent {
		if queued, ok := r.Body.(event.Queued); ok && r.Seq >= s.Queue[0].Seq {
			queue = append(queue, queuedPrompt{r.Seq, queued.Prompt.Parts})
		}
	}
	return queue
}

func describe(id string, s core.Stored) sessionInfo {
	return sessionInfo{
		ID: id, Workspace: s.Workspace, Title: s.Title, Mode: s.Settings.Mode, Model: s.Settings.Model,
		State: s.State, CanContinue: s.CanContinue, Turns: s.Turns, Seq: s.Seq, Spent: s.Spent,
		Questions: questionsOf(transcript.LastTurn(s.Recent).Questions()), Queue: queueOf(s),
	}
}

func (s *server) show(w http.ResponseWriter, r *http.Request) error {
	stored, err := s.read(r.PathValue("id"))
	if err != nil {
		return err
	}
	return reply(w, http.StatusOK, describe(r.PathValue("id"), stored))
}

func (s *server) blob(w http.ResponseWriter, r *http.Request) error {
	id, name := r.PathValue("id"), r.PathValue("name")
	if err := s.missing(id); err != nil {
		return err
	}
	data, err := s.app.Host.Archive().Blob(id, name)
	if err != nil {
		return refuse(http.StatusNotFound, "not_found",
			"session %s has no blob %.80q; take the name from a record", id, name)
	}
	return send(w, "application/octet-stream", []byte(s.app.Settings.Secrets.Mask(string(data))))
}

func (s *server) delete(w http.ResponseWriter, r *http.Request) error {
	id := r.PathValue("id")
	if err := s.missing(id); err != nil {
		return err
	}
	if err := s.table.Delete(id); err != nil {
		return err
	}
	w.WriteHeader(http.StatusNoContent)
	return nil
}
