// The prompt that is being written, with what is attached to it.
import type { AvailableCommand } from "@agentclientprotocol/sdk";
import { isShell } from "../src/mentions.ts";
import type { Draft, Mention } from "../src/messages.ts";
import { byId, fill, h, icon } from "./dom.ts";
import { host } from "./host.ts";
import { mentionIcon } from "./items.ts";
import { Suggestions } from "./suggestions.ts";

const imageTypes = ["image/png", "image/jpeg", "image/gif", "image/webp"];
/** For all the images of a prompt, in bytes. */
const imageLimit = 30 << 20;

export class Composer {
	commands: AvailableCommand[] = [];

	readonly #text = byId<HTMLTextAreaElement>("text");
	readonly #suggestions = new Suggestions();
	#files: Mention[] = [];
	#images: Draft["images"] = [];
	#offers: Mention[] = [];
	/** The offers that the user turned off, or that the session has been sent. */
	#off = new Set<string>();
	#last?: Draft;

	constructor() {
		this.#text.addEventListener("keydown", (event) => {
			if (!event.isComposing && (this.#suggestions.key(event) || this.#key(event))) event.preventDefault();
		});
		this.#text.addEventListener("input", () => this.#edited());
		this.#text.addEventListener("blur", () => this.#suggestions.show([]));
		this.#text.addEventListener("paste", (event) => this.#paste(event));
		byId("chips").addEventListener("click", (event) => {
			const { uri, image } = (event.target as Element).closest("button")?.dataset ?? {};
			if (uri && !this.#off.delete(uri)) this.#off.add(uri);
			if (image) this.#images.splice(Number(image), 1);
			this.#draw();
		});
		const saved = host.getState();
		if (saved) this.restore({ ...saved, images: [], context: [] });
	}

	focus(): void {
		this.#text.focus();
	}

	offer(offers: Mention[]): void {
		// A diff that comes and goes in front of the file changes nothing.
		if (offers.length > 0) this.#off = new Set(offers.map(({ uri }) => uri).filter((uri) => this.#off.has(uri)));
		this.#offers = offers;
		this.#draw();
	}

	/** Turns all that the editor offers on or off. */
	attach(on: boolean): void {
		this.#off = new Set(on ? [] : this.#offers.map(({ uri }) => uri));
		this.#draw();
	}

	/** Puts a draft back, before anything that has been typed since. */
	restore({ text, files, images, context }: Draft): void {
		this.#text.value = [text, this.#text.value].filter(Boolean).join("\n");
		this.#files.push(...files);
		this.#images.push(...images);
		for (const uri of context) this.#off.delete(uri);
		this.#draw();
	}

	send(): void {
		const text = this.#text.value;
		if (!text.trim() && this.#images.length === 0) return;
		const command = /^\/\S*$/.test(text.trim()) || isShell(text);
		const context = command ? [] : this.#offers.map(({ uri }) => uri).filter((uri) => !this.#off.has(uri));
		this.#last = { text, files: this.#files, images: this.#images, context };
		host.postMessage({ type: "prompt", draft: this.#last });
		for (const uri of context) this.#off.add(uri);
		[this.#text.value, this.#files, this.#images] = ["", [], []];
		this.#edited();
		byId("scroller").scrollTop = byId("scroller").scrollHeight;
	}

	/** Takes the files that match a query, unless typing has gone on. */
	found(query: string, files: Mention[]): void {
		if (query !== this.#query()) return;
		const suggestions = files.map((file) => {
			const slash = file.label.lastIndexOf("/");
			const take = (): void => {
				this.#files.push(file);
				this.#complete(query.length, file.label);
			};
			return { label: file.label.slice(slash + 1), detail: file.label.slice(0, Math.max(slash, 0)), take };
		});
		this.#suggestions.show(suggestions);
	}

	#key(event: KeyboardEvent): boolean {
		if (event.ctrlKey || event.metaKey || event.altKey || event.shiftKey) return false;
		if (event.key === "Enter") this.send();
		else if (event.key === "Escape") host.postMessage({ type: "stop" });
		else if (event.key === "ArrowUp" && !this.#text.value && this.#last) this.restore({ ...this.#last, context: [] });
		else return false;
		return true;
	}

	/** What follows an "@" up to the cursor. */
	#query(): string | undefined {
		return /(?:^|[\s(])@([^\s@]*)$/.exec(this.#text.value.slice(0, this.#text.selectionStart).slice(-500))?.[1];
	}

	#edited(): void {
		const [query, typed] = [this.#query(), /^\/(\S*)$/.exec(this.#text.value)?.[1]];
		if (query !== undefined) host.postMessage({ type: "search", text: query });
		else {
			const commands = typed === undefined ? [] : this.commands.filter(({ name }) => name.startsWith(typed));
			const suggestions = commands.map(({ name, description }) => ({
				label: `/${name}`,
				detail: description,
				typed: name === typed,
				take: () => this.#complete(typed?.length ?? 0, name),
			}));
			this.#suggestions.show(suggestions.sort((a, b) => Number(b.typed) - Number(a.typed)));
		}
		this.#draw();
	}

	/** Replaces so many characters before the cursor. */
	#complete(length: number, word: string): void {
		const end = this.#text.selectionStart;
		this.#text.setRangeText(`${word} `, Math.max(end - length, 0), end, "end");
		this.#edited();
	}

	#paste(event: ClipboardEvent): void {
		const pictures = [...(event.clipboardData?.files ?? [])].filter(({ type }) => type.startsWith("image/"));
		if (pictures.length === 0) return;
		let size = this.#images.reduce((sum, { data }) => sum + data.length * 0.75, 0);
		for (const picture of pictures) {
			size += picture.size;
			if (!imageTypes.includes(picture.type) || size > imageLimit) {
				host.postMessage({ type: "warn", text: `tenon takes PNG, JPEG, GIF and WebP images, up to ${imageLimit >> 20} MiB in a prompt.` });
				continue;
			}
			const reader = new FileReader();
			reader.onload = () => {
				this.#images.push({ mimeType: picture.type, data: String(reader.result).replace(/^.*?,/, "") });
				this.#draw();
			};
			reader.readAsDataURL(picture);
		}
	}

	#draw(): void {
		host.setState({ text: this.#text.value, files: this.#files });
		if (isShell(this.#text.value)) {
			fill(byId("chips"), h("small", { class: "tag", role: "status" }, "Enter runs this as you, with no sandbox"));
			return; // nothing is attached to a command
		}
		const offers = this.#offers.map(({ uri, label }) => {
			const on = !this.#off.has(uri);
			const title = on ? "Goes with the prompt. Click to leave it out" : "Click to add it to the prompt";
			return h(
				"button",
				{ class: "chip", "data-uri": uri, "aria-pressed": `${on}`, title },
				on ? mentionIcon(uri) : icon("add"),
				h("span", {}, label),
			);
		});
		const images = this.#images.map(({ mimeType, data }, index) =>
			h(
				"button",
				{ class: "chip", "data-image": `${index}`, title: "Remove the image" },
				h("img", { src: `data:${mimeType};base64,${data}`, alt: "" }),
				"Image",
				icon("close"),
			),
		);
		fill(byId("chips"), ...offers, ...images);
	}
}
