package protocol_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenon/tenon/core/model"
)

func failed(message string) string { return `{"error":{"message":` + quote(message) + `}}` }

type refusal struct {
	server string
	status int
	body   string
	fault  model.Fault
	window int
}

// wordings has each server's way of saying each thing. Gateways pass them on, so any may come by any API.
func wordings() []refusal {
	const quota = `{"error":{"code":429,"message":"You exceeded your current quota.","details":[{"violations":[{"quotaId":"GenerateRequests`
	return []refusal{
		{"OpenAI", 401, failed("Incorrect API key provided: sk-1."), model.WrongKey, 0},
		{
			"Anthropic",
			401,
			`{"type":"error","error":{"type":"authentication_error","message":"invalid x-api-key"}}`,
			model.WrongKey,
			0,
		},
		{
			"Gemini",
			400,
			`[{"error":{"code":400,"message":"API key not valid.","status":"INVALID_ARGUMENT"}}]`,
			model.WrongKey,
			0,
		},
		{"Mistral", 401, `{"detail":"Unauthorized"}`, model.WrongKey, 0},
		{"a gateway", 403, "Forbidden", model.WrongKey, 0},

		{"OpenAI", 404, failed("The model `x` does not exist or you do not have access to it."), model.UnknownModel, 0},
		{"OpenAI", 403, failed("Project `p` does not have access to model `x`"), model.UnknownModel, 0},
		{"OpenAI", 400, failed("The requested model 'x' does not exist."), model.UnknownModel, 0},
		{
			"Anthropic",
			404,
			`{"type":"error","error":{"type":"not_found_error","message":"model: x"}}`,
			model.UnknownModel,
			0,
		},
		{"Gemini", 404, failed("models/x is not found for API version v1beta"), model.UnknownModel, 0},
		{"OpenRouter", 400, failed("x is not a valid model ID"), model.UnknownModel, 0},
		{"OpenRouter", 404, failed("No endpoints found for x."), model.UnknownModel, 0},
		{
			"Groq",
			400,
			`{"error":{"message":"It has been decommissioned","code":"model_decommissioned"}}`,
			model.UnknownModel,
			0,
		},
		{"DeepSeek", 400, failed("Model Not Exist"), model.UnknownModel, 0},
		{"Mistral", 400, `{"object":"error","message":"Invalid model: x","code":"1500"}`, model.UnknownModel, 0},
		{"LM Studio", 400, failed("No models loaded."), model.UnknownModel, 0},
		{"Ollama", 404, `{"error":"model 'x' not found"}`, model.UnknownModel, 0},

		{
			"OpenAI",
			429,
			`{"error":{"message":"You exceeded your current quota","code":"insufficient_quota"}}`,
			model.SpentQuota,
			0,
		},
		{"Anthropic", 400, failed("Your credit balance is too low"), model.SpentQuota, 0},
		{"Gemini", 429, quota + `PerDayPerProjectPerModel"}]}]}}`, model.SpentQuota, 0},
		{"OpenRouter", 403, failed("Key limit exceeded"), model.SpentQuota, 0},
		{"Groq", 429, failed("Rate limit reached on tokens per day (TPD)"), model.SpentQuota, 0},
		{"DeepSeek", 402, failed("Insufficient Balance"), model.SpentQuota, 0},

		{
			"OpenAI",
			400,
			failed("This model's maximum context length is 128000 tokens. However, you sent 130000."),
			model.Overflow,
			128000,
		},
		{"OpenAI", 400, failed("Your input exceeds the context window of this model."), model.Overflow, 0},
		{"OpenAI", 400, failed("Input tokens exceed the configured limit of 272000 tokens."), model.Overflow, 272000},
		{"Anthropic", 400, failed("prompt is too long: 213462 tokens > 200000 maximum"), model.Overflow, 200000},
		{
			"Anthropic",
			400,
			`{"error":{"message":"input length and max_tokens exceed context limit: 188240 + 21333 > 200000"}}`,
			model.Overflow,
			200000,
		},
		{
			"Gemini",
			400,
			failed("The input token count (1196265) exceeds the maximum number of tokens allowed (1048576)."),
			model.Overflow,
			1048576,
		},
		{"Groq", 400, failed("Please reduce the length of the messages or completion."), model.Overflow, 0},
		{"Groq", 413, failed("Request too large for model `x` on tokens per minute (TPM): Limit 6000"), model.Overflow, 0},
		{
			"Mistral",
			400,
			`{"message":"Prompt contains 40000 tokens, too large for model with 32768 maximum context length"}`,
			model.Overflow,
			32768,
		},
		{
			"llama.cpp",
			400,
			failed("request (3043 tokens) exceeds the available context size (1024 tokens)"),
			model.Overflow,
			1024,
		},
		{
			"llama.cpp",
			400,
			`{"error":{"message":"the request exceeds the available context size","n_prompt_tokens":9,"n_ctx":8}}`,
			model.Overflow,
			8,
		},
		{"llama.cpp", 500, failed("Context size has been exceeded."), model.Overflow, 0},
		{
			"LM Studio",
			400,
			`{"error":"However, the model is loaded with context length of only 4096 tokens"}`,
			model.Overflow,
			4096,
		},
		{
			"vLLM",
			400,
			failed("The decoder prompt (length 5000) is longer than the maximum model length of 4096."),
			model.Overflow,
			4096,
		},
		{"Ollama", 400, `{"error":"the input length exceeds the context length"}`, model.Overflow, 0},

		{"OpenAI", 400, failed("Invalid content type. image_url is only supported by certain models."), model.NoVision, 0},
		{"Gemini", 400, failed("Image input modality is not enabled for models/x"), model.NoVision, 0},
		{"OpenRouter", 404, failed("No endpoints found that support image input"), model.NoVision, 0},
		{"Groq", 400, failed("messages[1].content must be a string"), model.NoVision, 0},
		{"DeepSeek", 400, failed("messages[1]: unknown variant `image_url`, expected `text`"), model.NoVision, 0},
		{"Mistral", 400, `{"message":"Image input is not enabled for this model"}`, model.NoVision, 0},
		{
			"llama.cpp",
			500,
			failed("image input is not supported - hint: you may need to provide the mmproj"),
			model.NoVision,
			0,
		},
		{"LM Studio", 400, `{"error":"Model does not support images."}`, model.NoVision, 0},
		{"vLLM", 400, failed("x is not a multimodal model"), model.NoVision, 0},
		{"Ollama", 500, `{"error":"this model is missing data required for image input"}`, model.NoVision, 0},
		{
			"one bad image, by its code",
			400,
			`{"error":{"message":"This image is not supported.","code":"invalid_image"}}`,
			model.Refused,
			0,
		},
		{
			"one image that does not parse",
			400,
			`{"error":{"message":"The image is not supported.","code":"image_parse_error"}}`,
			model.Refused,
			0,
		},
		{"one image of the wrong type", 400, failed("This model does not support image/bmp"), model.Refused, 0},
		{"one image in the wrong format", 400, failed("We do not support image format TIFF"), model.Refused, 0},
		{"one animated image", 400, failed("Animated images are not supported"), model.Refused, 0},

		{"OpenAI", 429, failed("Rate limit reached on tokens per min (TPM)"), model.Transient, 0},
		{
			"Anthropic",
			429,
			failed("This would exceed your rate limit; reduce the prompt length or the maximum tokens"),
			model.Transient,
			0,
		},
		{"Anthropic", 529, failed("Overloaded"), model.Transient, 0},
		{"Gemini", 429, quota + `PerMinutePerProjectPerModel"}]}]}}`, model.Transient, 0},
		{"llama.cpp", 503, failed("Loading model"), model.Transient, 0},
		{"a gateway", 502, "<html>Bad gateway</html>", model.Transient, 0},
		{"a gateway", 408, "", model.Transient, 0},

		{"OpenAI", 403, failed("Country, region, or territory not supported"), model.Refused, 0},
		{"OpenRouter", 403, failed("Your input was flagged"), model.Refused, 0},
		{"OpenRouter", 404, failed("No endpoints found that support tool use."), model.Refused, 0},
		{"Ollama", 400, `{"error":"x does not support tools"}`, model.Refused, 0},
		{"a wrong path", 404, "404 page not found", model.Refused, 0},
	}
}

