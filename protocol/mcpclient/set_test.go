package mcpclient

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http/httptest"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/mark3labs/mcp-go/mcp"

	"github.com/tenon/tenon/core/tool"
	"github.com/tenon/tenon/permissions"
)

func start(t *testing.T, environ func() []string, servers ...Server) *Set {
	t.Helper()
	s := New(Options{Environ: environ, Log: slog.New(slog.DiscardHandler)})
	t.Cleanup(s.Close)
	s.Start(t.TempDir(), servers)
	return s
}

func inherited() []string { return []string{"GIVEN=yes", "SERVER_QUIRK=overridden"} }

// attempted starts servers, and waits for them however slow the machine is.
func attempted(t *testing.T, servers ...Server) *Set {
	t.Helper()
	s := start(t, inherited, servers...)
	for _, l := range s.links {
		<-l.connect()
	}
	return s
}

func one(t *testing.T, over wire, quirk string) (*Set, notes) {
	t.Helper()
	server, told := over(t, quirk)
	return attempted(t, server), told
}

// offered returns the names of the tools, and the problems.
func offered(t *testing.T, s *Set) (names, problems string) {
	t.Helper()
	tools, all := s.Tools(t.Context())
	for _, each := range tools {
		names += each.Name + " "
	}
	return strings.TrimSpace(names), strings.Join(all, "\n")
}

func find(t *testing.T, s *Set, name string) *tool.Tool {
	t.Helper()
	tools, problems := s.Tools(t.Context())
	i := slices.IndexFunc(tools, func(each *tool.Tool) bool { return each.Name == name })
	if i < 0 {
		t.Fatalf("%s is not offered; problems: %q", name, problems)
	}
	return tools[i]
}

func use(ctx context.Context, it *tool.Tool, args string) (tool.Result, error) {
	plan, err := it.Prepare(ctx, &tool.Workspace{}, []byte(args))
	if err != nil {
		return tool.Result{}, err
	}
	return plan.Run(ctx, func(string) {})
}

func wantEcho(t *testing.T, s *Set, name string) {
	t.Helper()
	if got, err := use(t.Context(), find(t, s, name), "{}"); got.Text != "echo" || err != nil {
		t.Errorf("%s gave %q, %v", name, got.Text, err)
	}
}

func wantIn(t *testing.T, got any, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(got), part) {
			t.Errorf("want %q in %.500q", part, fmt.Sprint(got))
		}
	}
}

func TestServersOfEveryAgeAndHabitAreUsable(t *testing.T) {
	eachWire(t, func(t *testing.T, over wire) {
		for _, quirk := range []string{"", "noisy", "newest", "terse"} {
			s, _ := one(t, over, quirk)
			wantEcho(t, s, "s__echo")
		}
	})
}

func TestACallOutlivesASessionThatTheServerHasEnded(t *testing.T) {
	s, told := one(t, overHTTP, "forgetful")
	s.links[0].conn.started = time.Now().Add(-time.Hour)
	wantEcho(t, s, "s__echo")
	s.links[0].conn.started = time.Now().Add(-time.Hour)
	if _, err := use(t.Context(), find(t, s, "s__die"), "{}"); !errors.Is(err, tool.ErrUnknown) || len(told) != 1 {
		t.Errorf("a call whose session ended in the middle of it was sent %d times, and gave %v", len(told), err)
	}
}

