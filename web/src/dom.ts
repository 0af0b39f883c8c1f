// Small helpers for the document. Strings always become text, and never markup.

export type Child = Node | string | undefined | false;

export function make<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  properties: Partial<HTMLElementTagNameMap[Tag]> = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = Object.assign(document.createElement(tag), properties);
  element.append(...children.filter((child) => child !== undefined && child !== false));
  return element;
}

export function button(label: string, onclick: () => unknown, className: string = ""): HTMLButtonElement {
  return make("button", { type: "button", className, onclick }, label);
}

export function byId<Kind extends HTMLElement>(id: string, kind: new () => Kind): Kind {
  const element = document.getElementById(id);
  if (!(element instanceof kind)) throw new Error(`the page has no #${id}`);
  return element;
}

/** A message whose `code` stands between backticks. */
export function prose(text: string): (Node | string)[] {
  return text.split("`").map((part, index) => (index % 2 ? make("code", {}, part) : part));
}

export function sentence(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Lets the keyboard reach whatever may scroll. */
export function focusable(elements: Iterable<HTMLElement>): void {
  for (const element of elements) element.tabIndex = 0;
}

export function download(name: string, text: string, type: string): void {
  const href = URL.createObjectURL(new Blob([text], { type }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

/** A file in a list. */
export function chip(path: string, remove: () => unknown, more: Child): HTMLElement {
  const cross = Object.assign(button("×", remove, "quiet"), { ariaLabel: `Remove ${path}` });
  return make("li", {}, make("code", {}, path), more, cross);
}

export function tick(label: string, ariaLabel: string, checked: boolean, set: (checked: boolean) => void): HTMLElement {
  const onchange = (): void => set(!checked);
  return make("label", {}, make("input", { type: "checkbox", checked, ariaLabel, onchange }), ` ${label}`);
}

/** `before` is called ahead of any command. */
export function menu(holder: HTMLDetailsElement, before: () => void, commands: Record<string, () => unknown>): void {
  const close = (): void => {
    holder.open = false;
    holder.querySelector("summary")?.focus();
  };
  for (const [label, command] of Object.entries(commands)) {
    const choose = (): void => {
      close();
      before();
      command();
    };
    holder.lastElementChild?.append(button(label, choose, "quiet"));
  }
  holder.onkeydown = ({ key }): unknown => (key === "Escape" && holder.open ? close() : undefined);
  for (const type of ["pointerdown", "focusin"]) {
    addEventListener(
      type,
      ({ target }) => target instanceof Node && !holder.contains(target) && holder.removeAttribute("open"),
    );
  }
}
