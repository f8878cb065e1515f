// Shows a card's changes in VS Code's diff view.
import { basename } from "node:path";
import * as vscode from "vscode";
import type { Chat } from "./chat.ts";

/** package.json puts Accept and Reject on an editor of this scheme. */
const proposed = "tenon-proposed";
const settled = "tenon-diff";

/** The card whose proposal an editor shows, if it shows one. */
export function proposalOf(uri?: vscode.Uri): string | undefined {
	return uri?.scheme === proposed ? (new URLSearchParams(uri.query).get("card") ?? undefined) : undefined;
}

export class Diffs implements vscode.TextDocumentContentProvider {
	readonly #chat: Chat;
	/** The cards that were asking at the last look. */
	#asking = new Set<string>();

	constructor(chat: Chat, subscriptions: vscode.Disposable[]) {
		this.#chat = chat;
		for (const scheme of [proposed, settled]) subscriptions.push(vscode.workspace.registerTextDocumentContentProvider(scheme, this));
		// A reloaded window brings back tabs whose texts are gone.
		void close((uri) => uri.scheme === proposed || uri.scheme === settled);
	}

	provideTextDocumentContent(uri: vscode.Uri): string {
		const query = new URLSearchParams(uri.query);
		const diff = this.#chat.transcript.diffs.get(query.get("card") ?? "")?.[Number(query.get("index"))];
		return (query.get("side") === "old" ? diff?.oldText : diff?.newText) ?? "";
	}

	/** Opens the changes of each new question, without taking the focus, and closes those of answered ones. */
	async follow(): Promise<void> {
		const [was, cards] = [this.#asking, this.#chat.questions.cards];
		this.#asking = new Set(cards.map((card) => card.id));
		if (was.size === 0 && cards.length === 0) return;
		for (const card of cards.filter((card) => !was.has(card.id))) {
			for (const index of card.changes.keys()) await this.show(card.id, index, true);
		}
		await close((uri) => uri.scheme === proposed && !this.#asking.has(proposalOf(uri) ?? ""));
	}

	async show(card: string, index: number, preserveFocus: boolean): Promise<void> {
		const { diffs, key } = this.#chat.transcript;
		const all = diffs.get(card) ?? [];
		const path = all[index]?.path;
		if (!path) return;
		const asking = this.#asking.has(card);
		const side = (side: string): vscode.Uri =>
			vscode.Uri.file(path).with({
				scheme: asking ? proposed : settled,
				query: `${new URLSearchParams({ key, card, index: `${index}`, side })}`,
			});
		const title = `${basename(path)} (${asking ? "Proposed" : "Changed"} by tenon${all.length > 1 ? `, ${index + 1} of ${all.length}` : ""})`;
		await vscode.commands.executeCommand("vscode.diff", side("old"), side("new"), title, { preserveFocus, preview: !asking });
	}
}

async function close(which: (uri: vscode.Uri) => boolean): Promise<void> {
	const tabs = vscode.window.tabGroups.all.flatMap((group) => group.tabs);
	const done = tabs.filter((tab) => tab.input instanceof vscode.TabInputTextDiff && which(tab.input.modified));
	if (done.length > 0) await vscode.window.tabGroups.close(done, true);
}