func TestResultsBecomeTextAndImages(t *testing.T) {
	big := strings.Repeat("x", 300<<10)
	eachWire(t, func(t *testing.T, over wire) {
		s, _ := one(t, over, "")
		for _, tt := range []struct {
			result, text, image string
			failed              bool
		}{
			{result: `{"content":[{"type":"text","text":"a"},{"type":"text","text":"b"}],"structuredContent":{"a":1}}`, text: "a\nb"},
			{result: `{"content":[{"type":"text","text":"no"}],"isError":true}`, text: "no", failed: true},
			{result: `{"content":[{"type":"text","text":"` + big + `"}]}`, text: big},
			{result: `{"structuredContent":{"a":1}}`, text: `{"a":1}`},
			{result: `{"content":[{"type":"text","text":""}],"structuredContent":{"a":1}}`, text: `{"a":1}`},
			{result: `{"content":[{"type":"image","mimeType":"image/png","data":"cG5n"}]}`, text: "[No text; 1 images.]", image: "png"},
			{result: `{"content":[{"type":"image","mimeType":"image/png","data":"?"}]}`, text: "[An image of type image/png is left out]"},
			{result: `{"content":[{"type":"audio","mimeType":"audio/wav","data":"cG5n"}]}`, text: "[A sound of type audio/wav is left out]"},
			{result: `{"content":[{"type":"resource_link","name":"a","uri":"x:a"},{"type":"resource","resource":{"uri":"x:b","text":"b"}}]}`, text: "[a: x:a]\n[x:b]\nb"},
			{result: `{"content":[{"type":"text","text":"a"},{"type":"table"}]}`, text: "a\n" + `{"type":"table"}`},
			{result: `{}`, text: "[No text; 0 images.]"},
		} {
			got, err := use(t.Context(), find(t, s, "s__echo"), `{"result":`+tt.result+`}`)
			var image string
			for _, each := range got.Images {
				image += string(each.Data)
			}
			if err != nil || got.Text != tt.text || image != tt.image || got.Failed != tt.failed {
				t.Errorf("%.100s gave %.100q, image %q, failed %t, %v", tt.result, got.Text, image, got.Failed, err)
			}
		}
	})
}

func TestOnlyARefusalSaysThatNothingHappened(t *testing.T) {
	eachWire(t, func(t *testing.T, over wire) {
		s, _ := one(t, over, "")
		_, err := use(t.Context(), find(t, s, "s__refuse"), "{}")
		if wantIn(t, err, `"s" refused`, "not like that"); errors.Is(err, tool.ErrUnknown) {
			t.Error("a refusal has an unknown outcome")
		}
		if _, err := use(t.Context(), find(t, s, "s__echo"), `{"result":"junk"}`); !errors.Is(err, tool.ErrUnknown) {
			t.Errorf("an answer that cannot be read gave %v", err)
		}
	})
}

func TestOnlyTheUserCanCallAToolReadOnly(t *testing.T) {
	t.Parallel()
	for _, tt := range []struct {
		readOnly  []string
		echo, die permissions.Risk
	}{
		{nil, permissions.Write, permissions.Write},
		{[]string{"echo"}, permissions.Read, permissions.Write},
		{[]string{"*"}, permissions.Read, permissions.Read},
	} {
		server, _ := overHTTP(t, "")
		server.ReadOnly = tt.readOnly
		s := attempted(t, server)
		if echo, die := find(t, s, "s__echo").Risk, find(t, s, "s__die").Risk; echo != tt.echo || die != tt.die {
			t.Errorf("with %q the risks are %s and %s", tt.readOnly, echo, die)
		}
	}
}

func TestAListAlwaysEnds(t *testing.T) {
	eachWire(t, func(t *testing.T, over wire) {
		for quirk, want := range map[string]string{"stuck": "s__a s__ab", "toolless": ""} {
			s, _ := one(t, over, quirk)
			if names, problems := offered(t, s); names != want || problems != "" {
				t.Errorf("a %s server gave %q and %q", quirk, names, problems)
			}
		}
	})
}

func TestAnEndlessListIsCutAndItsServerKept(t *testing.T) {
	t.Parallel()
	s, _ := one(t, overHTTP, "endless")
	tools, problems := s.Tools(t.Context())
	if len(tools) != maxListed {
		t.Errorf("got %d tools", len(tools))
	}
	wantIn(t, problems, "left out", "20000")
}

func TestAnEmptyCursorIsFollowedAndCostsNoTools(t *testing.T) {
	eachWire(t, func(t *testing.T, over wire) {
		for quirk, want := range map[string]int{"blank": 2, "sloppy": 1, "picky": 1} {
			server, _ := over(t, quirk)
			if got, err := Probe(
				t.Context(),
				Options{Environ: inherited, Log: slog.New(slog.DiscardHandler)},
				"",
				server,
			); got != want ||
				err != nil {
				t.Errorf("a %s server gave %d tools and %v", quirk, got, err)
			}
		}
	})
}

