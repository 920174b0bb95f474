// A made-up shop's memories, for the tests and the screenshot.

/** @param {number} days */
const ago = (days) => new Date(Date.now() - days * 86_400_000).toISOString();

/** @type {[kind: string, days: number, content: string, more?: object][]} */
const MEMORIES = [
  ["constraint", 1, "Nothing under src/legacy/ is edited until the migration is over.", { tags: ["architecture"] }],
  ["constraint", 40, "金额一律用整数分存储，不要用浮点数。", { tags: ["billing"] }],
  ["preference", 33, "I prefer early returns, and names spelt out in full."],
  ["progress", 0.2, "Checkout is half done: the cart works, and payment is next."],
  [
    "decision",
    2,
    "Refunds go through the ledger service, so that every cent has one record.",
    { tags: ["billing"], conversation: "refunds" },
  ],
  [
    "exchange",
    2.01,
    "User: Where should refunds be handled?\nClaude: In the **ledger** service:\n\n```rust\nledger.refund(order.id, amount)?;\n```",
    { conversation: "refunds" },
  ],
  ["decision", 3, "商品搜索改用 Meilisearch，因为它对中文分词更好。", { tags: ["architecture"] }],
  ["fact", 5, "The staging database is reset every Sunday night."],
  ["fact", 200, "Parcels are shipped from the Lisbon warehouse."],
  ["decision", 12, "Product photos are stored as AVIF.", { id: "avif" }],
  ["decision", 50, "Product photos are stored as WebP.", { status: "archived", replaced_by: "avif" }],
  ["decision", 30, "API fields use snake_case.", { disputed_by: ["camel"] }],
  ["decision", 6, "API fields use camelCase from now on.", { id: "camel" }],
  ["preference", 7, "Commit messages are written in English.", { status: "proposed" }],
  ["fact", 8, "缓存可能会换成 Redis。", { status: "proposed", confidence: "low" }],
  ["fact", 9, "Reviews should check the empty cart first.", { role: "reviewer" }],
  ["fact", 4, "The blog is built with Zola.", { project: "blog" }],
];

/** @param {import("./app.js").App} app */
export function addSample(app) {
  app.import(MEMORIES.map(([kind, days, content, more]) => ({ kind, content, created_at: ago(days), ...more })));
  app
    .chat("search")
    .turn("商品搜索当时为什么换了方案？", "因为 Meilisearch 对中文分词更好，搜索“台灯”时也能找到“护眼台灯”。");
  const { turn } = app.chat("checkout");
  turn(
    "Which service do refunds go through? Add a refund button to the order page.",
    "Refunds go through the **ledger** service. I added the button, which calls `ledger.refund`, and a test for partial refunds.",
    [
      ["Edit", { file_path: `${app.home}/src/orders/refund.ts`, old_string: "a", new_string: "b" }, "Done"],
      ["Bash", { command: 'git commit -m "Add a refund button"' }, "[checkout 4f2a9c1] Add a refund button"],
    ],
  );
  turn("From now on, always run the linter before you commit.", "Understood. I ran it, and it reports nothing.");
}
