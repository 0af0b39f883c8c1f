import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { test } from "node:test";
import { createOnigScanner, createOnigString, loadWASM } from "vscode-oniguruma";
import { Registry } from "vscode-textmate";

const wasm = readFileSync("node_modules/vscode-oniguruma/release/onig.wasm");
const grammar = new Registry({
  onigLib: loadWASM(wasm).then(() => ({ createOnigScanner, createOnigString })),
  loadGrammar: async () => JSON.parse(readFileSync("../../grammar/dice.tmLanguage.json", "utf8")),
}).loadGrammar("source.dice");

/** The first word of the innermost scope, if `piece` is one whole token of the line. */
async function scope(line: string, piece: string): Promise<string | undefined> {
  const tokens = (await grammar)?.tokenizeLine(line, null).tokens;
  const token = tokens?.find((it) => line.slice(it.startIndex, it.endIndex).trim() === piece);
  return token?.scopes.at(-1)?.split(".")[0];
}

test("every word of the lexer has a colour", async () => {
  const words = [...readFileSync("../../src/syntax/token.rs", "utf8").matchAll(/#\[token\("(\w+)"/g)];
  assert.ok(words.length > 20);
  for (const [, word = ""] of words) assert.match((await scope(word, word)) ?? "", /keyword|constant/, word);
});

test("notation and free names are told apart", async () => {
  for (const roll of ["4d6kh3", "d%", "4dF", "5d10!cs>=8", "2d6ro1", "HHT"]) {
    assert.equal(await scope(`1 + ${roll}`, roll), "support", roll);
  }
  assert.equal(await scope("d6!=3", "d6"), "support");
  assert.equal(await scope("d20_bonus", "d20_bonus"), "source");
  assert.equal(await scope('use "a.dice"', "use"), "keyword");
  assert.equal(await scope("use = 1", "use"), "source");
  assert.equal(await scope('"a # {P { d6 > 1 }:.1%} b" # c', "b"), "string");
  assert.equal(await scope('"a # {P { d6 > 1 }:.1%} b" # c', "# c"), "comment");
});
