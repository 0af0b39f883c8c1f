// Times the page against a release build of the command, and takes the README's picture.

import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { ADDRESS, launch, link, Tab } from "./browser.ts";

const DICE = process.env.DICE ?? "../target/release/dice";
const RUNS = 5;

async function timings(time: () => Promise<number>): Promise<number[]> {
  const taken: number[] = [];
  while (taken.length < RUNS) taken.push(await time());
  return taken.sort((first, second) => first - second);
}

const browser = await launch();

const openings = await timings(async () => {
  const tab = await Tab.open(browser, "", { viewport: { width: 1200, height: 660 } });
  const drawn = await tab.page.waitForFunction(() => document.querySelector("#output svg") && performance.now());
  const milliseconds = (await drawn.jsonValue()) ?? Number.NaN;
  await tab.page.screenshot({ path: "dist/picture.png" });
  await tab.close();
  return milliseconds;
});
console.log(`first chart: ${openings.map(Math.round).join(", ")} ms`);

const tab = await Tab.open(browser);
await tab.ends();
let product = 1;
const names = readdirSync("../benches/simulate").filter((name) => name.endsWith(".dice"));
for (const name of names) {
  const code = readFileSync(`../benches/simulate/${name}`, "utf8").replace("parse(args[1])", "5_000_000");
  const [native = 0] = await timings(async () => {
    const start = performance.now();
    execFileSync(DICE, ["run", "--seed", "1", "--threads", "1", "-"], { input: code });
    return performance.now() - start;
  });
  await tab.runs(() => tab.page.goto(ADDRESS + link(code)));
  const [page = 0] = await timings(() =>
    tab.page.evaluate(() => {
      const [status, start] = [document.querySelector<HTMLElement>("#controls .status"), performance.now()];
      document.querySelector<HTMLElement>("#controls .primary")?.click();
      return new Promise<number>((resolve) => {
        const observer = new MutationObserver(
          () => status?.dataset.state === "done" && resolve(performance.now() - start),
        );
        observer.observe(status ?? document, { attributes: true });
      });
    }),
  );
  product *= page / native;
  console.log(`${name}: ${page.toFixed(0)} ms against ${native.toFixed(0)} ms, ${(page / native).toFixed(2)} times`);
}
console.log(`geometric mean: ${(product ** (1 / names.length)).toFixed(2)} times`);
await browser.close();
