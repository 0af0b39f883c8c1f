// No order of steps damages or loses the user's work.

import assert from "node:assert/strict";
import { link, write } from "./browser.ts";
import { visit } from "./visit.ts";

visit("a slider and an undo change only their own script", async (tab) => {
  const own = (hp: number): string => `let hp = slider(1..10, ${hp})\nlet damage_bonus = 25\nprint("hp", hp)`;
  await tab.run(own(5));
  await tab.follows(link("# a longer first line than that\nlet n = slider(1..20, 12)"));
  await tab.page.getByRole("slider", { name: "n" }).waitFor();
  await tab.choose("Welcome");
  await tab.page.getByRole("slider", { name: "hp" }).press("ArrowRight");
  await tab.sees("hp 6");
  assert.equal(await tab.code(), own(6));
  await tab.choose("From a link");
  assert.match(await tab.code(), /slider\(1\.\.20, 12\)$/);
  await tab.choose("Welcome");
  await tab.editor.press("ControlOrMeta+z");
  assert.equal(await tab.code(), own(5));
});

visit("each question takes the keyboard", async (tab) => {
  const code = 'print(input("Name?") + input("Again?"))';
  await write(tab.editor, code);
  await tab.runs(() => tab.editor.press("ControlOrMeta+Enter"));
  await tab.runs(() => tab.page.keyboard.type("Ada\n"));
  await tab.runs(() => tab.page.keyboard.type("Bo\n"));
  await tab.sees("AdaBo");
  assert.equal(await tab.code(), code);
});

visit("scripts with one text stay apart, and each deletion can be undone", async (tab) => {
  for (const name of ["a", "b", "A"]) {
    await tab.command("New script");
    await tab.rename(name);
  }
  assert.deepEqual(await tab.names(), ["a", "b", "A 2"]);
  await tab.command("Rename…");
  await tab.choose("a");
  assert.equal(await tab.banner.textContent(), "");
  await tab.command("Delete");
  await tab.command("Delete");
  assert.deepEqual(await tab.names(), ["b"]);
  await tab.press("Undo");
  await tab.press("Undo");
  await tab.reloads();
  assert.deepEqual(await tab.names(), ["a", "b", "A 2"]);
});

visit("an idle tab follows, and writes nothing back", async (tab) => {
  await tab.run("# one");
  const idle = await tab.beside();
  await idle.page.evaluate(() => {
    Storage.prototype.setItem = (): never => {
      throw new Error("an idle tab has written");
    };
  });
  await tab.rename("Mine");
  await tab.editor.press("End");
  await tab.editor.pressSequentially(" two three four");
  await idle.sees("# one two three four", idle.editor);
  assert.equal(await idle.banner.textContent(), "");

  const busy = await tab.beside();
  await tab.rename("Ours");
  await busy.page.getByRole("option", { name: "Ours" }).waitFor({ state: "attached" });
  await write(busy.editor, "# five");
  await tab.sees("# five", tab.editor);
  assert.deepEqual(await tab.names(), ["Ours"]);
});

visit("one's own link opens a copy, whose seed is its own", async (tab) => {
  const [seed, keep] = [tab.page.getByRole("textbox", { name: "Seed" }), tab.page.getByLabel("keep")];
  await tab.run("print(d1000000)");
  const rolled = await tab.output.textContent();
  await tab.press("Copy link");
  const address = await tab.page.getByRole("textbox", { name: "Link" }).inputValue();
  await tab.runs(() => tab.page.goto(`${address}).`));
  assert.deepEqual([await tab.names(), await tab.banner.textContent()], [["Welcome", "Welcome 2"], ""]);
  await tab.reloads();
  assert.deepEqual([await tab.output.textContent(), await keep.isChecked()], [rolled, true]);
  await seed.fill("77");
  await tab.choose("Welcome");
  assert.equal(await keep.isChecked(), false);
  await tab.choose("Welcome 2");
  assert.equal(await seed.inputValue(), "77");
});

visit("data is found however its name is spelt, and outlasts a reload until it is removed", async (tab) => {
  await tab.runs(() => tab.drops({ "DATA.CSV": "old", "cafe\u0301.txt": "tea", "a/x.txt": "1", "b/x.txt": "2" }));
  await tab.runs(() => tab.drops({ "Data.csv": "new" }));
  await tab.run('print(read_lines("data.csv"), read_lines("C:/Café.txt"), read_lines("b/x.txt"))\nread_lines("x.txt")');
  await tab.reloads();
  await tab.sees('["new"] ["tea"] ["2"]');
  await tab.sees('it could be "a/x.txt" or "b/x.txt"');
  await tab.runs(() => tab.press("Remove Data.csv"));
  await tab.reloads();
  await tab.sees("no such file");
});

visit("a dropped file reaches an example only when it is ticked", async (tab) => {
  await tab.view("Examples");
  await tab.runs(() => tab.page.getByRole("button", { name: /high_score/ }).click());
  const before = await tab.output.textContent();
  await tab.runs(() => tab.drops({ "scores.csv": "Zed,1\nYan,2\n" }));
  assert.equal(await tab.output.textContent(), before);
  await tab.runs(() => tab.page.getByLabel("Give scores.csv as args").click());
  await tab.sees("Yan");
  await tab.follows(link("args"));
  await tab.sees('["scores.csv"]');
});

visit("a script uses another as it now is", async (tab) => {
  await tab.run("fn top() { 6 }\nfn broken() { 1 / 0 }");
  await tab.rename("Helpers");
  await tab.follows(link('use "helpers.dice"\nlet n = slider(1..top(), 2)\nprint("top", top())\nbroken()'));
  await tab.sees("top 6");
  await tab.sees("Line 2 of helpers.dice");
  await tab.page.getByRole("slider", { name: "n" }).waitFor();
  await tab.choose("Helpers");
  await tab.run("fn top() { 8 }\nfn broken() { 1 }");
  await tab.choose("From a link");
  await tab.sees("top 8");
  await tab.page.locator("#sliders input[max='7']").waitFor();
});

visit("the editor and the prompt indent a block", async (tab) => {
  await write(tab.editor, "");
  await tab.editor.pressSequentially("fn f(x) {\nif x > 1 {\nx");
  assert.equal(await tab.code(), "fn f(x) {\n  if x > 1 {\n    x\n  }\n}");
  const prompt = tab.page.getByRole("textbox", { name: "Prompt" });
  await tab.runs(() => prompt.pressSequentially("fn g(x) {\nx + 1\n}\n"));
  assert.equal(await tab.output.locator(".entry").textContent(), "fn g(x) {\n  x + 1\n}");
  await tab.enter("g(41)");
  await tab.sees("42");
});