func TestFaultsAreToldApart(t *testing.T) {
	each(t, func(t *testing.T, a api) {
		t.Parallel()
		for _, tt := range wordings() {
			t.Run(tt.server, func(t *testing.T) {
				if e := wantFault(
					t,
					a.ask(t, answering(tt.status, tt.body)).err,
					tt.fault,
					"model.test answered",
				); e.Window != tt.window {
					t.Errorf("the window in %q is %d", e.Err, e.Window)
				}
			})
		}
		_, err := a.on(answering(http.StatusUnauthorized, "")).List(t.Context())
		wantFault(t, err, model.WrongKey, "401")
		_, err = a.on(answering(http.StatusOK, "<html>")).List(t.Context())
		wantFault(t, err, model.Refused, "<html>")
	})
}

func TestFaultsInsideAStreamAreToldApart(t *testing.T) {
	each(t, func(t *testing.T, a api) {
		for body, fault := range map[string]model.Fault{
			`{"error":{"code":"context_length_exceeded","message":"No"}}`:       model.Overflow,
			`{"error":{"code":"insufficient_quota","message":"No"}}`:            model.SpentQuota,
			`{"error":{"code":402,"message":"No"}}`:                             model.SpentQuota,
			`{"error":{"code":400,"message":"No"}}`:                             model.Refused,
			`{"type":"error","code":"invalid_prompt","message":"No"}`:           model.Refused,
			`{"error":{"code":"bio_policy","message":"No"}}`:                    model.Refused,
			`{"error":{"code":"cyber_policy","message":"No"}}`:                  model.Refused,
			`{"error":{"code":"invalid_encrypted_content","message":"No"}}`:     model.Refused,
			`{"error":{"code":"misalignment_policy_violation","message":"No"}}`: model.Refused,
			`{"error":{"code":"data_residency_mismatch","message":"No"}}`:       model.Refused,
			`{"error":{"code":"image_too_small","message":"No"}}`:               model.Refused,
			`{"error":{"code": "unsupported_image_media_type","message":"No"}}`: model.Refused,
			`{"error":{"code":"server_error","message":"No","param":"image"}}`:  model.Transient,
			`{"object":"error","message":"No"}`:                                 model.Transient,
		} {
			wantFault(t, a.hear(t, a.keepAlive, either(a.name == "ollama", body, data("%s", body))).err, fault, ": No")
		}
	})
}

