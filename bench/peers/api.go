//go:build linux

package main

import (
	"fmt"
	"strings"
)

// api writes a model's replies as one kind of server does.
type api struct {
	path string // how its path ends
	text func(pieces []string, whole bool) []byte
	call func(id string, calls []call) []byte
}

var apis = []*api{
	{"/chat/completions", chatText, chatCall},
	{"/responses", responsesText, responsesCall},
	{":streamGenerateContent", geminiText, geminiCall},
}

func apiOf(path string) *api {
	for _, api := range apis {
		if strings.HasSuffix(path, api.path) {
			return api
		}
	}
	return nil
}

func event(stream []byte, data object) []byte {
	if name, ok := data["type"]; ok {
		stream = fmt.Appendf(stream, "event: %s\n", name)
	}
	return fmt.Appendf(stream, "data: %s\n\n", toJSON(data))
}

func chatChunk(delta object, finish any) object {
	return object{
		"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1, "model": "scripted",
		"choices": []object{{"index": 0, "delta": delta, "finish_reason": finish}},
	}
}

func chatEnd(stream []byte, reason string) []byte {
	last := chatChunk(object{}, reason)
	last["usage"] = object{"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110}
	return append(event(stream, last), "data: [DONE]\n\n"...)
}

func chatText(pieces []string, whole bool) (stream []byte) {
	for _, piece := range pieces {
		stream = event(stream, chatChunk(object{"content": piece}, nil))
	}
	if !whole {
		return stream
	}
	return chatEnd(stream, "stop")
}

func chatCall(id string, calls []call) (stream []byte) {
	for i, c := range calls {
		function := object{"name": c.tool, "arguments": toJSON(c.args)}
		item := object{"index": i, "id": fmt.Sprint(id, "_", i), "type": "function", "function": function}
		stream = event(stream, chatChunk(object{"tool_calls": []object{item}}, nil))
	}
	return chatEnd(stream, "tool_calls")
}

func responsesStart() []byte {
	return event(nil, object{"type": "response.created", "response": object{"id": "resp_1"}})
}

// responsesItem says that an item is "added" or "done".
func responsesItem(stream []byte, state string, index int, item object) []byte {
	return event(stream, object{"type": "response.output_item." + state, "output_index": index, "item": item})
}

func responsesEnd(stream []byte) []byte {
	usage := object{"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
	return event(stream, object{"type": "response.completed", "response": object{"id": "resp_1", "usage": usage}})
}

func responsesText(pieces []string, whole bool) []byte {
	item := object{"type": "message", "id": "msg_1", "role": "assistant", "content": []object{}}
	stream := responsesItem(responsesStart(), "added", 0, item)
	for _, piece := range pieces {
		stream = event(stream, object{
			"type": "response.output_text.delta", "item_id": "msg_1",
			"output_index": 0, "content_index": 0, "delta": piece,
		})
	}
	if !whole {
		return stream
	}
	item["content"] = []object{{"type": "output_text", "text": strings.Join(pieces, "")}}
	return responsesEnd(responsesItem(stream, "done", 0, item))
}

// responsesCall makes calls that take free text, as Codex's do.
func responsesCall(id string, calls []call) []byte {
	stream := responsesStart()
	for i, c := range calls {
		item := object{"type": "custom_tool_call", "call_id": fmt.Sprint(id, "_", i), "name": c.tool, "input": c.args}
		stream = responsesItem(stream, "added", i, item)
		stream = responsesItem(stream, "done", i, item)
	}
	return responsesEnd(stream)
}

func geminiPart(stream []byte, part object, last bool) []byte {
	candidate := object{"index": 0, "content": object{"role": "model", "parts": []object{part}}}
	chunk := object{"candidates": []object{candidate}}
	if last {
		candidate["finishReason"] = "STOP"
		chunk["usageMetadata"] = object{"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110}
	}
	return event(stream, chunk)
}

func geminiText(pieces []string, whole bool) (stream []byte) {
	for i, piece := range pieces {
		stream = geminiPart(stream, object{"text": piece}, whole && i == len(pieces)-1)
	}
	return stream
}

func geminiCall(_ string, calls []call) (stream []byte) {
	for i, c := range calls {
		stream = geminiPart(stream, object{"functionCall": object{"name": c.tool, "args": c.args}}, i == len(calls)-1)
	}
	return stream
}