func TestOddToolsAreOfferedInAFormThatModelsTake(t *testing.T) {
	eachWire(t, func(t *testing.T, over wire) {
		s, _ := one(t, over, "odd")
		tools, problems := s.Tools(t.Context())
		if len(tools) != 10 {
			t.Fatalf("got %d of 10 tools; problems: %q", len(tools), problems)
		}
		for _, each := range tools {
			var schema struct {
				Type       string
				Properties map[string]any
			}
			if json.Unmarshal(each.Schema, &schema) != nil || schema.Type != "object" || schema.Properties == nil ||
				!regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(each.Name) {
				t.Errorf("got %q with the schema %s", each.Name, each.Schema)
			}
		}
		wantIn(t, find(t, s, "s__php").Description, "Kept.")
		wantIn(t, string(find(t, s, "s__hint").Schema), `"required":["q"]`)
	})
}

func TestServersWhoseNamesLookAlikeKeepTheirTools(t *testing.T) {
	t.Parallel()
	a, _ := overHTTP(t, "stuck")
	b := a
	a.Name, b.Name = "my.db", "my db"
	if names, _ := offered(t, attempted(t, a, b)); names != "my_db__a my_db__ab my_db2__a my_db2__ab" {
		t.Errorf("got %q", names)
	}
}

func TestAChangedListIsThereForTheNextStep(t *testing.T) {
	eachWire(t, func(t *testing.T, over wire) {
		s, _ := one(t, over, "")
		if _, err := use(t.Context(), find(t, s, "s__grow"), "{}"); err != nil {
			t.Fatal(err)
		}
		if names, _ := offered(t, s); names != "s__echo s__new" {
			t.Errorf("got %q", names)
		}
	})
}

func TestAChangedListThatDidNotComeIsAskedForAgain(t *testing.T) {
	for _, quirk := range []string{"flaky", "stalling"} {
		synctest.Test(t, func(t *testing.T) {
			s, _ := one(t, inMemory, quirk)
			if _, err := use(t.Context(), find(t, s, "s__grow"), "{}"); err != nil {
				t.Fatal(err)
			}
			began := time.Now()
			wantEcho(t, s, "s__echo")
			if offered(t, s); time.Since(began) > startTimeout {
				t.Errorf("%s: two steps waited %s", quirk, time.Since(began))
			}
			<-time.After(connectTimeout)
			if names, _ := offered(t, s); names != "s__echo s__new" {
				t.Errorf("%s: got %q", quirk, names)
			}
		})
	}
}

func TestChangesBetweenCallsAreListenedFor(t *testing.T) {
	t.Parallel()
	s, told := one(t, overHTTP, "restless")
	told.await(t, "heard")
	if names, _ := offered(t, s); names != "s__echo s__new" {
		t.Errorf("got %q", names)
	}
	for _, over := range []wire{overStdio, overHTTP} {
		_, told := one(t, over, "newest")
		told.await(t, "subscriptions/listen")
	}
}

func TestAServerThatCannotBeUsedIsNamedOnceWithTheCause(t *testing.T) {
	t.Parallel()
	crash, _ := overStdio(t, "crash")
	locked, _ := overHTTP(t, "")
	down := httptest.NewServer(nil)
	down.Close()
	for cause, server := range map[string]Server{
		`noise\nout of memory`:        crash,
		"nope is not on the PATH":     {Name: "s", Command: "nope"},
		"needs a command":             {Name: "s"},
		"tenon mcp login s":           {Name: "s", URL: locked.URL},
		down.Listener.Addr().String(): {Name: "s", URL: down.URL + "?token=hunter2"},
	} {
		s := attempted(t, server)
		_, problems := offered(t, s)
		if wantIn(t, problems, `"s" cannot be used`, cause); len(problems) > 400 || strings.Contains(problems, "hunter2") {
			t.Errorf("too much is told: %.500q", problems)
		}
		if _, again := offered(t, s); again != "" {
			t.Errorf("told again: %q", again)
		}
	}
}

