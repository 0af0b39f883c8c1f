// What a user does on the page, and what it must survive.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { deflateSync } from "node:zlib";
import axe from "axe-core";
import { ADDRESS, link, Tab, write } from "./browser.ts";
import { browser, visit } from "./visit.ts";

visit("it opens on a chart that follows its slider", async (tab) => {
  await tab.sees("10 or more: 1/6");
  await tab.output.locator(".spot").nth(5).hover();
  await tab.sees(/^7\s.*exact: 16.67%/s, tab.page.locator(".tip"));
  await tab.page.getByRole("slider", { name: "dice" }).press("ArrowRight");
  await tab.sees("10 or more: 5/8");
  assert.match(await tab.code(), /slider\(1\.\.8, 3\)/);
});

visit("the editor colours, completes, explains and finds slips", async (tab) => {
  await write(tab.editor, 'print("🎲", shufle([2d6]))');
  await tab.sees("2d6", tab.editor.locator(".dice"));
  await tab.sees("Did you mean shuffle?", tab.page.locator("#problems"));
  assert.equal(await tab.editor.locator(".cm-lintRange-error").textContent(), "shufle");
  await tab.editor.getByText("print").hover();
  await tab.sees("Writes a line", tab.page.locator(".cm-tooltip"));
  await write(tab.editor, "");
  await tab.editor.pressSequentially("factori");
  await tab.page.getByRole("option", { name: "factorial" }).click();
  assert.equal(await tab.code(), "factorial");
});

visit("an error leads to its line", async (tab) => {
  await tab.run("print(1)\nlet xs = [1]\nxs[5]");
  await tab.press("Line 3");
  assert.match(await tab.page.evaluate(() => String(getSelection())), /5/);
});

visit("the prompt shares the script's names, even after Stop", async (tab) => {
  await tab.run("let big = d1000000\nprint(big)");
  const big = Number(await tab.output.locator("pre").textContent());
  await tab.enter("let next = big + 1");
  const stopped = tab.enter("while next > 0 { next += 1 }");
  await tab.press("Stop");
  await stopped;
  await tab.enter("[next, 2d1]");
  await tab.sees(`= [${big + 1}, 2]`);
});

visit("a long simulation shows its estimate, and can be stopped", async (tab) => {
  await write(tab.editor, "trials 1e13 { d6 == 6 }");
  await tab.press("Run");
  await tab.sees(/^16\.\d\d%$/, tab.output.locator(".estimate"));
  await tab.sees("0% of 10,000,000,000,000 trials", tab.page.locator("#controls"));
  await tab.press("Stop");
  await tab.sees("Stopped.");
  await tab.run("6 * 7");
  await tab.sees("42");
});

visit("runaway scripts give a message, and the text survives", async (tab) => {
  for (const [code, message] of [
    ["fn f(n) { f(n + 1) + 1 }\nf(1)", /too deep/],
    ["fn f(n) { map([n], x => f(x + d2)) }\nexact { f(1) }", /too deep|too large/],
    [`print(${"1 + ".repeat(5000)}d6 * 0)`, /too deep|5000/],
    ["let xs = []\nrepeat 100000 { xs += [rolls(1000000, d6)] }", /memory|too large/],
    ["while true { print(d6) }", /more output than a page/],
    ["while true { show(exact { d6 }) }", /more output than a page/],
    ["let n = 0\nwhile n >= 0 { n += 1 }", /without an end/],
  ] as const) {
    await tab.run(code);
    await tab.sees(message, tab.output.locator(".notice .message, pre"));
    assert.equal(await tab.downloads("Save the script"), code);
  }
  await tab.run("6 * 7");
  await tab.sees("42");
});

visit("a link holds the script, the seed and the sliders, and replaces nothing", async (tab) => {
  await tab.run("let n = slider(1..9, 4) # é🎲\nprint(n, d1000000)");
  await tab.page.getByRole("slider", { name: "n" }).press("End");
  await tab.sees(/^9 /);
  const [code, printed] = [await tab.code(), await tab.output.textContent()];
  await tab.press("Copy link");
  const address = await tab.page.getByRole("textbox", { name: "Link" }).inputValue();

  const other = await Tab.open(browser);
  await other.ends();
  await other.run("# my own work");
  await other.runs(() => other.page.goto(address));
  assert.deepEqual([await other.code(), await other.output.textContent()], [code, printed]);
  await other.run("# changed");
  await other.page.reload();
  await other.sees("# changed", other.editor);
  await other.choose("Welcome");
  assert.equal(await other.code(), "# my own work");
  await other.close();
});

