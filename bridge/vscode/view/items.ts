// Draws the messages and cards of the conversation.
import type { ToolKind } from "@agentclientprotocol/sdk";
import { labelOf } from "../src/mentions.ts";
import type { Card, Item, Part } from "../src/messages.ts";
import { button, type Child, fold, h, icon } from "./dom.ts";
import { render, renderTitle } from "./markdown.ts";
import { question } from "./question.ts";

const icons: Partial<Record<ToolKind, string>> = {
	read: "file",
	edit: "edit",
	delete: "trash",
	move: "arrow-right",
	search: "search",
	execute: "terminal",
	think: "lightbulb",
	fetch: "globe",
	switch_mode: "checklist",
};

export function markdown(text: string): HTMLElement {
	const element = h("div", { class: "markdown" });
	element.innerHTML = render(text);
	return element;
}

function parts(all: Part[], text: (text: string) => Child): Child[] {
	return all.map((part) => {
		if (part.type === "text") return text(part.text);
		if (part.type === "image") return h("img", { src: part.url, alt: "Image" });
		return button({ type: "open", uri: part.uri }, { class: "chip" }, mentionIcon(part.uri), h("span", {}, labelOf(part.uri)));
	});
}

export function mentionIcon(uri: string): HTMLElement {
	return icon(uri.startsWith("problems:") ? "warning" : "file");
}

export function draw(item: Item): HTMLElement {
	switch (item.type) {
		case "card":
			return card(item);
		case "user":
			return h("article", { class: "user", "aria-label": "You" }, ...parts(item.parts, String));
		case "error":
			return h("article", { class: "error", role: "alert" }, icon("error"), h("span", {}, ...parts(item.parts, String)));
		case "agent":
			return h("article", { class: "agent" }, ...parts(item.parts, markdown));
		case "thought":
			return h(
				"article",
				{ class: "thought" },
				fold(false, [icon("lightbulb"), h("span", {}, "Thinking")], ...parts(item.parts, markdown)),
			);
	}
}

function card(call: Card): HTMLElement {
	const { id, status, kind } = call;
	const mark =
		status === "in_progress" ? icon("loading codicon-modifier-spin", "Running") : status === "failed" ? icon("close", "Failed") : undefined;
	const title = h("span", { class: call.command && "command", title: call.title }, call.title);
	if (!call.command) title.innerHTML = renderTitle(call.title);
	const head = [mark ?? icon(icons[kind] ?? "tools"), title];
	const body = parts(call.parts, markdown);
	if (call.output) body.push(h("div", { class: "output" }, h("pre", {}, call.output)));
	if (call.location && call.changes.length === 0 && status === "completed") {
		body.push(button({ type: "open", uri: call.location }, { class: "chip" }, icon("go-to-file"), h("span", {}, labelOf(call.location))));
	}
	const changes = call.changes.map((path, index) =>
		button(
			{ type: "diff", card: id, index },
			{ class: "chip", title: `Show the changes to ${path}` },
			icon("diff"),
			h("span", {}, path.split(/[/\\]/).at(-1)),
		),
	);
	const open = Boolean(call.question || call.asked || call.output) || status === "failed" || kind === "switch_mode";
	return h(
		"article",
		{ class: `card ${kind} ${status}${call.question ? " asking" : ""}` },
		body.length > 0 ? fold(open, head, ...body) : h("div", { class: "head" }, ...head),
		changes.length > 0 && h("div", { class: "changes" }, ...changes),
		call.question && question(id, call.title, call.question),
	);
}
