// The main path once more, in a browser with another engine.

import assert from "node:assert/strict";
import { test } from "node:test";
import { launchFirefox, link, Tab, write } from "./browser.ts";

test("Firefox runs, slides, keeps, shares, teaches and marks", async (context) => {
  const browser = await launchFirefox();
  context.after(() => browser.close());
  const tab = await Tab.open(browser);
  await tab.sees("10 or more: 1/6");
  await tab.page.getByRole("slider", { name: "dice" }).press("ArrowRight");
  await tab.sees("10 or more: 5/8");

  await tab.follows(link('fn down(n) { 1 + down(n) }\nlet rows = read_lines("a.txt")\nprint(rows)\ndown(1)'));
  await tab.sees("no such file");
  await tab.runs(() => tab.drops({ "a.txt": "held" }));
  await tab.reloads();
  await tab.sees('["held"]');
  await tab.sees(/too deep/);
  await tab.enter("len(rows) + 41");
  await tab.sees("42");
  assert.deepEqual(await tab.names(), ["Welcome", "From a link"]);

  await tab.view("Course");
  const exercise = tab.page.locator(".exercise").first();
  await write(exercise.getByRole("textbox"), "let high = P(d20 >= 15)");
  await tab.press("Check");
  await tab.sees("Solved", exercise);

  await tab.view("Marking");
  await tab.press("Try a made-up class");
  await tab.sees("3 marked", tab.page.locator("#marking-status"));
  assert.deepEqual(await tab.page.locator("#marks tbody td:first-of-type").allTextContents(), ["3", "1", "1"]);
  await tab.close();
});
