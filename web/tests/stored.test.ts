// `stored-0.1.0.json` is a link that the page of that version made, and all that it left in the browser.
// Every later version must open both.

import assert from "node:assert/strict";
import { link } from "./browser.ts";
import stored from "./stored-0.1.0.json";
import { visit } from "./visit.ts";

visit("the links of 0.1.0 open", async (tab) => {
  const seed = tab.page.getByRole("textbox", { name: "Seed" });
  await tab.follows(stored.link);
  await tab.sees("n is 3 1/216");
  assert.match(await tab.code(), /^# Würfel 🎲\n/);
  assert.equal(await seed.inputValue(), "18446744073709551615");
  await tab.follows("#v=1&name=Two+dice&seed=7&script=eJwrKMrMK9EI0DBKMVOwtVUw19QEADalBN0");
  await tab.sees("1/6");
  assert.deepEqual([await tab.names(), await seed.inputValue()], [["Zoë's dice & more", "Two dice"], "7"]);
});

visit("the scripts, exercises and ticks of 0.1.0 open, and are left as they were", async (tab) => {
  await tab.page.evaluate((entries) => void Object.assign(localStorage, entries), stored.localStorage);
  await tab.reloads();
  await tab.sees("333");
  assert.deepEqual(await tab.names(), ["Zoë's dice & more", "Twin", "Twin"]);
  await tab.page.locator("html.dark").waitFor();

  await tab.view("Course");
  const exercises = tab.page.locator(".exercise");
  await tab.sees("1 of 3", tab.page.locator("#lessons [aria-current]"));
  await tab.sees("Solved", exercises.first());
  await tab.sees("P(3d6 == 9)", exercises.first());
  await tab.sees("# half done", exercises.nth(1));
  assert.deepEqual(await tab.page.evaluate(() => ({ ...localStorage })), stored.localStorage);

  // That version let two scripts share a name.
  await tab.follows(link('use "twin.dice"'));
  await tab.sees("it could be");
});
