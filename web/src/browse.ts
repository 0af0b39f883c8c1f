// The examples, and the reference with its search.

import { built } from "./built.ts";
import { assistant } from "./core.ts";
import { button, byId, focusable, make } from "./dom.ts";
import { highlighted, topicCard } from "./editor.ts";

type Open = (name: string, code: string) => void;

export async function showExamples(open: Open): Promise<void> {
  const card = ([name, code]: [string, string]): HTMLElement => {
    const question = code.slice(0, code.indexOf("\n")).replace(/^# /, "");
    const onclick = (): void => open(name, code);
    return make("li", {}, make("button", { type: "button", onclick }, make("b", {}, question), make("code", {}, name)));
  };
  byId("example-list", HTMLElement).replaceChildren(...(await assistant.ask("examples", {})).map(card));
}

/** Cuts a page of the docs at its headings, so that each part can be found by itself. */
function parts(html: string, open: Open): HTMLElement[] {
  const page = make("div", { innerHTML: html });
  focusable(page.querySelectorAll("table"));
  for (const block of page.querySelectorAll<HTMLElement>("pre[data-kind=dice]")) {
    const code = block.textContent;
    block.replaceChildren(highlighted(code));
    block.after(
      make(
        "p",
        {},
        button("Try it", () => open("From the reference", code), "link"),
      ),
    );
  }
  focusable(page.querySelectorAll("pre"));
  const found: HTMLElement[] = [];
  for (const element of [...page.children]) {
    if (element.tagName === "H2" || found.length === 0) found.push(make("article", { className: "part" }));
    found.at(-1)?.append(element.tagName === "H2" ? make("h3", {}, ...element.childNodes) : element);
  }
  return found;
}

export async function showReference(open: Open): Promise<void> {
  const [search, holder] = [byId("search", HTMLInputElement), byId("topics", HTMLElement)];
  const best = make("section", {});
  const topics = new Map<string, () => HTMLElement>();
  const section = (title: string, items: HTMLElement[]): HTMLElement =>
    make("section", {}, make("h2", {}, title), ...items);
  const areas = (await assistant.ask("reference", {})).map(({ title, topics: own }) => {
    for (const topic of own) topics.set(topic.name.toLowerCase(), () => topicCard(topic));
    return section(title, own.map(topicCard));
  });
  const sections = [...areas, ...built.guides.map(({ title, html }) => section(`Guide: ${title}`, parts(html, open)))];
  holder.replaceChildren(best, ...sections);
  search.oninput = (): void => {
    const query = search.value.toLowerCase().trim();
    const words = query.split(/\s+/);
    const exact = topics.get(query)?.();
    best.replaceChildren(...(exact ? [exact] : []));
    let count = best.children.length;
    for (const area of sections) {
      const items = [...area.querySelectorAll<HTMLElement>(".topic, .part")];
      for (const item of items) {
        const text = item.textContent.toLowerCase();
        item.hidden = item.textContent === exact?.textContent || !words.every((word) => text.includes(word));
      }
      const shown = items.filter((item) => !item.hidden).length;
      [area.hidden, count] = [shown === 0, count + shown];
    }
    byId("found", HTMLElement).textContent = query ? `${count || "Nothing"} found` : "";
  };
  search.dispatchEvent(new Event("input"));
}