func TestAServerThatNeverAnswersCostsOnlyItsOwnTools(t *testing.T) {
	eachWire(t, func(t *testing.T, over wire) {
		mute, told := over(t, "mute")
		a, _ := overStdio(t, "")
		b, _ := overHTTP(t, "")
		a.Name, b.Name = "a", "b"
		s := start(t, inherited, mute, a, b)
		told.await(t, "initialize")
		<-s.links[1].connect()
		<-s.links[2].connect()
		s.waitEnd = time.Now() // the first prompt's wait is over
		if _, problems := offered(
			t,
			s,
		); problems != `MCP server "s" has not answered yet. Its tools will be added when it does.` {
			t.Errorf("told %q", problems)
		}
		if _, again := offered(t, s); again != "" {
			t.Errorf("told again: %q", again)
		}
		wantEcho(t, s, "a__echo")
		wantEcho(t, s, "b__echo")
	})
}

func TestOnlyTheFirstPromptWaitsAndOnlyBriefly(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		began := time.Now()
		slow := func() []string { <-t.Context().Done(); return nil }
		s := start(t, slow, Server{Name: "a", Command: "nope"}, Server{Name: "b", Command: "nope"})
		_, problems := offered(t, s)
		wantIn(t, problems, `"a" has not answered`, `"b" has not answered`)
		if offered(t, s); time.Since(began) != startTimeout {
			t.Errorf("waited %s in all", time.Since(began))
		}
	})
}

func TestAStartAndACallHaveTimeLimits(t *testing.T) {
	for _, quirk := range []string{"mute", "shy"} {
		synctest.Test(t, func(t *testing.T) {
			began := time.Now()
			s, _ := one(t, inMemory, quirk)
			_, problems := offered(t, s)
			if wantIn(t, problems, "cannot be used: it did not answer in 1m0s"); time.Since(began) != time.Minute {
				t.Errorf("a %s server was waited for %s", quirk, time.Since(began))
			}
		})
	}
	synctest.Test(t, func(t *testing.T) {
		s, told := one(t, inMemory, "")
		began := time.Now()
		_, err := use(t.Context(), find(t, s, "s__hang"), "{}")
		if wantIn(t, err, "time limit of 10m0s"); time.Since(began) != 10*time.Minute || !errors.Is(err, tool.ErrUnknown) {
			t.Errorf("after %s the call gave %v", time.Since(began), err)
		}
		told.await(t, "tools/call hang")
		told.await(t, "notifications/cancelled")
		wantEcho(t, s, "s__echo")
	})
}

// Masking knows only a whole secret.
func TestAServersLastWordsBeginWithAWholeOne(t *testing.T) {
	t.Parallel()
	s, _ := one(t, overStdio, "careless")
	_, problems := offered(t, s)
	wantIn(t, problems, `after printing "xxx`)
}

func TestRestartsBackOff(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var tries atomic.Int32
		s := start(t, func() []string { tries.Add(1); return nil }, Server{Name: "s", Command: "nope"})
		var at []int
		for second := range 200 {
			offered(t, s)
			if synctest.Wait(); int(tries.Load()) > len(at) {
				at = append(at, second)
			}
			time.Sleep(time.Second)
		}
		if want := []int{0, 1, 3, 7, 15, 31, 63, 127, 191}; !slices.Equal(at, want) {
			t.Errorf("tried at seconds %v, want %v", at, want)
		}
	})
}

func TestACallThatAServerDiesInIsNeverSentAgain(t *testing.T) {
	eachWire(t, func(t *testing.T, over wire) {
		s, told := one(t, over, "")
		l := s.links[0]
		l.conn.started = time.Now().Add(time.Hour) // the backoff outlasts the test
		_, err := use(t.Context(), find(t, s, "s__die"), "{}")
		if !errors.Is(err, tool.ErrUnknown) || strings.Contains(err.Error(), "hunter2") {
			t.Fatalf("got %v", err)
		}
		if l.Command != "" {
			wantIn(t, err, "out of memory")
		}
		_, err = use(t.Context(), find(t, s, "s__die"), "{}")
		if wantIn(t, err, "was not sent"); errors.Is(err, tool.ErrUnknown) {
			t.Error("a call that was not sent has an unknown outcome")
		}
		l.retryAt = time.Time{}
		wantEcho(t, s, "s__echo")
		if told.await(t, "tools/call die"); len(told) > 0 {
			t.Errorf("then the server noted %q", <-told)
		}
	})
}

