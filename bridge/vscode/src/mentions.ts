// Mentions of files: their labels, finding one, and their places in a prompt.
import type { ContentBlock } from "@agentclientprotocol/sdk";
import type { Draft, Mention } from "./messages.ts";

/** A short name for a URI, such as "main.go:3-9". */
export function labelOf(uri: string): string {
	const [path = "", fragment = ""] = uri.split("#");
	let name = path.split(/[/:]/).findLast(Boolean) ?? uri;
	try {
		name = decodeURIComponent(name);
	} catch {
		// Another editor left a "%" unescaped.
	}
	if (uri.startsWith("problems:")) return `Problems in ${name}`;
	const [, from, to = from] = /^L(\d+)(?::(\d+))?$/.exec(fragment) ?? [];
	return from ? `${name}:${from}${to === from ? "" : `-${to}`}` : name;
}

/** The best matches: by the start of the name, then anywhere in the path, then by its letters in order. */
export function search(files: Mention[], query: string): Mention[] {
	const wanted = query.toLowerCase();
	const rank = (path: string): number => {
		if (path.startsWith(wanted, path.lastIndexOf("/") + 1)) return 3;
		if (path.includes(wanted)) return 2;
		let at = -1;
		for (const letter of wanted) {
			at = path.indexOf(letter, at + 1);
			if (at < 0) return 0;
		}
		return 1;
	};
	return files
		.map((file) => ({ file, rank: rank(file.label.toLowerCase()) }))
		.filter(({ rank }) => rank > 0)
		.sort((a, b) => b.rank - a.rank || a.file.label.length - b.file.label.length)
		.slice(0, 30)
		.map(({ file }) => file);
}

/** A draft as a prompt: its text with each picked file in its place, then the editor's context, then the images. */
export function blocksOf(draft: Draft, context: ContentBlock[]): ContentBlock[] {
	const files = new Map(draft.files.map((file) => [`@${file.label}`, file]));
	const names = [...files.keys()].sort((a, b) => b.length - a.length).map((name) => name.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
	const text = draft.text.trim() + (context.length > 0 ? "\n" : "");
	const pieces = names.length > 0 ? text.split(new RegExp(`(${names.join("|")})(?![./-]?\\w)`)) : [text];
	const words = pieces.filter(Boolean).map((text): ContentBlock => {
		const file = files.get(text);
		return file ? { type: "resource_link", uri: file.uri, name: file.label } : { type: "text", text };
	});
	return [...words, ...context, ...draft.images.map((image) => ({ type: "image" as const, ...image }))];
}
