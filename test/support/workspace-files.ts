/** Any workspace, as the body of an apply. Its one variable is SECRET. */
import fc from "fast-check";

const { array, constant, constantFrom, oneof, uniqueArray } = fc;

/** Much of it is what YAML would read as something else. */
export const trickyText = oneof(
  constantFrom(
    "null",
    "true",
    "4.10",
    "007",
    "<<",
    "*a",
    "&a",
    "!tag",
    "- x",
    "a: b",
    "a #b",
    "~",
    "---",
    "2026-01-01",
  ),
  fc.string({
    unit: constantFrom(
      "a",
      "é",
      "😀",
      " ",
      "\t",
      "\n",
      "\r",
      "#",
      ":",
      "-",
      "'",
      '"',
      "\\",
      "|",
      "\u0000",
      "\u0085",
      "\u2028",
      "\ufeff",
      "\ud800",
    ),
  }),
);
const filled = trickyText.filter((text) => /\S/.test(text));
const label = trickyText.map((text) => text.replace(/[\p{Cc}\p{Cs}]/gu, "").trim() || "x");
const json = fc.letrec((self) => ({
  value: oneof(
    { maxDepth: 2 },
    constant(null),
    fc.boolean(),
    fc.integer(),
    constantFrom(0.1, 1e21, 2 ** 60),
    trickyText,
    array(self("value"), { maxLength: 2 }),
    self("object"),
  ),
  object: fc.dictionary(trickyText, self("value"), { maxKeys: 2 }),
}));

const some = (required, optional = {}) =>
  fc.record({ ...required, ...optional }, { requiredKeys: Object.keys(required) });
const few = (item) => array(item, { maxLength: 2 });
const secret = constant({ env: "SECRET" });
const url = constantFrom("http://127.0.0.1:1/a", "http://127.0.0.1:2/b?c=d");

const handles = {
  providers: ["local", "a-b", "a_b"],
  mcpServers: ["tools", "1"],
  agents: ["true", "10", "9", "constructor"],
};
const [provider, server, agent] = Object.values(handles).map((each) => constantFrom(...each));
const delegates = uniqueArray(agent, { maxLength: 2 });
const oauth = { type: constant("oauth"), clientId: constant("id"), clientSecret: secret };

const runtime = oneof(
  some(
    { kind: constant("model"), provider, model: label },
    {
      instructions: trickyText,
      temperature: constantFrom(0, 0.7),
      askCaller: fc.boolean(),
      tools: few(some({ server, name: label }, { needsApproval: fc.boolean() })),
      delegates,
      outputSchema: constant({ type: "object", properties: { a: { const: null } } }),
    },
  ),
  some(
    { kind: constant("remote"), url },
    {
      endpoint: url,
      streaming: fc.boolean(),
      auth: oneof(
        some({ type: constant("bearer"), token: secret }),
        some({ type: constant("header"), name: constant("X-Key"), token: secret }),
        some({ ...oauth, tokenUrl: url }, { scope: constant("read") }),
      ),
    },
  ),
  some({ kind: constant("module"), name: constant("echo") }),
  some({ kind: constant("connected") }, { options: json.object, delegates, maxWaitSeconds: fc.nat(700) }),
);

const trigger = oneof(
  some(
    { kind: constant("schedule"), name: label, cron: constant("0 9 1 1 *"), message: filled },
    { enabled: fc.boolean(), timeZone: constant("Asia/Tokyo") },
  ),
  some({ kind: constant("webhook"), name: constant("Same") }, { resultUrl: url }),
  some({
    kind: constant("webhook"),
    name: label,
    signature: constantFrom("github", "standard-webhooks"),
    secret,
  }),
);

const said = some(
  { message: trickyText },
  { data: json.value, files: constant([{ name: "a.txt", base64: "AAEC" }]) },
);
const expectation = some(
  {},
  { contains: oneof(filled, array(filled, { minLength: 1, maxLength: 2 })), maxCostMicroUsd: fc.nat() },
);
const testCase = fc
  .tuple(
    some({ name: label }, { expect: expectation }),
    oneof(said, some({ conversation: array(oneof(trickyText, said), { minLength: 1, maxLength: 2 }) })),
  )
  .map(([about, messages]) => ({ ...about, ...messages }));

const entries = {
  providers: some(
    { kind: constantFrom("openai", "anthropic"), baseUrl: url },
    {
      name: label,
      apiKey: secret,
      modelPrices: constant([{ model: "m", perMillionInputTokens: 0, perMillionOutputTokens: 2 }]),
    },
  ),
  mcpServers: some(
    { url },
    {
      name: label,
      headers: some({}, { "X-B": secret, Authorization: secret }),
      auth: some(oauth, { tokenUrl: url }),
    },
  ),
  agents: some(
    { name: label, runtime },
    {
      description: trickyText,
      skills: uniqueArray(some({ id: label, name: label }, { examples: few(trickyText) }), {
        maxLength: 2,
        selector: ({ id }) => id,
      }),
      priceMicroUsd: some({}, { perTask: fc.nat() }),
      models: array(some({ provider, model: label }), { maxLength: 1 }),
      onCrash: constantFrom("fail", "resume"),
      maxConcurrentTurns: constantFrom(null, 3),
      protocol: some({}, { olderVersions: fc.boolean(), replyWith: constantFrom("task", "message") }),
      triggers: few(trigger),
      cases: uniqueArray(testCase, { maxLength: 2, selector: ({ name }) => name }),
    },
  ),
};

export const workspaceFiles = fc.record(
  Object.fromEntries(
    Object.entries(handles).map(([section, names]) => [
      section,
      fc.record(Object.fromEntries(names.map((name) => [name, entries[section]]))),
    ]),
  ),
);
