// The list above the prompt that completes a command or a file.
import { byId, fill, h } from "./dom.ts";

export interface Suggestion {
	label: string;
	detail: string;
	/** It is already typed in full, so Enter is left to send it. */
	typed?: boolean;
	take(): void;
}

export class Suggestions {
	readonly #list = byId("suggestions");
	readonly #text = byId("text");
	#all: Suggestion[] = [];
	#at = 0;

	constructor() {
		this.#list.addEventListener("mousedown", (event) => {
			event.preventDefault(); // the prompt keeps the focus
			this.#all[[...this.#list.children].findIndex((row) => row.contains(event.target as Node))]?.take();
		});
	}

	show(all: Suggestion[], at = 0): void {
		[this.#all, this.#at] = [all, at];
		const row = ({ label, detail }: Suggestion, index: number): HTMLElement =>
			h(
				"li",
				{ id: `suggestion-${index}`, role: "option", title: detail, "aria-selected": `${index === at}` },
				label,
				h("small", {}, detail),
			);
		fill(this.#list, ...all.map(row));
		this.#list.hidden = all.length === 0;
		this.#list.children[at]?.scrollIntoView({ block: "nearest" });
		this.#text.ariaExpanded = `${all.length > 0}`;
		this.#text.setAttribute("aria-activedescendant", all.length > 0 ? `suggestion-${at}` : "");
	}

	/** Acts on a key, and reports whether it was the list's. */
	key({ key, shiftKey }: KeyboardEvent): boolean {
		const [current, count] = [this.#all[this.#at], this.#all.length];
		if (!current || shiftKey) return false;
		if (key === "ArrowDown" || key === "ArrowUp") this.show(this.#all, (this.#at + (key === "ArrowUp" ? count - 1 : 1)) % count);
		else if (key === "Tab" || (key === "Enter" && !current.typed)) current.take();
		else if (key === "Escape") this.show([]);
		else return false;
		return true;
	}
}
