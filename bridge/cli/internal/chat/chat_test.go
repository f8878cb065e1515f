package chat

import (
	"errors"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	tea "charm.land/bubbletea/v2"
	"github.com/charmbracelet/x/ansi"

	"github.com/tenon/tenon/bridge/internal/program"
	"github.com/tenon/tenon/core/entropy"
	"github.com/tenon/tenon/core/event"
	llm "github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/internal/fake"
	"github.com/tenon/tenon/permissions"
)

func TestAReplyStreamsIntoTheScrollbackInOrder(t *testing.T) {
	withChat(t, func(r *rig) {
		r.press("hello", enter)
		r.send(llm.Chunk{Thought: "let me see"})
		r.wait(3 * time.Second)
		fake.Has(r, r.live(), "Thinking 3s", "let me see")
		r.send(llm.Chunk{Text: numbered("**Point** %d.\n\n", 100) + "and half"})
		fake.Has(r, r.live(), "and half", "Working")
		r.send(
			llm.Chunk{
				Text:  " more",
				Reply: &llm.Reply{Usage: event.Usage{Input: 49_000, Output: 1000, Window: 200_000, Cost: 0.25}},
			},
		)
		fake.Has(
			r,
			strings.ReplaceAll(r.scrollback.String(), "\n \n", "\n\n"),
			"> hello\n\n"+numbered("Point %d.\n\n", 100)+"and half more\n",
		)
		fake.Equal(r, "the live lines", r.live(), "\n> \ntest/one · ask · 25% of 200k · $0.25")
	})
}

