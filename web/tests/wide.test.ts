// A `usize` has 32 bits in WebAssembly. Puts 2^32 + 2 in the place of each number of each example in the reference:
// the module must then refuse, or say what the command says. It must never take the number for 2.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import type { News, Requests } from "../src/protocol.ts";
import { Interpreter, initSync } from "../target/bindings/dice_web.js";
import { DICE } from "./browser.ts";

const MORE = [
  'print(len(1..5), "ab" * 3, [1] * 3, (1..9)[3], [1, 2, 3][1..2], choose(1..9), 2 ^ 3, HT * 2)',
  "print(4d6kh3, 4d6dl1, 4d6min3, 4d6ro1, 4d6cs>3, P(4d6kl3 == 3), E(3d6dh1), P(d6 == 2))",
  "print(P(binomial(3, 1/2) == 1), P(geometric(1/2) == 1), P(poisson(3) == 1), P(len(flips(3)) == 2))",
  "print(P(choose([1, 7]) + choose([0, 9]) + 2d([0, 5]) == 1), P(sum(rolls(3, choose([0, 5]))) == 2))",
  'print("{1/3:.3} {5:4}", parse("1e3"), parse("1e-3"))',
];

let output = "";
function send(text: string): void {
  const news: News = JSON.parse(text);
  if (news.kind === "output") output += news.pieces.map((piece) => piece.text).join("");
}
Object.assign(globalThis, { page: { send, file: (): never => assert.fail("there is no file") } });
initSync({ module: readFileSync("target/bindings/dice_web_bg.wasm") });
const interpreter = new Interpreter();

function ask<Name extends keyof Requests>(name: Name, fields: Requests[Name][0]): Requests[Name][1] {
  return JSON.parse(interpreter.answer(JSON.stringify({ ask: name, ...fields })));
}

const examples = ask("reference", {}).flatMap(({ topics }) => topics.map(({ example }) => example));
for (const example of [...examples, ...MORE].filter((example) => /\d/.test(example))) {
  test(example, () => {
    for (const { 0: digits, index } of example.matchAll(/\d+/g)) {
      const code = `${example.slice(0, index)}4294967298${example.slice(index + digits.length)}`;
      ask("start", { seed: "1", width: 600, args: [] });
      output = "";
      const limits = { budget: 0.05, seconds: 0.2, memoryBytes: 2 ** 31, stackBytes: 200_000 };
      if (ask("run", { ...limits, code, answers: [], isAtPrompt: false }).errors.length > 0) continue;
      // A `check` prints the refusal, and goes on.
      if (/too many to store/.test(output)) continue;
      const native = spawnSync(DICE, ["eval", "--seed", "1", code], { encoding: "utf8", env: {}, timeout: 120_000 });
      assert.equal(output, native.stdout, code);
    }
  });
}