func TestAnErrorEndsInTheServersWords(t *testing.T) {
	for body, want := range map[string]string{
		`{"error":{"message":"Too long.","type":"x"}}`:                          "model.test answered 400 Bad Request: Too long",
		`{"error":null,"message":"too long"}`:                                   ": too long",
		`{"error":{"message":"Provider failed","metadata":{"raw":"too long"}}}`: ": Provider failed: too long",
		`{"detail":[{"loc":["tools"],"msg":"missing"}]}`:                        `["tools"],"msg":"missing"}]}`,
		"<html>\n  Bad gateway\n</html>":                                        ": <html> Bad gateway </html>",
		"":                                                                      ": no reason given",
		strings.Repeat("x", 1<<20):                                              ": " + strings.Repeat("x", 1000),
	} {
		if err := chat().ask(
			t,
			answering(http.StatusBadRequest, body),
		).err; err == nil ||
			!strings.HasSuffix(err.Error(), want) {
			t.Errorf("got %.200v, want %.200q at its end", err, want)
		}
	}
}

func TestTheWaitThatAServerAsksForIsPassedOn(t *testing.T) {
	each(t, func(t *testing.T, a api) {
		synctest.Test(t, func(t *testing.T) {
			in := func(d time.Duration) []string { return []string{time.Now().Add(d).UTC().Format(http.TimeFormat)} }
			for _, tt := range []struct {
				header http.Header
				body   string
				want   time.Duration
			}{
				{http.Header{"Retry-After": {"600"}}, "", 10 * time.Minute},
				{http.Header{"Retry-After": {"2"}, "Retry-After-Ms": {"1500"}}, "", 1500 * time.Millisecond},
				{http.Header{"Retry-After": in(time.Minute)}, "", time.Minute},
				{http.Header{"Retry-After": in(time.Hour + time.Second), "Date": in(time.Hour)}, "", time.Second},
				{http.Header{"Retry-After": in(-time.Minute)}, "", 0},
				{http.Header{"Retry-After": {"soon"}}, "", 0},
				{nil, `{"error":{"details":[{"retryDelay": "34s"}]}}`, 34 * time.Second},
				{nil, failed("Please try again in 1m2.5s."), 62500 * time.Millisecond},
			} {
				asked := 0
				err := a.ask(t, func(*http.Request) *http.Response {
					r := response(http.StatusTooManyRequests, strings.NewReader(tt.body))
					r.Header, asked = tt.header, asked+1
					return r
				}).err
				if e := wantFault(t, err, model.Transient, "429"); e.RetryAfter != tt.want || asked != 1 {
					t.Errorf("with %v %s got %s after %d requests", tt.header, tt.body, e.RetryAfter, asked)
				}
			}
		})
	})
}

