// What each view shows, and its plain use.

import assert from "node:assert/strict";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { request } from "node:http";
import { join } from "node:path";
import { test } from "node:test";
import { ROOT } from "./app.js";
import { audit, flow } from "./flow.js";

flow("search, filters, project and role", async ({ page, see, miss }) => {
  await page.getByRole("meter", { name: /\d+ of 800 tokens/ }).waitFor();
  await page.getByRole("searchbox").pressSequentially("ledg");
  await miss("staging database");
  await see("every cent");
  await page.getByRole("searchbox").fill("How is money represented?");
  await page.getByRole("button", { name: "整数分" }).waitFor();
  await page.getByRole("searchbox").clear();

  for (const [label, value, kept, gone] of [
    ["Kind", "fact", "staging database", "every cent"],
    ["Tag", "billing", "every cent", "staging database"],
    ["Status", "archived", "WebP", "every cent"],
  ]) {
    await page.getByRole("combobox", { name: label }).selectOption(value);
    await see(kept);
    await miss(gone);
    await page.getByRole("combobox", { name: label }).selectOption("");
    await see(gone);
  }
  await page.getByLabel("To", { exact: true }).fill(new Date(Date.now() - 100 * 86_400_000).toISOString().slice(0, 10));
  await miss("every cent");
  await see("Lisbon");
  await page.getByRole("combobox", { name: "Role" }).selectOption("reviewer");
  await see("empty cart");
  await page.getByRole("combobox", { name: "Project" }).selectOption("blog");
  await see("Zola");
  await miss("every cent");
});

flow("the brief is what Claude gets", async ({ app, page }) => {
  assert.equal(await page.locator("pre.block").textContent(), app.run(["brief"]).text);
});

flow("add, edit, archive, restore and forget", async ({ page, press, see, miss, stored }) => {
  await press("Add a note");
  await page.getByLabel("Text").fill(" ");
  await press("Save");
  await see("The text is empty");
  await page.getByLabel("Text").fill("Never ship on Fridays. password=hunter22");
  await page.getByLabel("Tags").fill("Ops，release");
  await audit(page);
  await press("Save");
  await page.locator("pre.block", { hasText: "Fridays. password=[REDACTED]" }).waitFor();
  assert.deepEqual([stored("Fridays").kind, stored("Fridays").tags], ["constraint", ["ops", "release"]]);

  await press("Never ship");
  await press(/^Edit$/);
  await page.getByLabel("Text").fill("Never ship on Mondays.");
  await press("Save");
  await press("Never ship on Mondays");
  await press("Archive");
  await miss("Never ship");
  await page.getByRole("combobox", { name: "Status" }).selectOption("archived");
  await press("Never ship");
  await press("Restore");
  await miss("Never ship");
  assert.equal(stored("Mondays").status, "active");

  await page.getByRole("combobox", { name: "Status" }).selectOption("");
  await press("Never ship");
  await press("Forget…");
  await audit(page);
  await press(/^Forget$/);
  await miss("Never ship");
  assert.equal(stored("Never ship"), undefined);
});

flow("a note's history and conversation, rendered", async ({ page, press }) => {
  await press("stored as AVIF");
  await page.getByRole("dialog").getByText("WebP").waitFor();
  await page.keyboard.press("Escape");
  await press("every cent");
  await page.getByRole("link", { name: "Where should refunds be handled?" }).click();
  await page.locator(".answer strong", { hasText: "ledger" }).waitFor();
  assert.match(await page.locator(".answer pre").textContent(), /^ledger\.refund/);
});

flow("health has its plots, and fixes", async ({ page, go, press, miss, stored }) => {
  await go("Health");
  for (const name of [/^Growth/, /^Injected/, /^Hook time/]) await page.getByRole("img", { name }).waitFor();
  await page.locator(".share", { hasText: "Decision" }).getByText("5").waitFor();
  await press("It still holds");
  await miss("Lisbon");
  assert(Date.now() - Date.parse(stored("Lisbon").updated_at) < 60_000);
});

const HOSTILE =
  "<script>alert(1)</script> <img src=x onerror=alert(2)> [run](javascript:alert(3)) ![spy](https://spy.invalid/a.png)";
flow(
  "stored text stays inert",
  async ({ page, go, press, see }) => {
    await press("<script>");
    await page.getByRole("dialog").getByText("spy.invalid").first().waitFor();
    assert.equal(await page.locator("dialog :is(script, img, a:not(.button))").count(), 0);
    await page.keyboard.press("Escape");
    await go("Review");
    await see("<script>");
    assert.equal(await page.locator("main :is(script, img, a)").count(), 0);
  },
  {
    fill: (app) =>
      app.import(
        [HOSTILE, `Look: ${HOSTILE}`].map((content) => ({ content, tags: ["<img src=x>"], status: "proposed" })),
      ),
  },
);

flow(
  "a long list comes in pages",
  async ({ page, press, see }) => {
    await press("Show more");
    await see("Crate 0.");
    assert.equal(new Set(await page.locator("button.content").allTextContents()).size, 70);
  },
  { fill: (app) => app.import(Array.from({ length: 70 }, (_, at) => ({ content: `Crate ${at}.` }))) },
);

