// Draws the messages and cards of the conversation.
import type { ToolKind } from "@agentclientprotocol/sdk";
import { labelOf } from "../src/mentions.ts";
import type { Card, Changed, Item, Message, Part } from "../src/messages.ts";
import { button, type Child, fold, h, icon } from "./dom.ts";
import { render, renderTitle } from "./markdown.ts";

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

export function parts(all: Part[], text: (text: string) => Child): Child[] {
	return all.map((part) => {
		if (part.type === "text") return text(part.text);
		if (part.type === "image") return h("img", { src: part.url, alt: "Image" });
		return button({ type: "open", uri: part.uri }, { class: "chip" }, mentionIcon(part.uri), h("span", {}, labelOf(part.uri)));
	});
}

export function mentionIcon(uri: string): HTMLElement {
	return icon(uri.startsWith("problems:") ? "warning" : "file");
}

export function fileName(path: string): string {
	return path.split(/[/\\]/).at(-1) ?? path;
}

export function draw(item: Item): HTMLElement {
	const element = articleOf(item);
	element.classList.toggle("undone", isUndone(item));
	return element;
}

/** A card is undone with its turn, or once each of its files has been put back. */
function isUndone(item: Item): boolean {
	const putBack = item.type === "card" && item.changes.length > 0 && item.changes.every((path) => item.putBack?.includes(path));
	return Boolean(item.undone) || putBack;
}

function tag(text: string, kind = ""): HTMLElement {
	return h("small", { class: `tag ${kind}` }, text);
}

function articleOf(item: Item): HTMLElement {
	switch (item.type) {
		case "card":
			return card(item);
		case "user":
			return user(item);
		case "changed":
			return changed(item);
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

function user({ parts: said, turn, prompt, undone }: Message): HTMLElement {
	const label = { class: "tool rewind idle", title: "Rewind to here", "aria-label": "Rewind to here" };
	return h(
		"article",
		{ class: "user", "aria-label": "You" },
		prompt && undone && tag("Undone"),
		prompt && !undone && button({ type: "rewind", turn: turn ?? 0 }, label, icon("discard"), "Rewind"),
		h("div", { class: "bubble" }, ...parts(said, String)),
	);
}

function changed({ turn, files, more, undone, putBack }: Changed): HTMLElement {
	const count = files.length + more;
	const row = ({ path, name }: Changed["files"][number]): HTMLElement => {
		if (undone || putBack?.includes(path)) return h("li", { class: "gone" }, h("s", {}, name), !undone && tag("Restored"));
		const label = `Put back ${name}`;
		return h(
			"li",
			{},
			button({ type: "review", turn, path }, { class: "tool", title: `Show the changes to ${name}` }, icon("diff"), h("span", {}, name)),
			button({ type: "putBack", turn, path }, { class: "tool idle", title: label, "aria-label": label }, icon("discard"), "Put back"),
		);
	};
	return h(
		"article",
		{ class: "changed" },
		h(
			"header",
			{},
			`Changed ${count} ${count === 1 ? "file" : "files"}`,
			undone ? tag("Undone") : button({ type: "review", turn }, { class: "tool" }, icon("diff-multiple"), "Review"),
		),
		h("ul", {}, ...files.map(row), more > 0 && h("li", { class: "gone" }, `and ${more} more`)),
	);
}

/** A card's icon and title. */
export function headOf({ status, kind, command, title, background }: Card): Child[] {
	const words = h("span", { class: command && "command", title }, title);
	if (!command) words.innerHTML = renderTitle(title);
	if (status === "in_progress" || background === "running") return [icon("loading codicon-modifier-spin", "Running"), words];
	return [status === "failed" ? icon("close", "Failed") : icon(icons[kind] ?? "tools"), words];
}

function stateOf(call: Card): Child {
	if (call.waiting) return tag("Waiting");
	if (call.background === "running") return tag("In the background");
	if (isUndone(call) && (call.changes.length > 0 || ["move", "delete"].includes(call.kind))) return tag("Undone");
	if (call.exit !== undefined) return tag(`Exit ${call.exit}`, call.exit === 0 ? "" : "bad");
	return call.background && tag("Ended");
}

function card(call: Card): HTMLElement {
	const { id, status, kind } = call;
	const head = [...headOf(call), stateOf(call)];
	const attributes = { class: `card ${kind} ${status}` };
	if (call.waiting) return h("article", attributes, h("div", { class: "head" }, ...head)); // the question shows the rest

	const body = parts(call.parts, markdown);
	if (call.clipped)
		body.push(button({ type: "output", card: id }, { class: "chip" }, icon("output"), h("span", {}, "Earlier output is hidden. Open all")));
	if (call.output) body.push(h("div", { class: "output" }, h("pre", {}, call.output)));
	if (call.location && call.changes.length === 0 && status === "completed") {
		body.push(button({ type: "open", uri: call.location }, { class: "chip" }, icon("go-to-file"), h("span", {}, labelOf(call.location))));
	}
	const changes = call.changes.map((path, index) =>
		button(
			{ type: "diff", card: id, index },
			{ class: "chip", title: `Show the changes to ${path}` },
			icon("diff"),
			h(call.undone || call.putBack?.includes(path) ? "s" : "span", {}, fileName(path)),
		),
	);
	const open = !call.undone && (Boolean(call.asked || call.output) || status === "failed" || kind === "switch_mode");
	return h(
		"article",
		attributes,
		body.length > 0 ? fold(open, head, ...body) : h("div", { class: "head" }, ...head),
		changes.length > 0 && h("div", { class: "changes" }, ...changes),
	);
}
