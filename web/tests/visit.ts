// One Chromium for the tests of a file, and a fresh profile for each test.

import { after, test } from "node:test";
import type { Browser, BrowserContextOptions } from "playwright-core";
import { launch, Tab } from "./browser.ts";

export const browser: Browser = await launch();
after(() => browser.close());

export function visit(name: string, use: (tab: Tab) => Promise<unknown>, options: BrowserContextOptions = {}): void {
  test(name, async (context) => {
    const tab = await Tab.open(browser, "", options);
    context.after(() => tab.close());
    await tab.ends();
    await use(tab);
  });
}