flow(
  "each empty page says what to do next",
  async ({ page, go, see }) => {
    for (const [name, advice] of [
      ["Memories", "Add a note, talk"],
      ["Rules", "No rules yet"],
      ["History", "No conversations yet"],
      ["Changes", "No changes yet"],
      ["Review", "will turn up here"],
      ["Timeline", "Send a prompt"],
      ["Why", "Try a prompt"],
      ["Health", "All is well"],
    ]) {
      await go(name);
      await see(advice);
      assert.doesNotMatch(await page.locator("main").textContent(), /`|peak/);
      await audit(page);
    }
  },
  { fill: () => {} },
);

flow(
  "in Chinese, dark and narrow, and back",
  async ({ page, go, press, see }) => {
    for (const [name, text] of [
      ["审核", "互相矛盾"],
      ["规则", "剩余"],
      ["历史", "提交："],
      ["改动记录", "撤销"],
      ["时间线", "对话开始"],
      ["为什么", "试一个问题"],
      ["健康状况", "中位数"],
      ["记忆", "已用"],
    ]) {
      await go(name);
      await see(text);
      await audit(page);
    }
    const ground = () => page.evaluate(() => getComputedStyle(document.documentElement).backgroundColor);
    const dark = await ground();
    await press("添加笔记");
    await press("保存");
    await see("内容是空的");
    await page.keyboard.press("Escape");
    await page.getByRole("searchbox").fill("ledger");
    await press("浅色");
    await press("English");
    await see("Add a note");
    assert.equal(await page.getByRole("searchbox").inputValue(), "ledger");
    assert.notEqual(await ground(), dark);
  },
  { locale: "zh-CN", colorScheme: "dark", viewport: { width: 360, height: 700 } },
);

flow("strangers are refused", async ({ app, link }) => {
  const send = async (url, headers = {}) =>
    (await once(request(url, { headers, agent: false }).end(), "response"))[0].resume();
  for (const [url, headers, status] of [
    [new URL("/", link), {}, 401],
    [new URL("/0/api", link), {}, 401],
    [link, { host: "rebound.invalid" }, 403],
    [link, { origin: "https://page.invalid" }, 403],
  ]) {
    assert.equal((await send(url, headers)).statusCode, status);
  }
  assert.match((await send(link)).headers["content-security-policy"], /^default-src 'none'; script-src 'self';/);
  assert.throws(() => app.run(["ui", "--listen", "0.0.0.0:0"]), /loopback only/);
});

flow(
  "a search finds archived notes by their words, and nothing for nonsense",
  async ({ page, see }) => {
    await page.getByRole("searchbox").fill("zzzzqqq");
    await see("Nothing matches");
    await page.getByRole("searchbox").fill("storing a photo");
    await page.getByRole("combobox", { name: "Status" }).selectOption("archived");
    await see("WebP");
    await page.getByLabel("To", { exact: true }).fill("9999-12-31");
    await see("WebP");
    assert.equal(await page.locator(".problem").count(), 0);
  },
  { timezoneId: "America/Los_Angeles" },
);

const EXACT =
  "Edit __init__.py and src/**/*.ts, 2**10 in C:\\work\\.cache\n4. four\n5.   five\n[runbook]: https://example.com/run";
flow(
  "a note is shown and saved exactly as it is stored",
  async ({ page, press, said, stored }) => {
    assert.equal(await page.locator("button.content").innerText(), EXACT);
    await press("__init__");
    assert.equal(await page.locator("dialog .exact").innerText(), EXACT);
    await press(/^Edit$/);
    assert.equal(await page.getByRole("dialog").getByLabel("Kind").locator("option").count(), 5);
    await page.getByLabel("Tags").fill("a,b, 前端、后端");
    await press("Save");
    await said("Saved");
    assert.deepEqual([stored("four").content, stored("four").tags], [EXACT, ["a,b", "前端", "后端"]]);
  },
  { fill: (app) => app.import([{ content: EXACT, tags: ["a,b"] }]) },
);

flow("a conversation is whole, with what Claude was told at each turn", async ({ app, page, go, press, see, said }) => {
  const { brief, turn } = app.chat("long");
  const told = turn(
    "When is the staging database reset?",
    `On Sundays.\n\n${"It takes a while, as it loads every order again. ".repeat(80)}`,
  );
  for (let at = 0; at < 22; at++) turn(`Rename widget${at} in the cart.`, `Renamed widget${at}.`);
  await go("History");
  await page.getByLabel("Edited this file").fill("orders/refund.ts");
  await page.getByRole("link", { name: "staging database" }).waitFor({ state: "detached" });
  await see("Commit: 4f2a9c1");
  await see("⎇ checkout");
  await page.getByLabel("Edited this file").clear();
  await page.getByRole("searchbox").fill("widget21 staging");
  await page.getByRole("link", { name: "refund button" }).waitFor({ state: "detached" });
  await page.getByRole("link", { name: "staging database" }).click();
  await see("Renamed widget21.");
  assert.equal(await page.locator(".prose.user").count(), 23);
  const lines = (text) =>
    page
      .locator(".turns > li", { hasText: text })
      .first()
      .locator(".told > li")
      .evaluateAll((all) => all.map((line) => (line.querySelector(".content") ?? line).textContent).join("\n"));
  assert.deepEqual([await lines("The conversation began"), await lines("On Sundays")], [brief, told]);
  await audit(page);

  const given = page.locator(".given", { hasText: "Sunday night" });
  await given.getByRole("button", { name: "Wrong" }).click();
  await said("Archived “The staging database");
  await given.getByRole("link", { name: "Why?" }).click();
  await see("It is archived.");
  await press("Restore");
  await said("Restored");
  await page.goBack();
  app.run(["forget", app.run(["export"]).memories.find(({ content }) => content.includes("Sunday night")).id]);
  await see("erased or edited since");
  assert.doesNotMatch(await page.locator("main").textContent(), /Sunday night/);
});

flow("a rule is confirmed, made global, guarded and dropped", async ({ app, page, go, press, see, said }) => {
  await go("Rules");
  const rule = page.locator(".cards > li", { hasText: "run the linter" });
  const answer = (name) => rule.getByRole("button", { name }).click();
  await rule.getByText("It lapses on").waitFor();
  await audit(page);
  await rule.getByRole("link").click();
  await page.locator(".marked", { hasText: "always run the linter" }).waitFor();
  await page.goBack();
  await answer("Confirm");
  await said("Confirmed “From now on");
  await answer("Make global");
  await said("holds in every project");
  assert.match(app.run(["brief", "--project", "blog"]).text, /linter/);
  await press("Undo");
  await said("Undone");
  assert.doesNotMatch(app.run(["brief", "--project", "blog"]).text, /linter/);
  assert.equal(app.run(["export"]).memories.filter(({ content }) => content.startsWith("From now on")).length, 1);
  await answer("Reword");
  await page.getByRole("dialog").getByLabel("Kind").selectOption("constraint");
  await page.getByLabel("Ask before running").fill("git commit --no-verify");
  await press("Save");
  await see("Asks before running git commit --no-verify");
  await answer("Drop");
  await said("Dropped");
  assert.equal(
    app.run(["export"]).memories.find(({ content }) => content.startsWith("From now on")).status,
    "archived",
  );
});

flow("why agrees with the hook, and takes any memory", async ({ app, page, go, press, see }) => {
  await go("Why");
  const [box, prompt] = [page.getByRole("searchbox"), "When is the staging database reset?"];
  await box.fill(prompt);
  await see("Given to Claude");
  await page.locator(".mark", { hasText: "stage" }).first().waitFor();
  assert.equal(await page.locator("pre.block").textContent(), app.chat("why").turn(prompt, "On Sundays."));
  await audit(page);
  await page.getByRole("combobox", { name: "Asked now" }).selectOption("why");
  await box.fill("go on");
  await see(`Searched for: ${prompt}`);
  await see("given earlier in that conversation");
  await page.getByRole("combobox", { name: "Asked now" }).selectOption("");
  await box.fill("May I edit src/legacy?");
  await see("Every conversation starts with it");
  await page.getByLabel("that you expected").fill("Lisbon");
  await page.locator("search").getByRole("button", { name: "Parcels" }).click();
  await see("As a constraint or a preference");
  await press("All candidates");
  await box.fill("Forget about the staging database");
  await see("This asks to forget something");
  await go("Health");
  await page.goBack();
  assert.equal(await box.inputValue(), "Forget about the staging database");
});

flow(
  "finished work and a rare tag can be kept",
  async ({ go, press, see, said, stored }) => {
    await go("Health");
    await press("Keep it");
    await said("Kept “The migration");
    await press("Keep the tag");
    await see("All is well");
    assert.deepEqual([stored("migration").status, stored("migration").tags], ["active", ["wombat"]]);
  },
  { fill: (app) => app.import([{ content: "The migration is done.", kind: "progress", tags: ["wombat"] }]) },
);

// At any hour, one of these is on another day than the server.
for (const timezoneId of ["Pacific/Kiritimati", "Pacific/Pago_Pago"]) {
  flow(
    `today's tokens count in ${timezoneId}`,
    async ({ app, page, go }) => {
      await go("Health");
      const spent = app.run(["log"]).entries.reduce((sum, { tokens }) => sum + tokens, 0);
      await page
        .locator("figcaption", { hasText: "Injected" })
        .getByText(`${spent.toLocaleString("en")} tokens`)
        .waitFor();
      assert.equal(await page.locator("figure", { hasText: "Injected" }).locator("rect").count(), 1);
    },
    { timezoneId },
  );
}

test("the page's copy of Preact is the locked one", () => {
  const read = (path) =>
    readFileSync(join(ROOT, path), "utf8")
      .replace(/\/\/# sourceMappingURL.*/, "")
      .trim();
  assert.equal(read("crates/server/page/vendor/preact.js"), read("browser/node_modules/preact/dist/preact.mjs"));
});
