// Small helpers for the document. Strings always become text, and never markup.

type Child = Node | string | undefined | false;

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

/** A line at the top of the page, which stays until it is dismissed or replaced. */
export function announce(...message: Child[]): void {
  const banner = byId("banner", HTMLElement);
  banner.replaceChildren(
    make("p", {}, ...message),
    button("Dismiss", () => banner.replaceChildren(), "quiet"),
  );
}

/** Without the mark in front, Excel takes the file for the local code page. */
export function downloadCsv(name: string, csv: string): void {
  download(name, `\ufeff${csv}`, "text/csv");
}
