// VS Code's own lists, for a session's options and for past sessions.
import * as vscode from "vscode";
import { type Chat, choices } from "./chat.ts";

/** A list would draw "$(name)" as an icon. */
const plain = (text: string): string => text.replaceAll("$(", "\\$(");

export async function pickOption(chat: Chat, id: string): Promise<void> {
	const option = chat.transcript.options.find((option) => option.id === id);
	if (!option) return;
	const items = choices(option).map(({ name, description, value }) => ({
		label: plain(name),
		description: description ?? undefined,
		iconPath: new vscode.ThemeIcon(value === option.currentValue ? "check" : "blank"),
		value,
	}));
	const picked = await vscode.window.showQuickPick(items, { placeHolder: `Select the ${option.name.toLowerCase()}` });
	if (picked) await chat.set(id, picked.value);
}

export async function pickSession(chat: Chat): Promise<void> {
	const items = (await chat.sessions()).map(({ sessionId, title, updatedAt }) => ({
		label: plain(title || "Untitled"),
		description: updatedAt
			? new Date(updatedAt).toLocaleString(vscode.env.language, { dateStyle: "medium", timeStyle: "short" })
			: undefined,
		sessionId,
	}));
	const placeHolder = items.length > 0 ? "Select a session to reopen" : "This folder has no sessions yet";
	const picked = await vscode.window.showQuickPick(items, { placeHolder, matchOnDescription: true });
	if (picked) await chat.switch(picked.sessionId);
}
