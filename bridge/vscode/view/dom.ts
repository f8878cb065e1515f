// Builds and patches elements. A string is always a text node.
import type { Request } from "../src/messages.ts";

export type Child = Node | string | false | undefined;
type Attributes = Record<string, string | boolean | undefined>;

export function h(tag: string, attributes: Attributes, ...children: Child[]): HTMLElement {
	const element = document.createElement(tag);
	for (const [name, value] of Object.entries(attributes)) {
		if (value) element.setAttribute(name, value === true ? "" : value);
	}
	element.append(...children.filter((child) => child !== false && child !== undefined));
	return element;
}

export function icon(name: string, label?: string): HTMLElement {
	return h("i", { class: `codicon codicon-${name}`, ...(label ? { role: "img", "aria-label": label } : { "aria-hidden": "true" }) });
}

/** A button that sends a request to the extension. */
export function button(request: Request, attributes: Attributes, ...children: Child[]): HTMLElement {
	return h("button", { type: "button", "data-request": JSON.stringify(request), ...attributes }, ...children);
}

export function byId<T extends HTMLElement>(id: string): T {
	return document.getElementById(id) as T;
}

/** Gives an element these children, changing only what differs, so that focus, selection and scrolling stay. */
export function fill(parent: Element, ...children: Child[]): void {
	const wanted = [...h("div", {}, ...children).childNodes];
	while (parent.childNodes.length > wanted.length) parent.lastChild?.remove();
	for (const [index, node] of wanted.entries()) {
		const old = parent.childNodes[index];
		if (old) patch(old, node);
		else parent.append(node);
	}
}

export function patch(old: ChildNode, node: Node): void {
	if (old.isEqualNode(node)) return;
	if (old instanceof Text && node instanceof Text && node.data.startsWith(old.data)) {
		old.appendData(node.data.slice(old.length));
	} else if (old instanceof HTMLElement && node instanceof HTMLElement && old.tagName === node.tagName) {
		// A fold stays as the user left it, until its default changes.
		if (old.dataset.open === node.dataset.open) node.toggleAttribute("open", old.hasAttribute("open"));
		for (const name of old.getAttributeNames()) if (!node.hasAttribute(name)) old.removeAttribute(name);
		for (const { name, value } of node.attributes) if (old.getAttribute(name) !== value) old.setAttribute(name, value);
		fill(old, ...node.childNodes);
	} else {
		old.replaceWith(node);
	}
}

export function fold(open: boolean, summary: Child[], ...body: Child[]): HTMLElement {
	return h("details", { open, "data-open": `${open}` }, h("summary", {}, ...summary, icon("chevron-right")), ...body);
}
