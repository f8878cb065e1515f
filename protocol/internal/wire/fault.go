package wire

import (
	"cmp"
	"fmt"
	"net/http"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/tenon/tenon/core/model"
)

// Fail returns an error whose kind is known.
func Fail(fault model.Fault, format string, args ...any) error {
	return &model.Error{Fault: fault, Err: fmt.Errorf(format, args...)}
}

// Failure returns the error that a server reported inside a stream.
func Failure(data []byte) error {
	return classify(0, data, fmt.Errorf("the server failed in its reply: %s", Explain(data)))
}

// Servers agree on little but their words: an overflow comes as 400, 413, 429 or 500.
// These match a whole body in lower case, codes and types included. They are compiled
// when a request fails, so that starting the program does not pay for them.
const (
	overflow = `context_length_exceeded|exceed_context_size|maximum context length|maximum (model|prompt) length|` +
		`(prompt|input) (is )?too long|exceeds? (the )?(available |model's )?context|context (size|length|window) (has been )?exceeded|` +
		`exceeds the maximum number of tokens|tokens exceed the configured limit|reduce the length of the messages|` +
		`(greater|longer) than the (model's )?context|context length of only|request.too.large`
	noVision = `(not|n't) support (image|vision|multimodal)|support image input|image(s|_url| inputs?)?( modality)? (is|are) (not|only) (supported|enabled)|` +
		`unknown variant .image_url|not a multimodal model|at most 0 image|required for image input|vision add-on|\.content.? must be a string`
	perMinute  = `per.?min`
	perDay     = `per.?day|daily (limit|quota)`
	spentQuota = `insufficient.(quota|balance|credits|funds)|credit balance|exceeded your current quota|usage limit|key limit exceeded|` +
		`billing_(error|hard_limit|not_active)|spend(ing)? (limit|cap)`
	wrongKey = `(invalid|incorrect|missing|wrong|expired).(x-)?api.?key|api.?key.(is )?(not valid|invalid|expired|not found)|` +
		`authentication_error|unauthenticated`
	unknownModel = `model.not.(found|exist)|model_decommissioned|invalid.model|unknown model|no such model|not a valid model|no models loaded|` +
		`model[s/ ]\S* ?\S* (is |was )?(not found|does not exist)|access to (the )?model|no endpoints found for`
	forbidden = `moderation|flagged|country|region|location`
	invalid   = `invalid_request|invalid_prompt|invalid_argument|invalid_image|content_filter|(content|bio)_policy|policy_violation|` +
		`data_residency|"code": ?"\w*image`

	statusInBody = `"(?:code|status|status_code)": ?"?([45]\d\d)\b`
	delayInBody  = `(?:"retrydelay": ?"|(?:try again|retry) in )((?:[\d.]+(?:ms|h|m|s))+)`
	windowInBody = `(?:maximum context length is|context length of only|context length is only|context size \(|n_ctx"?:|tokens allowed \(?|` +
		`configured limit of|maximum model length of|maximum prompt length is|\d (?:tokens )?(?:>|\\u003e)) ?(\d+)|(\d+) maximum context length`
)

// find returns the first group of pattern that matches in text, or else the whole match.
func find(pattern, text string) string {
	groups := regexp.MustCompile(pattern).FindStringSubmatch(text)
	if groups == nil {
		return ""
	}
	return cmp.Or(append(groups[1:], groups[0])...)
}

// classify gives cause its kind. The status is zero for an error inside a stream.
func classify(status int, body []byte, cause error) *model.Error {
	said := strings.ToLower(string(body[:min(len(body), maxErrorBody)]))
	if status == 0 {
		status, _ = strconv.Atoi(find(statusInBody, said))
	}
	e := &model.Error{Fault: faultOf(status, said), Err: cause}
	e.RetryAfter, _ = time.ParseDuration(find(delayInBody, said))
	if e.Fault == model.Overflow {
		e.Window, _ = strconv.Atoi(find(windowInBody, said))
	}
	return e
}

func faultOf(status int, said string) model.Fault {
	says := func(pattern string) bool { return find(pattern, said) != "" }
	limited := status == http.StatusTooManyRequests
	switch {
	case status == http.StatusPaymentRequired, limited && says(perDay):
		return model.SpentQuota
	case says(overflow), status == http.StatusRequestEntityTooLarge:
		return model.Overflow
	case says(noVision):
		return model.NoVision
	case says(spentQuota) && !says(perMinute): // Gemini has the same words for both
		return model.SpentQuota
	case limited:
		return model.Transient
	case status == http.StatusUnauthorized, says(wrongKey):
		return model.WrongKey
	case says(unknownModel), status == http.StatusNotFound && says(`model`) && !says(`that support|matching your`):
		return model.UnknownModel
	case status == http.StatusForbidden && !says(forbidden):
		return model.WrongKey
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status == 498, // Groq is out of capacity
		status >= 500 && status != http.StatusNotImplemented, status == 0 && !says(invalid):
		return model.Transient
	}
	return model.Refused
}

// retryAfter returns the wait that the headers ask for, or zero.
func retryAfter(h http.Header) time.Duration {
	wait, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms")
	if err != nil {
		wait, _ = time.ParseDuration(h.Get("Retry-After") + "s")
		if at, err := http.ParseTime(h.Get("Retry-After")); err == nil {
			wait = time.Until(at)
			if now, err := http.ParseTime(h.Get("Date")); err == nil {
				wait = at.Sub(now) // our clock may be off
			}
		}
	}
	return max(wait, 0)
}