visit("a damaged link says so", async (tab) => {
  const huge = `#v=1&script=${deflateSync(" ".repeat(50e6)).toString("base64url")}`;
  for (const fragment of [link("print(1)").slice(0, -3), huge, "#v=2&script=x"]) {
    await tab.page.goto(ADDRESS + fragment);
    await tab.sees(/damaged|later version/, tab.page.locator("#banner"));
    await tab.press("Dismiss");
  }
  assert.match(await tab.code(), /Roll some dice/);
});

visit("all that a script prints or names stays text", async (tab) => {
  const markup = "</pre></title></svg><img src=x><b id=got>";
  const code = `let t = "${markup}"\nprint(t); [t]; let d = named(exact { choose([t, "b"]) }, t); d; plot(d)
table([t], [[t]]); grid(1, 1, [t]); plot([t: [1, 2]], title: t, x: t, y: t); tree { choose([t, 1]) }; assert(false, t)`;
  await tab.runs(() => tab.page.goto(`${ADDRESS}${link(code)}&name=${encodeURIComponent(markup)}`));
  await tab.output.locator(".spot").last().hover();
  await tab.sees(markup, tab.page.locator(".tip"));
  assert.equal(await tab.page.locator("img:not(.cm-widgetBuffer), #got").count(), 0);
});

test("it works without storage", async () => {
  const tab = new Tab(await browser.newPage());
  const refuse = 'Object.defineProperty(window, "localStorage", { get() { throw new Error("refused") } })';
  await tab.page.addInitScript(`${refuse}; ${refuse.replace("localStorage", "indexedDB")}`);
  await tab.page.goto(ADDRESS);
  await tab.ends();
  await tab.run("6 * 7");
  await tab.sees("will not keep your work", tab.page.locator("#banner"));
  await tab.runs(() => tab.page.goto(ADDRESS + link("1")));
  await tab.page.getByRole("combobox", { name: "Your scripts" }).selectOption({ index: 0 });
  await tab.sees("42");
  await tab.runs(() => tab.drops({ "a.txt": "held" }));
  await tab.sees("will not keep a.txt", tab.banner);
  await tab.run('read_lines("a.txt")');
  await tab.sees("held");
  await tab.page.goto(`${ADDRESS}?again#course`);
  await tab.page.getByRole("textbox", { name: "Exercise" }).first().fill("1");
  await tab.sees("will not keep your work", tab.banner);
  await tab.close();
});

