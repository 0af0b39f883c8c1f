// Opens the built page from its file, in a browser that `CHROMIUM` or `FIREFOX` names or that is on the PATH.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { deflateSync } from "node:zlib";
import { type Browser, type BrowserContextOptions, chromium, firefox, type Locator, type Page } from "playwright-core";

export const ADDRESS: string = pathToFileURL(resolve("dist/dice.html")).href;

/** The command, to compare the page with. */
export const DICE: string = resolve(process.env.DICE ?? "../target/debug/dice");

function program(setting: string, names: string[]): string {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const paths = names.flatMap((name) => folders.map((folder) => join(folder, name)));
  const found = process.env[setting] ?? paths.find((path) => existsSync(path));
  assert(found, `install ${names[0]}, or give its path in ${setting}`);
  return found;
}

export function launch(): Promise<Browser> {
  return chromium.launch({ executablePath: program("CHROMIUM", ["chromium", "chromium-browser", "google-chrome"]) });
}

/** This channel drives Firefox as it is shipped. Playwright 1.66 sends a command that Firefox ESR 153 lacks. */
export function launchFirefox(): Promise<Browser> {
  return firefox.launch({ channel: "moz-firefox", executablePath: program("FIREFOX", ["firefox-esr", "firefox"]) });
}

/** Made from the documented format, and not by the page's own code. */
export function link(code: string, seed: number = 1): string {
  return `#v=1&seed=${seed}&script=${deflateSync(code).toString("base64url")}`;
}

/** Not by `fill`, whose selection the editor may drop if it redraws before the text comes. */
export async function write(editor: Locator, code: string): Promise<void> {
  await editor.press("ControlOrMeta+a");
  await (code ? editor.page().keyboard.insertText(code) : editor.press("Delete"));
}

/** A user's tab. */
export class Tab {
  /** Uncaught errors, and requests to any network. */
  readonly faults: string[] = [];
  readonly output: Locator;
  readonly editor: Locator;
  readonly banner: Locator;

  constructor(readonly page: Page) {
    [this.output, this.editor] = [page.locator("#output"), page.getByRole("textbox", { name: "Script" })];
    this.banner = page.locator("#banner");
    page.setDefaultTimeout(Number(process.env.PATIENCE ?? 120_000));
    page.on("pageerror", (error) => this.faults.push(String(error)));
    page.on("request", (request) => /^(file|blob|data):/.test(request.url()) || this.faults.push(request.url()));
  }

  static async open(browser: Browser, fragment: string = "", options: BrowserContextOptions = {}): Promise<Tab> {
    const tab = new Tab(await (await browser.newContext(options)).newPage());
    await tab.page.goto(ADDRESS + fragment);
    return tab;
  }

  /** Another tab of the same browser. */
  async beside(fragment: string = ""): Promise<Tab> {
    const tab = new Tab(await this.page.context().newPage());
    await tab.page.goto(ADDRESS + fragment);
    await tab.ends();
    return tab;
  }

  async close(): Promise<void> {
    await this.page.context().close();
    assert.deepEqual(this.faults, []);
  }

  async press(name: string): Promise<void> {
    await this.page.getByRole("button", { name, exact: true }).first().click();
  }

  async sees(text: string | RegExp, within: Locator = this.output): Promise<void> {
    await within.getByText(text).first().waitFor();
  }

  /** Does something that starts a run, and waits until the run is over and on show, or asks a question. */
  async runs(start: () => Promise<unknown>): Promise<void> {
    await this.page.evaluate(() => {
      document.querySelector("#controls .status")?.removeAttribute("data-state");
      document.querySelector("#output .question")?.classList.remove("question");
    });
    await start();
    await this.ends();
  }

  async ends(): Promise<void> {
    const over = "#controls .status[data-state]:not([data-state=running]), #output .question";
    await this.page.locator(over).first().waitFor({ state: "attached" });
  }

  /** Waits until the page has not changed for a while, since axe fails on an element that is taken away. */
  async settles(): Promise<void> {
    await this.page.evaluate(async () => {
      let changes = 0;
      const observer = new MutationObserver(() => changes++);
      observer.observe(document, { childList: true, subtree: true });
      do {
        changes = 0;
        await new Promise((resolve) => setTimeout(resolve, 1000));
      } while (changes > 0);
      observer.disconnect();
    });
  }

  async run(code: string): Promise<void> {
    await write(this.editor, code);
    await this.runs(() => this.press("Run"));
  }

  async enter(code: string): Promise<void> {
    const prompt = this.page.getByRole("textbox", { name: "Prompt" });
    await write(prompt, code);
    await this.runs(() => prompt.press("Enter"));
  }

  async code(): Promise<string> {
    return (await this.editor.locator(".cm-line").allTextContents()).join("\n");
  }

  async command(name: string): Promise<void> {
    await this.page.getByText("File", { exact: true }).click();
    await this.press(name);
  }

  async view(name: string | RegExp): Promise<void> {
    await this.page.getByRole("link", { name }).first().click();
  }

  async follows(fragment: string): Promise<void> {
    await this.runs(() => this.page.goto(ADDRESS + fragment));
  }

  async reloads(): Promise<void> {
    await this.page.reload();
    await this.ends();
  }

  async choose(label: string): Promise<void> {
    await this.runs(() => this.page.getByRole("combobox", { name: "Your scripts" }).selectOption({ label }));
  }

  async rename(name: string): Promise<void> {
    await this.command("Rename…");
    await this.page.getByRole("textbox", { name: "Name" }).fill(name);
    await this.press("Rename");
  }

  names(): Promise<string[]> {
    return this.page.locator("#scripts option").allTextContents();
  }

  async saves(name: string): Promise<{ name: string; text: string }> {
    const choice = name.startsWith("Save the") ? this.command(name) : this.press(name);
    const [file] = await Promise.all([this.page.waitForEvent("download"), choice]);
    return { name: file.suggestedFilename(), text: readFileSync(await file.path(), "utf8") };
  }

  async downloads(name: string): Promise<string> {
    return (await this.saves(name)).text;
  }

  /** A name may have folders in front. */
  async drops(...files: Record<string, string | Buffer>[]): Promise<void> {
    const listed = files.flatMap(Object.entries).map(([name, content]) => ({ name, bytes: [...Buffer.from(content)] }));
    await this.page.evaluate((listed) => {
      const dataTransfer = new DataTransfer();
      for (const { name, bytes } of listed) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, listed);
  }
}
