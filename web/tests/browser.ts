// Opens the built page from its file, in the Chromium that `CHROMIUM` names or that is on the PATH.

import assert from "node:assert/strict";
import { existsSync, readFileSync } from "node:fs";
import { delimiter, join, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { deflateSync } from "node:zlib";
import { type Browser, type BrowserContextOptions, chromium, type Locator, type Page } from "playwright-core";

export const ADDRESS: string = pathToFileURL(resolve("dist/dice.html")).href;

/** The command, to compare the page with. */
export const DICE: string = resolve(process.env.DICE ?? "../target/debug/dice");

export function launch(): Promise<Browser> {
  const folders = (process.env.PATH ?? "").split(delimiter);
  const paths = ["chromium", "chromium-browser", "google-chrome"].flatMap((name) =>
    folders.map((folder) => join(folder, name)),
  );
  const executablePath = process.env.CHROMIUM ?? paths.find((path) => existsSync(path));
  assert(executablePath, "install Chromium, or give its path in CHROMIUM");
  return chromium.launch({ executablePath });
}

/** Made from the documented format, and not by the page's own code. */
export function link(code: string, seed: number = 1): string {
  return `#v=1&seed=${seed}&script=${deflateSync(code).toString("base64url")}`;
}

/** A user's tab. */
export class Tab {
  /** Uncaught errors, and requests to any network. */
  readonly faults: string[] = [];
  readonly output: Locator;
  readonly editor: Locator;

  constructor(readonly page: Page) {
    [this.output, this.editor] = [page.locator("#output"), page.getByRole("textbox", { name: "Script" })];
    page.setDefaultTimeout(120_000);
    page.on("pageerror", (error) => this.faults.push(String(error)));
    page.on("request", (request) => /^(file|blob|data):/.test(request.url()) || this.faults.push(request.url()));
  }

  static async open(browser: Browser, fragment: string = "", options: BrowserContextOptions = {}): Promise<Tab> {
    const tab = new Tab(await (await browser.newContext(options)).newPage());
    await tab.page.goto(ADDRESS + fragment);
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
    await this.editor.fill(code);
    await this.runs(() => this.press("Run"));
  }

  async enter(code: string): Promise<void> {
    const prompt = this.page.getByRole("textbox", { name: "Prompt" });
    await prompt.fill(code);
    await this.runs(() => prompt.press("Enter"));
  }

  async code(): Promise<string> {
    return (await this.editor.locator(".cm-line").allTextContents()).join("\n");
  }

  async downloads(name: string): Promise<string> {
    if (name.startsWith("Save the")) await this.page.getByText("File", { exact: true }).click();
    const [file] = await Promise.all([this.page.waitForEvent("download"), this.press(name)]);
    return readFileSync(await file.path(), "utf8");
  }

  async drops(files: Record<string, string | Buffer>): Promise<void> {
    const listed = Object.entries(files).map(([name, content]) => ({ name, bytes: [...Buffer.from(content)] }));
    await this.page.evaluate((listed) => {
      const dataTransfer = new DataTransfer();
      for (const { name, bytes } of listed) dataTransfer.items.add(new File([new Uint8Array(bytes)], name));
      document.body.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
    }, listed);
  }
}
