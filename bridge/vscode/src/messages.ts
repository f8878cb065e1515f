// What the extension and its view say to each other.
import type { AvailableCommand, PermissionOption, PlanEntry, ToolCallStatus, ToolKind, UsageUpdate } from "@agentclientprotocol/sdk";

export type Part = { type: "text"; text: string } | { type: "image"; url: string } | { type: "mention"; uri: string };

/** A field of a form: buttons if it has choices, or else free text. */
export interface Field {
	name: string;
	title: string;
	choices: string[];
}

export type Question = { options: PermissionOption[] } | { fields: Field[] };

/** An option's ID, a form's values, or null for a form that is declined. */
export type Answer = string | Record<string, string> | null;

export interface Card {
	type: "card";
	id: string;
	/** With code spans, unless the call is a command, whose title is the command itself. */
	title: string;
	command?: boolean;
	kind: ToolKind;
	status: ToolCallStatus;
	parts: Part[];
	output: string;
	/** The paths of its diffs. Their texts stay in the extension. */
	changes: string[];
	location?: string;
	question?: Question;
	/** It had a form, whose answer stays in sight. */
	asked?: boolean;
}

export interface Message {
	type: "user" | "agent" | "thought" | "error";
	id?: string;
	parts: Part[];
}

export type Item = Card | Message;

/** Why the chat cannot go on as it is, in Markdown, and what can be done about it. */
export interface Notice {
	text: string;
	actions: { label: string; request: Request }[];
}

export interface Status {
	session?: string;
	opening: boolean;
	running: boolean;
	plan: PlanEntry[];
	usage?: UsageUpdate;
	pickers: { id: string; name: string; value: string }[];
	commands: AvailableCommand[];
	notice?: Notice;
}

/** Something that a prompt can mention. */
export interface Mention {
	label: string;
	uri: string;
}

export interface Draft {
	text: string;
	/** Each stands in the text as "@" and its label. */
	files: Mention[];
	images: { mimeType: string; data: string }[];
	/** The URIs of what the editor offered and the user kept. */
	context: string[];
}

export type Request =
	| { type: "ready" | "stop" | "continue" | "restart" | "new" | "settings" | "folder" }
	| { type: "prompt"; draft: Draft }
	| { type: "answer"; card: string; answer: Answer }
	| { type: "diff"; card: string; index: number }
	| { type: "pick" | "signIn"; id: string }
	| { type: "open"; uri: string }
	| { type: "search" | "copy" | "warn"; text: string };

export type Post =
	/** With `fresh`, the items replace all that is shown. Each comes with its place. */
	| { type: "update"; fresh: boolean; items: [number, Item][]; status: Status }
	| { type: "context"; offers: Mention[] }
	| { type: "files"; query: string; files: Mention[] }
	| { type: "refused"; draft: Draft }
	| { type: "focus"; attach?: boolean };
