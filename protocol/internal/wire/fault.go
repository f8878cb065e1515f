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

// Statuses say little: an overflow comes as 400, 413, 429 or 500. So a failure is told by its wording.
// These match a whole body in lower case, codes and types included.
var (
	overflow = regexp.MustCompile(`context_length_exceeded|exceed_context_size|maximum context (length|limit)|` +
		`maximum (model|prompt) length|(prompt|input) (is )?too long|exceeds? (the )?(available |model's )?context|` +
		`context (size|length|window) (has been )?exceeded|exceeds the maximum number of tokens|` +
		`tokens exceed the configured limit|reduce the length of the messages|` +
		`(greater|longer) than the (model's )?context|context length of only|request.too.large|` +
		`prompt token count of \d+ exceeds|max_prompt_tokens_exceeded|exceeded model token limit|` +
		`context.window.exceed|range of input length should be|prompt exceeds max length|` +
		`maximum (allowed )?input length|configured context size is|current length is \d+ while limit|` +
		`payload size exceeds|body exceeds \d+ bytes|input token count is \d+ but|too many input tokens|` +
		`max_new_tokens. must be (<|\\u003c)=|"code": ?"?1261\b`)
	overloaded = regexp.MustCompile(`overloaded|high demand|(at|over) capacity|server.busy|currently busy`)
	noVision   = regexp.MustCompile(`(not|n't) support (image|vision|multimodal)|support image input|` +
		`image(s|_url| inputs?)?( modality)? (is|are) (not|only) (supported|enabled)|unknown variant .image_url|` +
		`not a multimodal model|at most 0 image|required for image input|vision add-on|\.content.? must be a string`)
	// badImage is the refusal of one image, which can be worded much like noVision.
	badImage = regexp.MustCompile(`invalid_image|image_parse_error|image_too_(large|small)|image/\w|` +
		`image (format|type|size)|(animated|this|that) image|(multiple|many) images`)
	// unreadableImage is how local servers refuse one, with the status 500.
	unreadableImage = regexp.MustCompile(`(failed|unable) to (load|decode|process)( inputs:| input)? image`)
	// passing marks a rate limit that Gemini words as a spent quota. A gateway may keep only the message.
	passing = regexp.MustCompile(`per.?min|please retry in [\d.]+m?s`)
	// lasting marks a rate limit that holds for the day, or that allows nothing at all.
	lasting = regexp.MustCompile(`per.?day|daily (limit|quota)|limit: 0,`)
	// The numbered codes here and in overflow are Z.ai's, whose messages may be in Chinese.
	spentQuota = regexp.MustCompile(`insufficient.(quota|balance|credits|funds)|credit.balance|` +
		`exceeded.(your )?current.quota|usage limit|(key|budget) limit exceeded|budget_exceeded|` +
		`billing_(error|hard_limit|not_active)|spend(ing)?.(limit|cap)|usage.?limit.?(reached|error|exceeded)|` +
		`credits are depleted|n't have any credits|"code": ?"?(1113|1304|1308|1309|1310)\b`)
	wrongKey = regexp.MustCompile(`(invalid|incorrect|missing|wrong|expired).(x-)?api.?key|` +
		`api.?key.(is )?(not valid|invalid|expired|not found)|authentication_error|unauthenticated`)
	unknownModel = regexp.MustCompile(`model.not.(found|exist)|model_decommissioned|invalid.model|unknown model|` +
		`no such model|not a valid model|no models loaded|model[s/ ]\S* ?\S* (is |was )?(not found|does not exist)|` +
		`access to (the )?model|no endpoints found for|model identifier is invalid`)
	// noRoute is a router's 404 for a model that exists, but that none of its providers serves as asked.
	noRoute = regexp.MustCompile(`that support|matching your`)
	// forbidden is a 403 that another key would not mend.
	forbidden = regexp.MustCompile(`moderation|flagged|country|region|location`)
	invalid   = regexp.MustCompile(`invalid_request|invalid_prompt|invalid_argument|invalid_image|content_filter|` +
		`(content|bio|cyber)_policy|policy_violation|data_residency|invalid_encrypted_content|"code": ?"\w*image`)
)

// These capture a number from a body in lower case.
var (
	statusInBody = regexp.MustCompile(`"(?:code|status|status_code)": ?"?([45]\d\d)\b`)
	delayInBody  = regexp.MustCompile(`(?:"retrydelay": ?"|(?:try again|retry) (?:in|after) )((?:[\d.]+(?:ms|h|m| ?s))+)`)
	windowInBody = regexp.MustCompile(`(?:context (?:length|size) (?:\(|(?:is|of)(?: only)?)|` +
		`only supports up to|input tokens, limit is|max_new_tokens. must be (?:<|\\u003c)=|` +
		`n_ctx"?:|tokens allowed \(?|configured limit of|maximum model length of|` +
		`maximum prompt length is|\d (?:tokens )?(?:>|\\u003e)|count of \d+ exceeds the limit of|model token limit:|` +
		`input length should be \[1,|allowed input length of|while limit is) ?(\d+(?:,\d{3})*)|` +
		`(\d+) maximum context length`)
	imagesInBody = regexp.MustCompile(`(?:at most|up to|maximum of|more than) (\d+) image|` +
		`(?:too many images|\d+ images, exceeding|(?:image count \d+|number of images) exceeds)[^"]*?` +
		`(?:max(?:imum)?(?: allowed)? (?:is|of)|limit) (\d+)`)
	resetsInBody = regexp.MustCompile(`"(?:resets_at|x-ratelimit-reset)": ?"?(\d{10})(?:\d{3})?\b`) // Unix time
	accessInBody = regexp.MustCompile(`regain access on (\d{4}-\d\d-\d\d at \d\d:\d\d) utc`)
)

