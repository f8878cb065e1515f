// Draws a question as buttons, or as a form.
import type { Answer, Field, Question } from "../src/messages.ts";
import { button, byId, h } from "./dom.ts";

const modifier = navigator.platform.startsWith("Mac") ? "Cmd" : "Ctrl";
const keys: Record<string, string> = { allow_once: `${modifier}+Enter`, reject_once: `${modifier}+Alt+Enter` };

export function question(card: string, title: string, asked: Question): HTMLElement {
	const answer = (answer: Answer, label: string, kind = "", keys?: string): HTMLElement =>
		button({ type: "answer", card, answer }, { class: `button ${kind}`, title: keys }, label);
	const group = { class: "question", "aria-label": title, "data-card": card };

	if ("options" in asked) {
		const buttons = asked.options.map(({ optionId, name, kind }, index, all) => {
			const first = all.findIndex((option) => option.kind === kind) === index;
			return answer(optionId, name, index === 0 ? `primary ${kind}` : kind, first ? keys[kind] : undefined);
		});
		return h("div", { ...group, role: "group" }, ...buttons);
	}
	// A choice answers at once.
	const field = ({ name, title, choices }: Field): HTMLElement[] =>
		choices.length > 0
			? choices.map((choice) => answer({ [name]: choice }, choice, "choice"))
			: [h("input", { name, placeholder: title, "aria-label": title, required: true, autocomplete: "off" })];
	return h("form", group, ...asked.fields.flatMap(field), h("button", { class: "button primary" }, "Answer"), answer(null, "Skip"));
}

/** The button that a key presses in the oldest open question, if any. */
export function shortcut(event: KeyboardEvent): HTMLElement | null {
	if (event.key !== "Enter" || event.repeat || !(event.ctrlKey || event.metaKey)) return null;
	if (byId<HTMLTextAreaElement>("text").value) return null; // many chats send with this key
	return document.querySelector(`.question .${event.altKey ? "reject_once" : "allow_once"}`);
}
