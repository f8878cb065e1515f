package entropy

import (
	"fmt"
	"strconv"
	"strings"
	"testing"

	"github.com/tenon/tenon/core/builtin"
	"github.com/tenon/tenon/core/event"
	"github.com/tenon/tenon/core/model"
	"github.com/tenon/tenon/internal/fake"
)

// tokens parts a text at "|". A token "a~b=0.3" was written as a, and might have been b.
func tokens(text string) (all []model.Token) {
	for piece := range strings.SplitSeq(text, "|") {
		parts := strings.Split(piece, "~")
		token := model.Token{Text: parts[0], P: 1}
		for _, other := range parts[1:] {
			text, number, _ := strings.Cut(other, "=")
			p, _ := strconv.ParseFloat(number, 64)
			token.P, token.Others = token.P-p, append(token.Others, model.Token{Text: text, P: p})
		}
		all = append(all, token)
	}
	return all
}

func TestTokensGiveTrueProbabilities(t *testing.T) {
	calls := []event.Call{{Tool: "write_file", Args: `{"path":"app.log","content":"x"}`}}
	for text, want := range map[string]string{
		`{"name":"|write|_file","path":"|app|.log|","content":"x"}`:                      "0 [{write_file app.log 1}]",
		`{"name":"|write|_file","path":"|app~de=0.5|.log|","content":"x"}`:               "1 [{write_file app.log 0.5} {write_file debug.log 0.5}]",
		`I~We=0.5| {"name":"|write|_file","path":"|app|.log|","content":"|x~y=0.5|"}`:    "0 [{write_file app.log 1}]",
		`{"name":"|write|_file","path":"|app~a=0.3~./=0.2|.log|","~"}=0.4|content":"x"}`: "0 [{write_file app.log 1}]",
		`{"name":"|write~read=0.4~edit=0.3|_file","path":"|app|.log|","content":"x"}`:    "0 [{write_file app.log 1}]",
		`{"name":"|write~ask=0.25~move=0.25|_file","path":"|app|.log|"}`:                 "1.5 [{write_file app.log 0.5} {change nothing yet 0.25} {move_file … 0.25}]",
		`{"name":"|write|_file","path":"|app~zz=0.25~yy=0.25|.log|"}`:                    "1 [{write_file app.log 0.5} { 0.5}]",
		`{"name":"|write|_file","path":"|app|.log|"}~.1=0.5`:                             "1 [{write_file app.log 0.5} {write_file app.log.1 0.5}]",
		`<function=|write_file|><parameter=path>|app~debug=0.5|.log|</parameter>`:        "1 [{write_file app.log 0.5} {write_file debug.log 0.5}]",
	} {
		scale := &Scale{Tools: builtin.Tools()}
		fake.Equal(t, "the tokens spell the call", scale.AddTokens(&model.Reply{Calls: calls, Tokens: tokens(text)}, "Files: app.log, debug.log, app.log.1."), true)
		bits, candidates := scale.Read(calls)
		fake.Equal(t, text, fmt.Sprint(bits, candidates), want)
	}
}

func TestACommandsFirstWordIsNotItsTarget(t *testing.T) {
	reply := &model.Reply{Calls: []event.Call{{Tool: "run_command", Args: `{"command":"sh a.sh"}`}}, Tokens: tokens(`"run_command" "|sh~bash=0.5| a~ b=0.25|.sh|"`)}
	scale := &Scale{Tools: builtin.Tools()}
	scale.AddTokens(reply, "a.sh b.sh")
	_, candidates := scale.Read(reply.Calls)
	fake.Equal(t, "the candidates", fmt.Sprint(candidates), "[{run_command sh a.sh 0.75} {run_command sh b.sh 0.25}]")
}

func TestTokensThatLeaveOutTheCallAreNotUsed(t *testing.T) {
	for _, text := range []string{"Let me| see.", `"write_file"| {"path":"other"}`} {
		reply := &model.Reply{Calls: []event.Call{{Tool: "write_file", Args: `{"path":"app.log"}`}}, Tokens: tokens(text)}
		fake.Equal(t, text, (&Scale{Tools: builtin.Tools()}).AddTokens(reply, ""), false)
	}
}