func TestAMessageMayHaveManyLinesAndPastes(t *testing.T) {
	withChat(t, func(r *rig) {
		big := numbered("\trow %d\r", 30)
		r.press("a", altEnter, "b", "\n", "c", "\x1b[13;2u", `d\`, enter, pasted("e\r\n\tf\r"), pasted(big), "end")
		fake.Has(r, r.live(), "> a\n  b\n  c\n  d\n  e\n      f\n  [paste 1: 30 lines]end")
		r.press(enter)
		fake.Equal(
			r,
			"the prompt is whole",
			r.heard() == "a\nb\nc\nd\ne\n\tf\n"+strings.ReplaceAll(big, "\r", "\n")+"end",
			true,
		)
		fake.Has(r, r.screen(), "more lines")
		r.say("ok")
		r.program.Send(
			tea.PasteMsg{Content: strings.Repeat("x", 2<<20+1)},
		) // as bytes, it takes seconds to parse under -race
		r.press(enter)
		fake.Has(r, r.screen(), "Error: the prompt is refused")
		r.press(up)
		fake.Has(r, r.live(), "[paste 1: 2097153 bytes]")
	})
}

func TestAPasteIsEditedAsOneCharacter(t *testing.T) {
	big := numbered("row %d\n", 30)
	for name, test := range map[string][2]string{
		"backspace":     {"\x7f\x7f!", "a!"},
		"delete":        {left + left + "\x1b[3~", "ab"},
		"a word":        {left + "\x17", "ab"},
		"kill and yank": {left + "\x1b\x7f\x05\x19", "ab" + big},
		"left":          {left + left + "!", "a!" + big + "b"},
		"right":         {"\x01\x06\x06!", "a" + big + "!b"},
		"up":            {"\nxyz" + up + "!", "a!" + big + "b\nxyz"},
	} {
		t.Run(name, func(t *testing.T) {
			withChat(t, func(r *rig) {
				r.press("a", pasted(big), "b", test[0])
				fake.Equal(r, "the message", r.model.message(), test[1])
			})
		})
	}
}

func TestAMisspeltCommandIsSentOnlyAtASecondEnter(t *testing.T) {
	withChat(t, func(r *rig) {
		r.press("/mdoe plan", enter)
		fake.Has(r, r.live(), "> /mdoe plan\nNo such command")
		r.press(ctrlU, "/tmp is full", enter)
		fake.Equal(r, "what the model heard", r.heard(), "")
		r.press(enter)
		fake.Equal(r, "what the model heard", r.heard(), "/tmp is full")
	})
}

func TestEditingKeys(t *testing.T) {
	for keys, want := range map[string]string{
		"one two\x17three":                     "one three",
		"one two\x01\x1bd\x05 \x19":            " two one",
		"a/b.c\x1b\x7fd":                       "a/b.d",
		"ae\u0301👩‍👩‍👧\x7f" + left + "x":       "axe\u0301",
		"one two\x1bb\x0b":                     "one ",
		"long line\nab" + up + "X" + down:      "loXng line\nab",
		"one\ntwo" + ctrlU + ctrlU + "!":       "one!",
		"ab\x01" + ctrlD + "\x1b[3~\x1b[3~c":   "c",
		strings.Repeat("word ", 20) + up + "X": "word word word word word X" + strings.Repeat("word ", 15),
	} {
		t.Run(want, func(t *testing.T) {
			withChat(t, func(r *rig) {
				r.press(keys)
				fake.Equal(r, "the draft", r.model.draft.text, want)
			})
		})
	}
}

func TestPromptsAreRecalledInALaterChatWithoutTheirSecrets(t *testing.T) {
	withChat(t, func(r *rig) {
		path := filepath.Join(r.data, "prompts.jsonl")
		r.press("use "+key, altEnter, "please", enter)
		r.say("ok")
		data, _ := os.ReadFile(path)
		fake.Lacks(r, string(data), key)
		if info, err := os.Stat(path); err != nil || runtime.GOOS != "windows" && info.Mode().Perm() != 0o600 {
			r.Errorf("the file is %v, %v", info, err)
		}
		r.must(os.WriteFile(path, []byte(numbered("\"old %d\"\n", 1500)+"\"cut sho\n"+string(data)), 0o600))
		r.again()
		r.press("mine", up)
		fake.Has(r, r.live(), "> use ", "\n  please")
		r.press(up, up)
		fake.Has(r, r.live(), "> old 1500")
		r.press(down, down)
		fake.Has(r, r.live(), "> mine")
		data, _ = os.ReadFile(path)
		fake.Equal(r, "the lines kept", strings.Count(string(data), "\n"), keptPrompts)
	})
}

func TestTabCompletes(t *testing.T) {
	withChat(t, func(r *rig) {
		r.must(os.Mkdir(filepath.Join(r.work, "my dir"), 0o755))
		for _, name := range []string{"note-a.txt", "note-b.txt", ".hidden"} {
			r.must(os.WriteFile(filepath.Join(r.work, "my dir", name), nil, 0o644))
		}
		for _, step := range [][2]string{
			{"/he" + tab, "/help "},
			{ctrlU + "/mode pl" + tab, "/mode plan "},
			{ctrlU + "/effort x" + tab, "/effort xhigh "},
			{ctrlU + "/model tw" + tab, "/model tw"}, // which asks for the list
			{tab, "/model test/two "},
			{ctrlU + "see @M" + tab, `see @my\ dir/`},
			{tab, `see @my\ dir/note-`},
			{tab, `see @my\ dir/note-a.txt`},
			{tab, `see @my\ dir/note-b.txt`},
			{" /he" + tab, `see @my\ dir/note-b.txt /he`},
			{ctrlU + "@~/no" + tab, "@~/note-"},
			{ctrlU + "@B.t" + tab, `@my\ dir/note-b.txt `},
			{"@note" + tab + tab, `@my\ dir/note-b.txt @my\ dir/note-b.txt`},
		} {
			r.press(step[0])
			fake.Equal(r, "the draft", r.model.draft.text, step[1])
		}
	})
}

func TestModeAndModelChangeWithoutStoppingTheTurn(t *testing.T) {
	withChat(t, func(r *rig) {
		r.press("go", enter, shiftTab)
		fake.Has(r, r.live(), "test/one · auto-edit")
		r.press(shiftTab, "/model test/two", enter)
		fake.Has(r, r.live(), "test/two · plan")
		r.press("/mode auto", enter, "/mode wild", enter, "/model nope", enter, "/model", enter, "/undo", enter)
		fake.Has(r, r.screen(), `no mode "wild"`, "no such provider", "test/one`\n• `test/two", "> /undo\nNot during a turn")
		r.press(ctrlU, "/contineu", enter)
		fake.Has(r, r.live(), "No such command")
		r.press(ctrlU)
		r.say("still going")
		fake.Has(r, r.screen(), "still going", "test/two · auto")
	})
}

func TestAQuestionIsAnsweredByOneKeyOrAReason(t *testing.T) {
	for keys, want := range map[string]string{"y": "Allowed.", "Y" + enter: "Allowed.", "a": "now and always", "n": "Rejected.", "add a test" + enter: "Rejected. add a test"} {
		t.Run(keys, func(t *testing.T) {
			withChat(t, func(r *rig) {
				r.press("go", enter)
				r.write(numbered("row %d\n", 100))
				r.wait(pause)
				fake.Has(r, r.scrollback.String(), "+ row 1\n", "+ row 100\n")
				fake.Has(r, r.live(), "[y]es [a]lways [n]o")
				for _, k := range keys {
					r.press(string(k))
					r.wait(pause / 2)
				}
				r.wait(pause)
				fake.Has(r, r.screen(), want)
				fake.Equal(r, "written", r.written(), !strings.Contains(want, "Rejected"))
				fake.Equal(r, "granted", r.granted != nil, keys == "a")
				fake.Equal(r, "the model has the reason", strings.Contains(r.told(), "add a test"), len(keys) > 2)
			})
		})
	}
}

func TestWhatWasTypedAheadAnswersNothing(t *testing.T) {
	for name, early := range map[string]func(*rig){
		"a key before":          func(r *rig) { r.press("y"); r.write("x") },
		"a key just after":      func(r *rig) { r.write("x"); r.wait(pause / 2); r.press("y") },
		"a line just after":     func(r *rig) { r.write("x"); r.press("y", enter) },
		"a line begun before":   func(r *rig) { r.press("ye"); r.write("x"); r.wait(time.Minute); r.press("s", enter) },
		"a paste":               func(r *rig) { r.write("x"); r.wait(pause); r.press(pasted("y\n")) },
		"a paste with no marks": func(r *rig) { r.write("x"); r.wait(pause); r.press("y\ry\r") },
		"a slow paste with no marks": func(r *rig) {
			r.write("x")
			r.wait(pause)
			for range 50 {
				_, _ = r.keys.Write([]byte("y\r"))
				r.wait(keyGap / 2)
			}
		},
		"a search": func(r *rig) {
			r.press(ctrlR)
			r.write("x")
			r.wait(pause)
			r.press("y")
			r.wait(pause)
			r.press("\x7f", enter, enter)
		},
		"a paste of one letter":    func(r *rig) { r.write("x"); r.wait(pause); r.press(pasted("y")) },
		"a word cut to one letter": func(r *rig) { r.write("x"); r.wait(pause); r.press("ab\x7f") },
		"a key held down": func(r *rig) {
			r.write("x")
			for range 20 {
				r.press("y", enter)
				r.wait(pause / 4)
			}
		},
	} {
		t.Run(name, func(t *testing.T) {
			withChat(t, func(r *rig) {
				r.press("go", enter)
				early(r)
				r.wait(time.Minute)
				fake.Equal(r, "the question is open", r.model.question.open() && !r.written(), true)
				r.press(ctrlU, ctrlU, ctrlU, ctrlU)
				r.wait(pause)
				r.press("y", enter)
				fake.Equal(r, "written", r.written(), true)
			})
		})
	}
}

func TestTheModelsQuestionTakesANumberOrWords(t *testing.T) {
	withChat(t, func(r *rig) {
		r.press("go", enter)
		for keys, want := range map[string]string{"2": "ash", "yew" + enter: "yew"} {
			r.call("ask_user", fake.Args{"question": "Which, " + want + "?", "choices": []string{"oak", "ash"}})
			r.wait(pause)
			fake.Has(r, r.screen(), "?\n  1. oak\n  2. ash", "[1-2]")
			r.press(keys)
			r.wait(pause)
			fake.Equal(r, "the result", r.told(), "The user answered: "+want)
		}
	})
}

func TestAPlanIsApprovedRejectedOrEdited(t *testing.T) {
	for _, c := range []struct{ key, then, mode, told string }{
		{"y", "", "ask", "approved the plan"},
		{"a", "", "auto-edit", "approved the plan"},
		{"e", " and a test" + enter, "ask", "yours:\n\n1. Oak\n2. Ash and a test"},
		{"e", ctrlU + "\x7f" + ctrlU, "plan", ""},
		{"even smaller" + enter, "", "plan", "They said: even smaller"},
	} {
		t.Run(c.key+c.then, func(t *testing.T) {
			withChat(t, func(r *rig) {
				r.press("/plan trees", enter)
				r.call("propose_plan", fake.Args{"plan": "1. Oak\n2. Ash"})
				r.wait(pause)
				fake.Has(r, r.screen(), "Ash", "[y]es [a]uto-edit [e]dit")
				r.press(c.key)
				r.wait(pause)
				r.press(c.then)
				r.wait(pause)
				fake.Has(r, r.told(), c.told)
				fake.Equal(r, "the mode", string(r.session.Status().Settings.Mode), c.mode)
			})
		})
	}
}

func TestOutputIsLiveAndASteerWaitsForItsEnd(t *testing.T) {
	withChat(t, func(r *rig) {
		r.press("go", enter)
		r.call("noisy", fake.Args{})
		r.output <- numbered("\x1b[31mline %d\x1b[0m\r\n", 100) + "10%\r20%\r"
		r.wait(time.Second)
		r.press("be brief", enter, "and kind", enter)
		fake.Has(r, r.live(), "Make noise", "line 100\n  20%\n", "> be brief")
		close(r.output)
		synctest.Wait()
		fake.Has(r, r.scrollback.String(), "Make noise\n  line 1\n", "… 80 more lines", "20%", "> be brief", "> and kind")
		fake.Has(r, r.heard(), "and kind")
		r.say("fine")
		fake.Equal(r, "the turns", r.session.Status().Turns, 1)
	})
}

func TestASteerComesAfterTheFirstParagraphThatItInterrupted(t *testing.T) {
	withChat(t, func(r *rig) {
		r.press("go", enter)
		r.send(llm.Chunk{Text: "First words"})
		r.wait(time.Second)
		r.press("be brief", enter)
		r.say(".")
		fake.Has(r, r.scrollback.String(), "First words.\n\n> be brief")
	})
}

func TestAQuestionShowsItsDetailAsPlainText(t *testing.T) {
	withChat(t, func(r *rig) {
		r.press("go", enter)
		r.call("send", fake.Args{"Text": "**all**\x1b[2J\nof it"})
		fake.Has(r, r.scrollback.String(), "  **all**\\x1b[2J\n  of it!\n  Asking because")
	})
}

func TestAnAnswerStandsUnderItsOwnQuestionWhenAnotherWaits(t *testing.T) {
	withChat(t, func(r *rig) {
		r.press("go", enter)
		r.send(
			llm.Chunk{
				Reply: &llm.Reply{
					Calls: []event.Call{
						{Tool: "list_dir", Args: `{"path":".."}`},
						{Tool: "list_dir", Args: `{"path":"../.."}`},
					},
				},
			},
		)
		r.wait(pause)
		r.press("n", enter)
		before, after, _ := strings.Cut(r.scrollback.String(), "Rejected.")
		fake.Equal(
			r,
			"questions before and after the answer",
			[2]int{strings.Count(before, "Asking"), strings.Count(after, "Asking")},
			[2]int{1, 1},
		)
	})
}

func TestADoubtShowsItsDetailToo(t *testing.T) {
	withChat(t, func(r *rig) {
		r.project.Entropy = &entropy.Gate{Store: entropy.StoreIn(r.data), Always: true}
		grant, err := permissions.ParseGrant("write:send")
		r.must(err)
		r.project.Policy.Allow = []permissions.Grant{grant}
		r.press("go", enter)
		r.send(llm.Chunk{Reply: &llm.Reply{
			Calls: []event.Call{{Tool: "send", Args: `{"Text":"all of it"}`}},
			Tokens: []llm.Token{
				{Text: `"`, P: 1},
				{Text: "send", P: 0.5, Others: []llm.Token{{Text: "write_file", P: 0.5}}},
				{Text: `"`, P: 1},
			},
		}})
		fake.Has(r, r.scrollback.String(), "not sure", "  all of it!")
	})
}