func TestAServerThatIsNotThereIsNamedWithoutItsPassword(t *testing.T) {
	rude := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { panic(http.ErrAbortHandler) }))
	defer rude.Close()
	down := httptest.NewServer(nil)
	down.Close()
	each(t, func(t *testing.T, a api) {
		for _, tt := range []struct {
			base  string
			fault model.Fault
			cause string
		}{
			{"http://me:hunter2@" + down.Listener.Addr().String(), model.Unreachable, "cannot reach " + down.Listener.Addr().String()},
			{"http://me:hunter2@" + rude.Listener.Addr().String(), model.Transient, rude.Listener.Addr().String() + " did not answer"},
			{"model.test:8080/v1", model.Refused, "is no URL"},
			{"http://me:hunter2@[", model.Refused, "is no URL"},
		} {
			err := collect(t.Context(), t, a.client(tt.base, nil, nil), hello()).err
			if wantFault(t, err, tt.fault, tt.cause); strings.Contains(err.Error(), "hunter2") {
				t.Errorf("the password is in %q", err)
			}
		}
	})
}

func TestAKeyDoesNotFollowARedirectToAnotherHost(t *testing.T) {
	each(t, func(t *testing.T, a api) {
		wantFault(t, a.ask(t, func(r *http.Request) *http.Response {
			if r.URL.Host != "model.test" {
				t.Errorf("%s was sent %v", r.URL.Host, r.Header)
			}
			moved := response(http.StatusTemporaryRedirect, http.NoBody)
			moved.Header.Set("Location", "http://other.test/")
			return moved
		}).err, model.Refused, "307")
	})
}

func TestAKeyDoesNotFollowARedirectOutOfTLS(t *testing.T) {
	each(t, func(t *testing.T, a api) {
		c := a.client("https://model.test", nil, &http.Client{Transport: server(func(r *http.Request) *http.Response {
			if r.URL.Scheme != "https" {
				t.Errorf("%v was sent in the clear", r.Header)
			}
			moved := response(http.StatusTemporaryRedirect, http.NoBody)
			moved.Header.Set("Location", "http://model.test/")
			return moved
		})})
		wantFault(t, collect(t.Context(), t, c, hello()).err, model.Refused, "307")
	})
}

func TestAListOfModelsPastItsLimits(t *testing.T) {
	body := strings.NewReader(strings.Repeat("x", 17<<20))
	_, err := chat().on(func(*http.Request) *http.Response { return response(http.StatusOK, body) }).List(t.Context())
	if wantFault(t, err, model.Refused, "limit of 16 MiB"); body.Len() == 0 {
		t.Error("it was read to its end")
	}
	for _, a := range []api{messages(), generateContent()} {
		pages := 0
		models, err := a.on(func(*http.Request) *http.Response {
			pages++
			return response(
				http.StatusOK,
				strings.NewReader(fmt.Sprintf(`{"data":[{"id":"m%d"}],"has_more":true,"last_id":"m%[1]d",`+
					`"models":[{"name":"m%[1]d","supportedGenerationMethods":["generateContent"]}],"nextPageToken":"m%[1]d"}`, pages)),
			)
		}).List(t.Context())
		if pages != 20 || len(models) != 20 || err != nil {
			t.Errorf("%s read %d pages, which gave %d models and %v", a.name, pages, len(models), err)
		}
	}
}
