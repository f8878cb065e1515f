package protocol_test

import (
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/tenon/tenon/core/model"
)

func TestAFaultKeepsWhatTheServerSaidOfItsLimit(t *testing.T) {
	overflow := func(window int) model.Error { return model.Error{Fault: model.Overflow, Window: window} }
	quota := func(wait time.Duration) model.Error { return model.Error{Fault: model.SpentQuota, RetryAfter: wait} }
	wait := func(wait time.Duration) model.Error { return model.Error{Fault: model.Transient, RetryAfter: wait} }
	tooLarge := model.Error{Fault: model.Overflow, Bytes: true}
	full := model.Error{Fault: model.Transient, Overloaded: true}
	synctest.Test(t, func(t *testing.T) {
		time.Sleep(time.Until(time.Date(2026, 5, 31, 22, 0, 0, 0, time.UTC)))
		inAnHour := time.Now().Add(time.Hour)
		for _, tt := range []struct {
			server string
			status int
			body   string
			want   model.Error
		}{
			{"Copilot", 400, failed("prompt token count of 130000 exceeds the limit of 128000"), overflow(128000)},
			{"Kimi", 400, failed("Your request exceeded model token limit: 262144 (requested: 270000)"), overflow(262144)},
			{"MiniMax", 400, failed("invalid params, context window exceeds limit (2013)"), overflow(0)},
			{"Qwen", 400, failed("Range of input length should be [1, 98304]"), overflow(98304)},
			{"z.ai", 400, `{"code":"1261","message":"Prompt exceeds max length"}`, overflow(0)},
			{"z.ai", 400, failed("model_context_window_exceeded"), overflow(0)},
			{
				"OpenRouter", 400, failed("Input length 140000 exceeds the maximum allowed input length of 131040 tokens."),
				overflow(131040),
			},
			{"Cerebras", 400, failed("Current length is 9000 while limit is 8192"), overflow(8192)},
			{"Groq", 413, failed("Request too large for model x on tokens per minute"), overflow(0)},
			{"Vertex", 400, failed("the input token count is 40000 but model only supports up to 32768."), overflow(32768)},
			{"Together", 400, failed("The input (9000 tokens) is longer than the model's context length (8192 tokens)."), overflow(8192)},
			{"Together", 403, failed("`inputs` tokens + `max_new_tokens` must be <= 4097"), overflow(4097)},
			{"Ollama", 400, failed("input length (9000 tokens) exceeds the model's maximum context length (8192 tokens)"), overflow(8192)},
			{"Bedrock", 400, failed("Too many input tokens"), overflow(0)},
			{"z.ai", 400, `{"error":{"code":"1261","message":"Prompt 超长"}}`, overflow(0)},
			{"a gateway", 400, failed("Input too long: 40000 input tokens, limit is 32768"), overflow(32768)},
			{"a gateway", 400, failed("It exceeds the model's maximum context length of 131,072 tokens"), overflow(131072)},
			{"a local server", 400, failed("Prompt has 9000 tokens, but the configured context size is 8192"), overflow(8192)},
			{"Gemini", 400, failed("Request payload size exceeds the limit: 20971520 bytes."), tooLarge},
			{"a gateway", 413, "<html>Too large</html>", tooLarge},
			{"a gateway", 400, failed("The number of tools exceeds the limit of 128"), model.Error{}},

			{"Groq", 400, `{"error":{"code":"output_parse_failed","failed_generation":"overloaded"}}`, wait(0)},
			{"Anthropic", 529, "", full},
			{"Gemini", 503, failed("This model is currently experiencing high demand."), full},
			{"a gateway", 502, `<link rel="icon" type="image/png">`, model.Error{Fault: model.Transient}},

			{"vLLM", 400, failed("At most 5 image(s) may be provided in one request."), model.Error{MaxImages: 5}},
			{"Azure", 400, failed("Too many images in request. Max is 10."), model.Error{MaxImages: 10}},
			{"a gateway", 500, failed("too many images in the message, max allowed is 16"), model.Error{MaxImages: 16}},
			{
				"a gateway", 400, failed("request contains 52 images, exceeding the maximum of 50 allowed per request"),
				model.Error{MaxImages: 50},
			},
			{"Mistral", 400, failed("Total number of images exceeds the maximum allowed of 8."), model.Error{MaxImages: 8}},
			{"Ollama", 500, failed("this model only supports one image"), model.Error{MaxImages: 1}},
			{"a local server", 400, failed("Multiple images are not supported"), model.Error{}},
			{"a local server", 500, failed("Failed to load image or audio file"), model.Error{}},
			{"vLLM", 400, failed("At most 0 image(s) may be provided"), model.Error{Fault: model.NoVision}},

			{"Gemini", 429, failed("Your prepayment credits are depleted."), quota(0)},
			{"xAI", 403, failed("Your newly created team doesn't have any credits yet."), quota(0)},
			{"OpenAI", 429, `{"error":{"code":"credit_balance_exhausted"}}`, quota(0)},
			{"OpenAI", 429, `{"error":{"code":"project_spend_limit_exceeded"}}`, quota(0)},
			{"Moonshot", 429, `{"error":{"type":"exceeded_current_quota_error"}}`, quota(0)},
			{"z.ai", 429, `{"error":{"code":"1310"}}`, quota(0)},
			{"OpenRouter", 403, failed("Budget limit exceeded"), quota(0)},
			{"LiteLLM", 400, `{"error":{"type":"budget_exceeded"}}`, quota(0)},
			{"OpenRouter", 402, `{"error":{"metadata":{"reason":"in_flight_budget_exhausted"}}}`, wait(0)},
			{"OpenAI", 429, failed("Rate limit reached on requests per day (RPD). Please try again in 43s."), wait(43 * time.Second)},
			{"Azure", 429, failed("Rate limit exceeded. Try again in 35 seconds."), wait(35 * time.Second)},
			{"Azure", 429, failed("Please retry after 6 seconds."), wait(6 * time.Second)},
			{"Gemini", 429, failed("You exceeded your current quota. limit: 15, model: x Please retry in 9s."), wait(9 * time.Second)},
			{"Gemini", 429, failed("You exceeded your current quota. limit: 0, model: x Please retry in 9s."), quota(9 * time.Second)},
			{"Bedrock", 400, failed("The provided model identifier is invalid."), model.Error{Fault: model.UnknownModel}},
			{
				"Anthropic", 400,
				failed("You have reached your specified API usage limits. You will regain access on 2026-06-01 at 00:00 UTC."),
				quota(2 * time.Hour),
			},
			{
				"OpenAI", 429, fmt.Sprintf(`{"error":{"type":"usage_limit_reached","resets_at":%d}}`, inAnHour.Unix()),
				quota(time.Hour),
			},
			{
				"OpenRouter", 429,
				fmt.Sprintf(`{"error":{"message":"Rate limit exceeded: free-models-per-day",`+
					`"metadata":{"headers":{"X-RateLimit-Reset":"%d"}}}}`, inAnHour.UnixMilli()),
				quota(time.Hour),
			},
		} {
			got := model.FaultOf(chat().ask(t, answering(tt.status, tt.body)).err)
			if got.Err == nil {
				t.Errorf("%s: %s is no fault", tt.server, tt.body)
			}
			got.Err = nil
			if got != tt.want {
				t.Errorf("%s: %s gave %#v, want %#v", tt.server, tt.body, got, tt.want)
			}
		}
	})
}