func TestLogLinesGoToTheScrollbackWhileTheChatHoldsTheTerminal(t *testing.T) {
	withChat(t, func(r *rig) {
		var terminal strings.Builder
		log := r.model.Log
		log.Terminal = &terminal
		undo := log.divert(r.program)
		_, _ = log.Write([]byte("during\n"))
		synctest.Wait()
		undo()
		_, _ = log.Write([]byte("after\n"))
		fake.Has(r, r.scrollback.String(), "during")
		fake.Equal(r, "the terminal", terminal.String(), "after\n")
	})
}

func TestAMessageSentAsTheTurnStopsIsTheNextPrompt(t *testing.T) {
	withChat(t, func(r *rig) {
		r.press("go", enter, ctrlC+"instead"+enter)
		fake.Equal(r, "the prompt", r.heard(), "instead")
		fake.Equal(r, "the turns", r.session.Status().Turns, 2)
	})
}

func TestAFailedTurnNamesTheNextCommandOnce(t *testing.T) {
	withChat(t, func(r *rig) {
		for _, fault := range []llm.Fault{llm.Overflow, llm.WrongKey, llm.UnknownModel, llm.SpentQuota} {
			r.scrollback.Reset()
			r.failure = &llm.Error{Fault: fault, Err: errors.New("no")}
			r.press("go", enter)
			said := r.scrollback.String()
			fake.Equal(r, "the commands in "+said, strings.Count(said, "/continue")+strings.Count(said, "/undo"), 1)
		}
	})
}