// cancelled makes a call, and cancels it once the server has noted it.
func cancelled(t *testing.T, it *tool.Tool, args string, told notes, note string) error {
	t.Helper()
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	ended := make(chan error, 1)
	go func() {
		_, err := use(ctx, it, args)
		ended <- err
	}()
	told.await(t, note)
	cancel()
	return <-ended
}

func TestACancelReachesTheServerWhichStaysUsable(t *testing.T) {
	eachWire(t, func(t *testing.T, over wire) {
		s, told := one(t, over, "")
		before := s.links[0].conn
		if err := cancelled(
			t,
			find(t, s, "s__hang"),
			"{}",
			told,
			"tools/call hang",
		); !errors.Is(err, tool.ErrUnknown) ||
			!errors.Is(err, context.Canceled) {
			t.Errorf("got %v", err)
		}
		told.await(t, "notifications/cancelled")
		if wantEcho(t, s, "s__echo"); s.links[0].conn != before {
			t.Error("the server was restarted")
		}
	})
}

func TestACancelOfAPromptReachesTheServerToo(t *testing.T) {
	eachWire(t, func(t *testing.T, over wire) {
		s, told := one(t, over, "")
		ctx, cancel := context.WithCancel(t.Context())
		var getting sync.WaitGroup
		defer getting.Wait()
		defer cancel()
		getting.Go(func() {
			_, _ = s.links[0].conn.client.GetPrompt(ctx, mcp.GetPromptRequest{Params: mcp.GetPromptParams{Name: "hang"}})
		})
		told.await(t, "prompts/get hang")
		cancel()
		told.await(t, "notifications/cancelled")
	})
}

func TestACallToAServerThatStoppedReadingCanBeCancelled(t *testing.T) {
	t.Parallel()
	s, told := one(t, overStdio, "wedged")
	if err := cancelled(
		t,
		find(t, s, "s__echo"),
		`{"text":"`+strings.Repeat("x", 256<<10)+`"}`,
		told,
		"wedged",
	); !errors.Is(
		err,
		context.Canceled,
	) {
		t.Errorf("got %v", err)
	}
}

func TestAServerGetsOnlyTheEnvironmentThatItIsGiven(t *testing.T) {
	t.Setenv("OURS", "leaked")
	s, _ := one(t, overStdio, "own")
	got, err := use(t.Context(), find(t, s, "s__env"), "{}")
	if wantIn(t, got.Text, "GIVEN=yes", "SERVER_QUIRK=own"); err != nil || strings.Contains(got.Text, "leaked") {
		t.Errorf("got %s, %v", got.Text, err)
	}
}

func TestCloseEndsAServerThatIgnoresEOFAndTERM(t *testing.T) {
	t.Parallel()
	s, told := one(t, overStdio, "wrapped")
	told.await(t, "alive")
	echo := find(t, s, "s__echo")
	s.Close()
	told.await(t, "gone")
	_, err := use(t.Context(), echo, "{}")
	if wantIn(t, err, "was not sent"); strings.Contains(err.Error(), "nil") {
		t.Errorf("got %v", err)
	}
}

func TestCloseMayComeAtAnyMoment(t *testing.T) {
	eachWire(t, func(t *testing.T, over wire) {
		server, _ := over(t, "")
		for round := range 9 {
			s := New(Options{Environ: inherited, Log: slog.New(slog.DiscardHandler)})
			var racing sync.WaitGroup
			racing.Go(func() {
				s.Start("", []Server{server})
				s.Tools(t.Context())
			})
			if round%3 == 2 {
				racing.Wait()
			}
			racing.Go(s.Close)
			s.Close()
			racing.Wait()
			if len(s.links) > 0 && s.links[0].conn != nil { // a set that is closed starts nothing
				t.Fatal("a connection outlived Close")
			}
		}
	})
}

func TestAServerIsSentNoMask(t *testing.T) {
	eachWire(t, func(t *testing.T, over wire) {
		s, _ := one(t, over, "")
		_, err := use(t.Context(), find(t, s, "s__echo"), `{"rows": [{"name": "\u005bmasked:0123abcd]"}]}`)
		wantIn(t, err, "stands for a secret")
	})
}
