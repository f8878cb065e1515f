// The way from the view to the extension, and to the state that VS Code keeps for the view.
import type { Draft, Request } from "../src/messages.ts";

type Saved = Pick<Draft, "text" | "files">;

declare function acquireVsCodeApi(): {
	postMessage(request: Request): void;
	getState(): Saved | undefined;
	setState(state: Saved): void;
};

export const host = acquireVsCodeApi();