func TestCtrlCStopsTheTurnAndThenLeaves(t *testing.T) {
	withChat(t, func(r *rig) {
		r.press("go", enter)
		r.write("x")
		r.press(ctrlC)
		fake.Has(r, r.screen(), "The turn was cancelled. Send /continue", "Ctrl-C again leaves")
		r.press("/continue", enter)
		r.wait(pause)
		fake.Equal(r, "the times that the diff was shown", strings.Count(r.screen(), "+ x"), 2)
		r.press("draft", ctrlC)
		fake.Equal(r, "left", r.left, false)
		r.press(ctrlC)
		fake.Equal(r, "left", r.left, true)
	})
}

func TestATurnThatWasLeftIsReplayedAndGoesOn(t *testing.T) {
	for _, keys := range []string{ctrlD, "/exit" + enter} {
		t.Run(keys, func(t *testing.T) {
			withChat(t, func(r *rig) {
				r.press("go", enter)
				r.send(llm.Chunk{Text: "half a"})
				r.press(keys)
				fake.Equal(r, "left", r.left, true)
				fake.Has(r, r.scrollback.String(), "half a")
				r.again()
				fake.Has(r, r.screen(), "> go", "half a", "The turn was interrupted")
				r.press("/continue", enter)
				r.say("whole")
				fake.Has(r, r.screen(), "whole")
			})
		})
	}
}

