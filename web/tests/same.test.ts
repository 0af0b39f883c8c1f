// The page and the command give the same output for the same seed, on every script in `tests/scripts/`.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { basename } from "node:path";
import { test } from "node:test";
import { ADDRESS, DICE, launch, link, Tab } from "./browser.ts";

function scriptsUnder(folder: string): string[] {
  const names = readdirSync(`../${folder}`, { recursive: true, encoding: "utf8" });
  return names
    .filter((name) => name.endsWith(".dice"))
    .map((name) => `${folder}/${name}`)
    .sort();
}

test("the page agrees with the command", async (context) => {
  const browser = await launch();
  context.after(() => browser.close());
  const tab = await Tab.open(browser);
  await tab.ends();
  const paths = [...scriptsUnder("tests/scripts"), "examples/goblin.dice", "examples/large_numbers.dice"];
  const refused: string[] = [];
  for (const path of paths.filter((path) => path.includes(process.env.ONLY ?? ""))) {
    await context.test(path, async (script) => {
      const code = readFileSync(`../${path}`, "utf8");
      const answers = Array.from(code.matchAll(/^#< (.*)/gm), ([, line]) => line ?? "");
      const input = answers.map((line) => `${line}\n`).join("");
      const native = spawnSync(DICE, ["run", "--seed", "1", path], { cwd: "..", input, encoding: "utf8", env: {} });

      await tab.page.evaluate(() => localStorage.clear());
      for (const chip of (await tab.page.locator("#data button").all()).reverse()) await tab.runs(() => chip.click());
      for (const [, file = ""] of code.matchAll(/"((?:tests|examples)\/[^"]+\.\w+)"/g)) {
        if (!existsSync(`../${file}`)) continue;
        await tab.runs(() => tab.page.goto(ADDRESS + link(`# ${file}`)));
        await tab.runs(() => tab.drops({ [basename(file)]: readFileSync(`../${file}`) }));
      }
      await tab.runs(() => tab.page.goto(ADDRESS + link(code)));
      const [question, harder] = [
        tab.output.locator(".question input"),
        tab.output.getByRole("button", { name: "Try harder" }),
      ];
      if (native.status === 0 && (await harder.count())) await tab.runs(() => harder.click());
      for (const answer of answers) {
        if (!(await question.count())) break;
        await question.fill(answer);
        await tab.runs(() => tab.page.keyboard.press("Enter"));
      }
      if (await question.count()) return assert.match(native.stderr, /nothing more to read/);

      const errors = await tab.output.locator(".notice:not(.warning)").allTextContents();
      // The page has tighter limits, which it must own up to.
      if (
        /too deep for a browser/.test(errors.join()) ||
        (/too many to store/.test(errors.join()) && native.status === 0)
      ) {
        assert(!path.includes("/endless/"), "an exact answer needs no deep stack");
        refused.push(path);
        return script.skip("past a browser's limits");
      }
      assert.equal(errors.length > 0, /^Error/m.test(native.stderr), errors.join());
      const isPlain = (await tab.output.locator("figure, pre code").count()) === 0;
      const lines = await tab.output.locator(".results > pre").allTextContents();
      const shown = isPlain ? lines.join("") : await tab.downloads("Save the output as text");
      assert.equal(isPlain ? shown : shown.replace(/^Error: .*\n/gm, ""), native.stdout);
      // Only the limits differ, and a limit's message may say how far it got.
      const messages = await tab.output.locator(".notice .message").allTextContents();
      const said = native.stderr.replaceAll("`", "");
      if (!/--budget|too deep/.test(said))
        for (const message of messages) assert(said.includes(message), `${message}\n${said}`);
    });
  }
  assert(refused.length <= paths.length / 20, `the page refuses ${refused}`);
  await tab.close();
});
