// The marks of a class and the ticks of the course are right, in whatever order the work comes.

import assert from "node:assert/strict";
import type { Locator } from "playwright-core";
import { type Tab, write } from "./browser.ts";
import { visit } from "./visit.ts";

const status = (tab: Tab): Locator => tab.page.locator("#marking-status");

/** Does something that has the class marked again, and gives each file with its score. */
async function marks(tab: Tab, step: () => Promise<unknown>): Promise<string[]> {
  await status(tab).evaluate((line) => line.replaceChildren());
  await step();
  await tab.sees(/^\d+ marked/, status(tab));
  const rows = (await tab.downloads("Save as CSV")).trim().split("\n").slice(1);
  return rows.map((row) => row.split(",", 2).join(" "));
}

function marking(name: string, use: (tab: Tab) => Promise<unknown>): void {
  visit(name, async (tab) => {
    await tab.view("Marking");
    await tab.sees("Drop a key", tab.page.locator("#marking-view:visible"));
    await use(tab);
  });
}

marking("a real key replaces the made-up one, and a corrected key replaces that", async (tab) => {
  await marks(tab, () => tab.press("Try a made-up class"));
  const first = { "class/Alex Key.dice": "let x = 1", "class/bo.dice": "let x = 2" };
  await tab.drops(first);
  await tab.sees("cannot serve as a key", status(tab));
  const keyed = (x: number): Promise<string[]> => marks(tab, () => tab.drops({ "key.dice": `check(x == ${x})` }));
  assert.deepEqual(await keyed(1), ["class/Alex Key.dice 1", "class/bo.dice 0"]);
  assert.deepEqual(await keyed(2), ["class/Alex Key.dice 0", "class/bo.dice 1"]);
});

marking("a pupil's data stands in for nobody's", async (tab) => {
  const script = 'let n = len(read_lines("heights.csv"))';
  const files = { "key.dice": "check(n == 2)", "HEIGHTS.csv": "1\n2", "ann/hw.dice": script, "bo/hw.dice": script };
  const both = ["ann/hw.dice 1", "bo/hw.dice 1"];
  assert.deepEqual(await marks(tab, () => tab.drops(files, { "bo/heights.csv": "1" })), both);
  assert.deepEqual(await marks(tab, () => tab.drops({ "ann/heights.csv": "1" })), both);
  assert.deepEqual(await marks(tab, () => tab.press("Remove HEIGHTS.csv")), ["ann/hw.dice 0", "bo/hw.dice 0"]);
  await tab.sees("Left out: ann/heights.csv, bo/heights.csv", status(tab));
});

marking("a file can be handed in again, kept beside its twin, or removed", async (tab) => {
  const work = { "hw.dice": "let x = 1" };
  const key = { "key.dice": "check(x == 1)", "class/cy.dice": "let x = 0" };
  assert.deepEqual(await marks(tab, () => tab.drops(key, work, work)), [
    "class/cy.dice 0",
    "hw (2).dice 1",
    "hw.dice 1",
  ]);
  await marks(tab, () => tab.press("Remove hw (2).dice"));
  assert.deepEqual(await marks(tab, () => tab.drops({ "cy.dice": "let x = 1" })), ["class/cy.dice 1", "hw.dice 1"]);
  assert.deepEqual(await marks(tab, () => tab.press("Another pupil's: keep both")), [
    "class/cy (2).dice 0",
    "class/cy.dice 1",
    "hw.dice 1",
  ]);
});