visit("files come in and go out", async (tab) => {
  const script = Buffer.from('\ufeff# é\r\nlet t = read_table("marks.csv")\r\nexact { choose(t["mark"]) }', "utf16le");
  await tab.drops({ "marks.csv": "name;mark\nAnn;1,5\nBo;2\nCy;3\nDi;3\n", "mine.dice": script });
  await tab.sees("50.00%");
  assert.match(await tab.downloads("Save the script"), /^# é\nlet t/);
  assert.match(await tab.downloads("Save table"), /,1\.5,0\.25,1\/4,/);
  assert.match(await tab.downloads("Save chart"), /^<svg .*xmlns=.*probability.*<\/svg>$/s);
  assert.match(await tab.downloads("Save the report"), /^<!doctype html>.*<h1>mine<.*50\.00%/s);
});

visit("every example runs, and the reference can be searched", async (tab) => {
  const cards = tab.page.locator("#example-list button");
  const browse = (): Promise<void> => tab.page.getByRole("link", { name: "Examples" }).click();
  await browse();
  await cards.first().waitFor();
  for (const card of await cards.all()) {
    await browse();
    await tab.runs(() => card.click());
    assert.deepEqual(await tab.output.locator(".notice").allTextContents(), [], await tab.code());
  }
  await tab.page.getByRole("link", { name: "Reference" }).click();
  await tab.page.getByRole("searchbox").fill("median");
  await tab.sees("found", tab.page.locator("#found"));
  assert.match((await tab.page.locator(".topic:visible").first().textContent()) ?? "", /^median\(/);
});

visit("an exercise is checked in place, and stays solved", async (tab) => {
  await tab.page.getByRole("link", { name: "Course" }).click();
  await tab.page.getByRole("link", { name: /^2\./ }).click();
  const exercise = tab.page.locator("#lesson[data-id^='2'] .exercise").first();
  const check = async (): Promise<void> => {
    await exercise.getByRole("button", { name: "Check" }).click();
    await exercise.locator(".status[data-state]:not([data-state=running])").waitFor({ state: "attached" });
  };
  await check();
  assert.equal(await exercise.getByText("Solved").count(), 0);
  await write(exercise.getByRole("textbox"), readFileSync("../docs/course/solutions/2-1.dice", "utf8"));
  await check();
  await tab.sees("Solved", exercise);
  await tab.page.reload();
  await tab.sees("Solved", exercise);
  await tab.sees("P(3d6 == 9)", exercise);
  await tab.sees(/^1 of \d$/, tab.page.locator("#lessons"));
});

visit("a class is marked as the command marks it, whatever its scripts do", async (tab) => {
  const read = (name: string): Buffer => readFileSync(`../examples/homework/${name}.dice`);
  const [ada, ben] = [read("class/ada"), read("class/ben")];
  await tab.page.getByRole("link", { name: "Marking" }).click();
  await tab.drops({
    "key.dice": read("key"),
    "<b>ada.dice": ada,
    "ben.dice": ben,
    "deep.dice": `${ada}\nfn down(n) { 1 + down(n + 1) }\ndown(1)`,
    "endless.dice": `${ada}\nlet rounds = 0\nwhile rounds >= 0 { rounds += 1 }`,
    "spy.dice": 'read_lines("key.dice")',
  });
  await tab.sees("5 marked", tab.page.locator("#marking-status"));
  await tab.sees("<b>ada.dice", tab.page.locator("#marks"));
  const rows = (await tab.downloads("Save as CSV")).trim().split("\n").slice(1);
  assert.deepEqual(
    rows.map((row) => row.split(",")[1]),
    ["3", "1", "3", "3", "0"],
  );
  assert.match(rows.slice(2).join("\n"), /deep.*\n.*timeout.*\n.*not among the data/);
});

visit("the keyboard alone reaches the editor, runs, and gets out again", async (tab) => {
  const { keyboard } = tab.page;
  const tabTo = async (name: string): Promise<void> => {
    for (let presses = 0; (await tab.page.evaluate(() => document.activeElement?.ariaLabel)) !== name; presses++) {
      assert(presses < 30, `Tab never reaches ${name}`);
      await keyboard.press("Tab");
    }
  };
  await tabTo("Script");
  await keyboard.press("ControlOrMeta+a");
  await keyboard.type("6 * 7");
  await keyboard.press("ControlOrMeta+Enter");
  await tab.sees("42");
  await tabTo("Prompt");
  await keyboard.type("_ + 1\n");
  await tab.sees("43");
});

for (const [colorScheme, width] of [
  ["light", 1280],
  ["dark", 1920],
  ["light", 360],
  ["dark", 360],
] as const) {
  const everyView = async (tab: Tab): Promise<void> => {
    await tab.run(
      'let n = slider(1..6, 2)\nshow(trials 99 { d6 }, exact { d6 })\ntree { flips(n) }\ndraw(deck, 3); HT; table(["a"], [[1], [2]])\nlet x = d6\nP(x > 3)\n1 / 0',
    );
    await tab.page.evaluate(axe.source);
    for (const view of await tab.page.locator("header nav a").all()) {
      await view.click();
      if ((await view.textContent()) === "Marking") {
        await tab.press("Try a made-up class");
        await tab.sees(/\d marked/, tab.page.locator("#marking-status"));
      }
      await tab.page
        .locator(`${await view.getAttribute("href")}-view`)
        .locator(".cm-editor, li, .topic, .marks")
        .locator("visible=true")
        .first()
        .waitFor();
      await tab.settles();
      const { violations } = await tab.page.evaluate<axe.AxeResults>("axe.run()");
      const serious = violations.filter(({ impact }) => impact === "serious" || impact === "critical");
      assert.deepEqual(
        serious.map(({ id, nodes }) => `${id}: ${nodes[0]?.html} ${nodes[0]?.failureSummary}`),
        [],
      );
      assert.equal(await tab.page.evaluate(() => document.documentElement.scrollWidth), width);
    }
  };
  visit(`every view fits ${width} px in ${colorScheme}, with no serious fault`, everyView, {
    colorScheme,
    viewport: { width, height: 800 },
  });
}