func TestAllThatIsDrawnFitsTheWindowAndIsPrintable(t *testing.T) {
	const nasty = "a\x1b]0;title\a\x1b[2J\u009b\u202e\b 日本語 " + "0123456789012345678901234567890123456789\tz"
	colour := regexp.MustCompile("\x1b\\[[0-9;]*m")
	for _, size := range [][2]int{{80, 24}, {40, 10}, {12, 4}, {3, 2}} {
		t.Run("", func(t *testing.T) {
			withChat(t, func(r *rig) {
				r.width, r.height, r.color = size[0], size[1], size[0] == 40
				r.again()
				r.must(os.WriteFile(filepath.Join(r.work, "b\u202e\u009b"), nil, 0o644))
				for _, step := range []func(){
					func() { r.press("@"); r.press(tab, pasted(nasty)) },
					func() { r.press(enter); r.send(llm.Chunk{Thought: nasty}) },
					func() { r.send(llm.Chunk{Text: nasty}); r.press(pasted(nasty), enter) },
					func() { r.call("noisy", fake.Args{}); r.output <- nasty + "\n" + nasty; r.wait(time.Second) },
					func() { close(r.output); r.wait(time.Second); r.write(nasty); r.wait(pause) },
					func() { r.press(pasted(nasty), enter); r.call("read_file", fake.Args{"path": nasty}) },
					func() { r.call("ask_user", fake.Args{"question": nasty, "choices": []string{nasty}}) },
					func() {
						r.model.Log.held = []byte(nasty)
						r.program.Send(logged{})
						r.press(ctrlC, "/help", enter, "/")
					},
					func() { r.press(ctrlR) },
					func() { r.press(pasted(nasty)) },
					func() { r.press(esc, esc, esc) },
					func() { r.press(esc, ctrlO) },
				} {
					step()
					title := r.model.View().WindowTitle
					fake.Equal(r, "the title", title, plainLine(title))
					screen := r.screen()
					if r.color {
						screen = colour.ReplaceAllString(screen, "")
					}
					fake.Equal(r, "the screen", screen, program.Printable(screen))
					for line := range strings.SplitSeq(screen, "\n") {
						if ansi.StringWidth(line) > r.width || strings.Contains(line, "\t") {
							r.Fatalf("%q does not fit in %d columns", line, r.width)
						}
					}
				}
				fake.Equal(r, "coloured", colour.MatchString(r.screen()), r.color)
			})
		})
	}
}

func TestACommandsFilesAreNamedAndAnUndoThatFailsIsAnError(t *testing.T) {
	var back scrollback
	back.style.Width = 100
	for i, body := range []event.Body{
		event.Prompt{},
		event.Judged{Call: 1, Action: event.Action{Title: "Build"}},
		event.Start{Call: 1},
		event.Observed{Call: 1, Changes: []event.Change{{Path: "a\x1b[2J*b*", After: "1"}, {Path: "c", Before: "1"}}},
		event.Result{Call: 1, Status: event.Error, Text: "[Files changed: a, c]\nIt broke."},
		event.End{Reason: event.Done},
		event.Command{Name: "undo"},
		event.Notice{Text: "Only partly."},
		event.CommandEnd{Reason: event.Failed},
	} {
		back.transcript.Add(event.Record{Seq: i + 1, Body: body}, &back)
	}
	shown := strings.Join(back.lines, "\n")
	fake.Has(
		t,
		shown,
		"It broke.",
		`Created a\x1b[2J*b*`,
		"Deleted c",
		"Changed 2 files.",
		"Only partly.",
		"Error: /undo was not done",
	)
	fake.Lacks(t, shown, "Files changed")
}