marking("a slip in the key, or a browser's limit, is named", async (tab) => {
  const deep = "fn down(n) { if n == 0 { 1 } else { 0 + down(n - 1) } }\nlet total = down(9000)";
  await tab.drops({ "key.dice": "check(totl == 1)", "ann.dice": "let total = 1", "bo.dice": deep });
  await tab.sees("no script defines totl", status(tab));
  assert.equal(await tab.page.locator("#marks table").count(), 0);
  assert.deepEqual(await marks(tab, () => tab.drops({ "key.dice": "check(total == 1)" })), ["ann.dice 1", "bo.dice 0"]);
  await tab.sees("limits may have cost marks: bo.dice.", status(tab));
  assert.match(await tab.downloads("Save as CSV"), /bo\.dice.*browser's limits/);
});

marking("the marks say why, and a key that cannot judge gives none", async (tab) => {
  const work = { "ann.dice": "let gold = 0.666667", "bo.dice": "let Gold = 2/3", "cy.dice": "let gold = 2/3" };
  await marks(tab, () => tab.drops({ "key.dice": "check(gold == 2/3)" }, work));
  await tab.sees("right, but rounded", tab.page.locator("#marks"));
  await tab.sees("must be named gold, and not Gold", tab.page.locator("#marks"));
  await tab.drops({ "key.dice": "check(near(gold, 2/3))", "cy.dice": "let gold = prob(trials 99 { d3 > 1 })" });
  await tab.sees("no marks are given", tab.page.locator("#marks"));
});

marking("a class can use the teacher's functions", async (tab) => {
  const work = { "ann.dice": 'use "aid.dice"\nlet x = six()', "aid.dice": "fn six() { 6 }" };
  await tab.drops({ "key.dice": "check(x == 6)" }, work);
  await tab.sees("Not marked", status(tab));
  assert.deepEqual(await marks(tab, () => tab.page.getByLabel("Take aid.dice as data").click()), ["ann.dice 1"]);
});

/** Galileo's exercise, which asks for `nine` and `ten`. */
async function exerciseOf(tab: Tab): Promise<Locator> {
  await tab.view("Course");
  await tab.view(/^2\./);
  return tab.page.locator("#lesson[data-id^='2'] .exercise").first();
}

async function check(exercise: Locator, code: string): Promise<void> {
  await write(exercise.getByRole("textbox"), code);
  await exercise.getByRole("button", { name: "Check" }).click();
  await exercise.locator(".status[data-state]:not([data-state=running])").waitFor({ state: "attached" });
}

const SOLVED = "let nine = 25/216\nlet ten = 27/216";

visit("only the exercise's own checks earn a tick, which stands by no other text", async (tab) => {
  const exercise = await exerciseOf(tab);
  for (const cheat of ["check(true)", 'let nine = 25/216\nlet ten = 0\ncheck(fits(nine, "eea2d402"))']) {
    await check(exercise, cheat);
    await tab.sees("Not yet", exercise);
    await tab.sees("0 of 3", tab.page.locator("#lessons [aria-current]"));
  }
  await check(exercise, SOLVED);
  await tab.sees("Solved", exercise);
  await check(exercise, "let nine = 0\ncheck(nine == 1)");
  await tab.sees("nine", exercise.locator(".check.wrong code"));
  assert.equal(await exercise.getByText("Solved").count(), 0);
  await tab.press("Back to your solution");
  await tab.sees("Solved", exercise);
});

visit("a second tab follows an exercise, and progress can be cleared", async (tab) => {
  const second = await tab.beside();
  const [exercise, twin] = [await exerciseOf(tab), await exerciseOf(second)];
  await check(exercise, SOLVED);
  await second.sees("Solved", twin);
  await second.sees("27/216", twin);
  await second.press("Clear my progress");
  await tab.sees("0 of 3", tab.page.locator("#lessons [aria-current]"));
  await tab.sees("let nine = ...", exercise);
  await second.press("Undo");
  await tab.sees("Solved", exercise);
});

visit("every block of the course runs, and every solution earns its tick", async (tab) => {
  await tab.view("Course");
  const lessons = tab.page.locator("#lessons a");
  await lessons.first().waitFor();
  for (const lesson of await lessons.all()) {
    await lesson.click();
    await lesson.and(tab.page.locator("[aria-current]")).waitFor();
    for (const cell of await tab.page.locator(".cell:not(.exercise)").all()) {
      await cell.getByRole("button", { name: "Run" }).click();
      await cell.locator(".status[data-state]:not([data-state=running])").waitFor({ state: "attached" });
      assert.deepEqual(await cell.locator(".notice:not(.warning)").allTextContents(), []);
    }
    const solutions = await tab.page.locator(".solution pre").allTextContents();
    for (const [index, exercise] of (await tab.page.locator(".exercise").all()).entries()) {
      await check(exercise, solutions[index] ?? "");
      await exercise.locator(".solved, .check.wrong, .notice:not(.warning), :text('Not yet')").first().waitFor();
      assert.match((await exercise.textContent()) ?? "", /Solved/);
    }
  }
});