// The statuses that vendors have made up for a server that is full.
const (
	statusNoCapacity = 498 // Groq
	statusOverloaded = 529 // Anthropic
)

// capture returns the first group of pattern that matches in text, or "".
func capture(pattern *regexp.Regexp, text string) string {
	groups := pattern.FindStringSubmatch(text)
	if groups == nil {
		return ""
	}
	return cmp.Or(groups[1:]...)
}

// classify gives cause its kind. The status is zero for an error inside a stream.
func classify(status int, body []byte, cause error) *model.Error {
	text := strings.ToLower(string(body[:min(len(body), maxErrorBody)]))
	if strings.Contains(text, `"tool_use_failed"`) || strings.Contains(text, `"output_parse_failed"`) {
		// Groq could not parse what the model wrote. The body quotes that, so its other words mean nothing.
		return &model.Error{Fault: model.Transient, Err: cause}
	}
	if status == 0 {
		status, _ = strconv.Atoi(capture(statusInBody, text))
	}
	e := &model.Error{Fault: faultOf(status, text), Err: cause}
	e.RetryAfter = waitInBody(text)
	switch e.Fault {
	case model.Overflow:
		e.Window, _ = strconv.Atoi(strings.ReplaceAll(capture(windowInBody, text), ",", ""))
		aboutSize := status == http.StatusRequestEntityTooLarge || strings.Contains(text, "bytes") ||
			strings.Contains(text, "payload size")
		e.Bytes = aboutSize && !strings.Contains(text, "token")
	case model.Transient:
		e.Overloaded = status == statusOverloaded || status == statusNoCapacity || overloaded.MatchString(text)
	case model.Refused:
		e.MaxImages = maxImages(text)
	}
	return e
}

// maxImages returns how many images a body says that a request may hold, or zero.
func maxImages(text string) int {
	if strings.Contains(text, "only supports one image") {
		return 1
	}
	n, _ := strconv.Atoi(capture(imagesInBody, text))
	return n
}

// waitInBody returns the wait that a body asks for, or the time until the reset that it names, or zero.
func waitInBody(text string) time.Duration {
	delay := strings.ReplaceAll(capture(delayInBody, text), " ", "") // "6 seconds" gives "6s"
	if wait, err := time.ParseDuration(delay); err == nil {
		return wait
	}
	if seconds, err := strconv.ParseInt(capture(resetsInBody, text), 10, 64); err == nil {
		return max(time.Until(time.Unix(seconds, 0)), 0)
	}
	if at, err := time.Parse("2006-01-02 at 15:04", capture(accessInBody, text)); err == nil {
		return max(time.Until(at), 0)
	}
	return 0
}

// faultOf tells the kind of a failure. The order matters, since one body often matches several patterns.
func faultOf(status int, text string) model.Fault {
	rateLimited := status == http.StatusTooManyRequests
	// A day's limit at OpenAI or Groq refills by the second, and says when. Gemini's names a wait that does not help.
	refills := strings.Contains(text, "please try again in")
	switch {
	case strings.Contains(text, "in_flight_budget_exhausted"): // OpenRouter's 402 while other requests hold the credit
		return model.Transient
	case status == http.StatusPaymentRequired, rateLimited && lasting.MatchString(text) && !refills:
		return model.SpentQuota
	case !rateLimited && maxImages(text) > 0:
		return model.Refused
	case overflow.MatchString(text), status == http.StatusRequestEntityTooLarge:
		return model.Overflow
	case noVision.MatchString(text) && !badImage.MatchString(text):
		// The caller sends this model no more images, so one bad image must not end here.
		return model.NoVision
	case spentQuota.MatchString(text) && !passing.MatchString(text):
		return model.SpentQuota
	case rateLimited:
		return model.Transient
	case status == http.StatusUnauthorized, wrongKey.MatchString(text):
		return model.WrongKey
	case unknownModel.MatchString(text),
		status == http.StatusNotFound && strings.Contains(text, "model") && !noRoute.MatchString(text):
		return model.UnknownModel
	case status == http.StatusForbidden && !forbidden.MatchString(text):
		return model.WrongKey
	case unreadableImage.MatchString(text):
		return model.Refused
	case status == http.StatusRequestTimeout, status == http.StatusConflict, status == statusNoCapacity,
		status >= 500 && status != http.StatusNotImplemented, status == 0 && !invalid.MatchString(text):
		return model.Transient
	}
	return model.Refused
}

// retryAfter returns the wait that the headers ask for, or zero.
func retryAfter(h http.Header) time.Duration {
	if wait, err := time.ParseDuration(h.Get("Retry-After-Ms") + "ms"); err == nil {
		return max(wait, 0)
	}
	if wait, err := time.ParseDuration(h.Get("Retry-After") + "s"); err == nil {
		return max(wait, 0)
	}
	at, err := http.ParseTime(h.Get("Retry-After"))
	if err != nil {
		return 0
	}
	now, err := http.ParseTime(h.Get("Date")) // the server's clock, since ours may be off
	if err != nil {
		now = time.Now()
	}
	return max(at.Sub(now), 0)
}
