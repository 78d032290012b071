// The TextMate grammar, run by the engine that VS Code uses.
import assert from "node:assert/strict";
import { readFileSync, readdirSync } from "node:fs";
import { test } from "node:test";

import oniguruma from "vscode-oniguruma";
import textmate from "vscode-textmate";

const here = (path) => new URL(path, import.meta.url);

await oniguruma.loadWASM(readFileSync(here("../node_modules/vscode-oniguruma/release/onig.wasm")));
const grammar = await new textmate.Registry({
  onigLib: Promise.resolve(oniguruma),
  loadGrammar: async () => JSON.parse(readFileSync(here("../../../grammar/gavel.tmLanguage.json"))),
}).loadGrammar("source.gavel");

/** Each token's text and innermost scope. */
function tokens(text) {
  let state = textmate.INITIAL;
  return text.split("\n").flatMap((line) => {
    const result = grammar.tokenizeLine(line, state);
    state = result.ruleStack;
    return result.tokens.map(({ startIndex, endIndex, scopes }) => [
      line.slice(startIndex, endIndex).trim(),
      scopes.at(-1).replace(/\.gavel$/, ""),
    ]);
  });
}

const action = "entity.name.function";
const attribute = "variable.other.property";
const name = "variable.other.constant";
const word = "string.unquoted";
const cases = [
  ["\uFEFFDENY git.*, é.x # why", { DENY: "keyword.control", "git.*": action, "é.x": action }],
  ["allow to, limit\n  WHERE user = ask", { to: action, limit: action, ask: word }],
  ["ask a where user = to via ops", { to: word, via: "keyword.other", ops: word }],
  ["deny a where args.in>=1_0.5 or\n user in $team", { "args.in": attribute, "$team": "variable.other.constant" }],
  ["deny a where user = # who\n  ana and has cwd", { ana: word, cwd: attribute }],
  ["let x = [\n deny,\n v1.2, # c\n]\nask b", { deny: word, "v1.2": word, b: action }],
  ["let x = [a,\nask b", { ask: "keyword.control", b: action }],
  ['deny a because "x # y\\n" # z', { "\\n": "constant.character.escape", "# z": "comment.line.number-sign" }],
  ["deny a where user matches '\\' or has cwd", { "'\\'": "string.quoted.single", cwd: attribute }],
  ["limit a to 5 of args.n per day by user else ask", { 5: "constant.numeric", user: attribute, ask: "keyword.control" }],
  ['expect ask a with args.o = {"k":true}, user = b', { true: "constant.language", user: attribute }],
  ["ask $tools where count $to > 2 if allowed via b", { "$tools": name, count: "keyword.operator.word", "$to": name, allowed: "keyword.other", b: word }],
  ["deny if where any args.* like $\"{user}/*\" ignoring case if unsure ask", { "args.*": attribute, "{user}": attribute, case: "keyword.operator.word", ask: "keyword.control" }],
  ["let ours = (args.o = count and $more)", { "args.o": attribute, count: word, "$more": name }],
  ["expect ask a with $ana, user = b via c, d", { "$ana": name, user: attribute, via: "keyword.other", d: word }],
  ["default ask for deny", { ask: "keyword.control", deny: action }],
];

for (const [text, scopes] of cases) {
  test(`scopes in ${JSON.stringify(text)}`, () => {
    const found = new Map(tokens(text));
    for (const [token, scope] of Object.entries(scopes)) {
      assert.equal(found.get(token), scope, token);
    }
  });
}

test("every word of the example policies has a scope, and none is illegal", () => {
  const files = readdirSync(here("../../../docs/examples")).filter((file) => file.endsWith(".policy"));
  assert.notEqual(files.length, 0);
  for (const file of files) {
    const all = tokens(readFileSync(here(`../../../docs/examples/${file}`), "utf8"));
    const plain = all.filter(([text, scope]) => /\w/.test(text) && /^(source|invalid)/.test(scope));
    assert.deepEqual(plain, [], file);
  }
});
