// What the page shows and saves is true, and can be seen.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import type { Locator } from "playwright-core";
import { ADDRESS, link, write } from "./browser.ts";
import { visit } from "./visit.ts";

/** Whether a finger on its middle would touch it. */
function isInSight(target: Locator): Promise<boolean> {
  return target.evaluate((element) => {
    const { x, y, width, height } = element.getBoundingClientRect();
    return element.contains(document.elementFromPoint(x + width / 2, y + height / 2));
  });
}

visit("a lesson's figure needs nothing from another, and saves the numbers on show", async (tab) => {
  await tab.view("Course");
  await tab.view(/^2\./);
  const cells = tab.page.locator("#lesson[data-id^='2'] .cell");
  for (const cell of [cells.nth(0), cells.nth(2)]) {
    await cell.getByRole("button", { name: "Run" }).click();
    await cell.locator(".status[data-state=done]").waitFor({ state: "attached" });
  }
  assert.equal(await cells.nth(2).locator('.chart rect[fill="#E69F00"]').count(), 7);
  assert.equal(await tab.page.locator("svg [id]").count(), 0);
  const shown = await cells.first().locator("tbody td:first-of-type").allTextContents();
  const rows = (await tab.downloads("Save table")).trim().split("\n").slice(1);
  assert.deepEqual(
    rows.map((row) => `${(100 * Number(row.split(",")[2])).toFixed(2)}%`),
    shown,
  );
});

visit("an error is in sight, and in what is saved", async (tab) => {
  await tab.run("for n in 1..200 { print(n) }\n[1][2]");
  assert(await isInSight(tab.output.locator(".notice")));
  await tab.sees("Error on line 2", tab.page.locator("#controls"));
  await write(tab.editor, "# changed since");
  assert.match(await tab.downloads("Save the report"), /class="script".*for.*199\n200.*Error: .*Line 2/s);
  assert.match(await tab.downloads("Save the report without code"), /200.*Error: /s);
  assert.match(await tab.downloads("Save the output as text"), /200\nError: /);
});

visit("a chart is saved with its words, and a histogram with its bins", async (tab) => {
  await tab.run('plot(exact { 2d6 }, title: "Two dice")');
  await tab.sees(/^mean 7,/);
  const chart = await tab.saves("Save chart");
  assert.equal(chart.name, "Welcome - Two dice.svg");
  assert.match(chart.text, />Two dice<.*>mean 7,/s);
  await tab.run("histogram([1, 2, 12, 30], bins: [0, 10, 20, 30])");
  await tab.output.locator(".spot").nth(1).hover();
  await tab.sees("10 to 20", tab.page.locator(".tip"));
  const rows = (await tab.downloads("Save table")).trim().split("\n").slice(1);
  assert.deepEqual(
    rows.map((row) => row.split(",").slice(1).map(Number)),
    [
      [0, 10, 2],
      [10, 20, 1],
      [20, 30, 1],
    ],
  );
});

visit("trying harder runs the script as it now is", async (tab) => {
  await tab.run("let n = 0\nwhile n >= 0 { n += 1 }");
  await tab.enter("1 + 1");
  await write(tab.editor, "6 * 7");
  await tab.runs(() => tab.press("Try harder"));
  assert.equal(await tab.output.textContent(), "42\n");
});

visit("the prompt has the names from before an error or Stop", async (tab) => {
  await tab.run("let big = d1000000\nprint(big)\n[1][2]\nlet late = 1\nfn twice(x) { 2 * x }");
  const big = Number(await tab.output.locator("pre").textContent());
  await tab.enter('print("twice", twice(big))');
  await tab.sees(`twice ${2 * big}`);
  await write(tab.editor, 'let kept = 5\nprint("begun")\ntrials 1e13 { d6 }');
  await tab.press("Run");
  await tab.output.locator(".estimate").waitFor();
  await tab.press("Stop");
  await tab.enter('print("kept", kept)');
  await tab.sees("kept 5");
  assert.match(await tab.downloads("Save the output as text"), /^begun\nStopped\.\nkept 5\n$/);
  await tab.run("let early = 1\nprint(d6 d6)");
  await tab.enter("early");
  await tab.sees("since the script did not get that far");
});

visit("an endless recursion is blamed on its own line, and help is the page's", async (tab) => {
  await tab.run("fn good(n) { if n == 0 { 0 } else { 1 + good(n - 1) } }\ngood(120)\nfn bad(n) { 1 + bad(n) }\nbad(1)");
  await tab.sees(/^120\s*$/);
  await tab.sees(/bad\(/, tab.output.locator(".excerpt"));
  await tab.enter("help");
  await tab.sees("See the Reference");
  await tab.page.getByRole("textbox", { name: "Prompt" }).pressSequentially(":help\n");
  await tab.banner.getByRole("link", { name: "Reference" }).click();
  await tab.page.getByRole("searchbox").waitFor();
  assert.equal(await tab.banner.textContent(), "");
});

visit("a slider shows its start wherever it stands, or says why it cannot", async (tab) => {
  const sliders = tab.page.locator("#sliders");
  await tab.run("fn top() { 1 }\nprint(2 * slider(0..top(), 1/2))\nfn f(n) { slider(1..n, 1) }");
  await tab.sees("1/2", sliders);
  await tab.sees("The slider on line 3 needs", sliders);
  await sliders.getByRole("slider").press("End");
  await tab.sees(/^2\s*$/);
});

visit("a workbook is read", async (tab) => {
  await tab.runs(() => tab.drops({ "book.xlsx": readFileSync("../tests/suite/tables/survey.xlsx") }));
  await tab.runs(() => tab.press("Show it in a new script"));
  await tab.sees("Zoë", tab.output.locator("table"));
});

visit(
  "on a phone, what is new comes into sight",
  async (tab) => {
    const names = ["Number of heads in the first game", "Number of heads in the second game"];
    await tab.follows(link(`${"# a comment\n".repeat(60)}plot(["${names[0]}": 1, "${names[1]}": 2])`));
    assert(await isInSight(tab.output.locator(".chart")));
    const labels = (await tab.output.locator(".chart text").allTextContents()).join(" ");
    for (const name of names) assert(labels.includes(name), labels);
    await tab.page.goto(`${ADDRESS}#v=2`);
    await tab.sees("later version", tab.banner);
    assert(await isInSight(tab.banner));
    await tab.view("Course");
    await tab.view(/^3\./);
    assert(await isInSight(tab.page.getByRole("heading", { name: /^3\./ })));
  },
  { viewport: { width: 360, height: 640 }, hasTouch: true },
);

visit("a formula is typeset, a density is drawn, and both are in the report", async (tab) => {
  await tab.run("formula(p => P(count(flips(3, p), H) >= 2))\nplot(exact { uniform(0, 1) + uniform(0, 1) })");
  assert.match((await tab.output.locator("math").textContent()) ?? "", /3.*p.*2.*2.*p.*3/s);
  await tab.sees(/^mean 1\b/);
  assert.match(await tab.downloads("Save the report"), /<math.*<svg class="chart"/s);
});
