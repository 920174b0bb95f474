// Each flow of the page in Chromium. Every one fails on a console error, a request to another host or a serious finding
// of axe.

import assert from "node:assert/strict";
import { once } from "node:events";
import { request } from "node:http";
import { after, test } from "node:test";
import axe from "axe-core";
import { App, launchBrowser } from "./app.js";
import { addSample } from "./sample.js";

const browser = await launchBrowser();
after(() => browser.close());

async function audit(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => axe.run({ preload: false }));
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    [],
  );
  assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it scrolls sideways");
}

function flow(name, steps, { fill = addSample, ...options } = {}) {
  test(name, async (context) => {
    const [app, page, faults] = [new App(), await browser.newPage({ locale: "en-GB", ...options }), []];
    context.after(() => page.close().then(() => app.stop()));
    fill(app);
    const link = await app.serve();
    page.setDefaultTimeout(15_000);
    page.on("console", (message) => message.type() === "error" && faults.push(message.text()));
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.on("request", (sent) => sent.url().startsWith(link) || faults.push(sent.url()));
    await page.goto(link);
    await steps({
      app,
      page,
      link,
      go: (name) => page.getByRole("link", { name }).click(),
      press: (name) => page.getByRole("button", { name }).first().click(),
      see: (text) => page.getByText(text).first().waitFor(),
      miss: (text) => page.getByRole("button", { name: text }).first().waitFor({ state: "detached" }),
      stored: (text) => app.run(["export"]).memories.find(({ content }) => content.includes(text)),
    });
    await audit(page);
    assert.deepEqual(faults, []);
  });
}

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
  await see("the text is empty");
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
  await page.locator("dialog strong", { hasText: "ledger" }).waitFor();
  assert.match(await page.locator("dialog pre").textContent(), /^ledger\.refund/);
});

flow("review from the keyboard, one by one and in bulk", async ({ app, page, go, see, stored }) => {
  app.import(
    ["Orders are numbered by year.", "Invoices are sent as PDF."].map((content) => ({ content, status: "proposed" })),
  );
  await go("Review");
  const settle = async (keys, left) => {
    await page.locator(".findings > li:focus").waitFor();
    for (const key of keys) await page.keyboard.press(key);
    await page.waitForFunction((left) => document.querySelectorAll(".findings > li").length === left, left);
  };
  await see("may contradict");
  const [older, newer] = await Promise.all(
    [0, 1].map((at) => page.locator("li", { hasText: "may contradict" }).locator(".sides > div").nth(at).boundingBox()),
  );
  assert(older.y === newer.y && older.x < newer.x);
  await audit(page);
  await settle("xjxa", 4);
  await settle("kr", 3);
  await settle("jn", 2);
  assert.deepEqual(
    ["by year", "as PDF", "in English", "snake_case", "camelCase"].map((text) => stored(text).status),
    ["active", "active", "archived", "archived", "active"],
  );
  await settle("g", 1);
  assert.deepEqual(stored("src/legacy").guard_paths.length, 1);
  await page.keyboard.press("e");
  await page.getByLabel("Text").fill("缓存用 Redis。");
  await page.getByRole("button", { name: "Save" }).click();
  await see("Nothing waits for you");
  assert.equal(stored("缓存用 Redis。").status, "active");
});

flow("the timeline is live, and one click marks a memory", async ({ app, page, go, press, see, stored }) => {
  await go("Timeline");
  await see("Nothing injected");
  const question = "When is the staging database reset?";
  assert.match(app.prompt(question), /Sunday night\. \(\w+\)/);
  await page
    .locator(".timeline > li:first-child", { hasText: question })
    .getByText(/\d+ tokens/)
    .waitFor();
  const given = page.locator(".given > li", { hasText: "Sunday night" }).first();
  await given.getByRole("button", { name: "Outdated" }).click();
  await see("Marked outdated");
  assert.match(app.prompt(question), /Sunday night\. \(may be outdated\)/);
  await given.getByRole("button", { name: "Wrong" }).click();
  await see("will not be told this again");
  assert.doesNotMatch(app.prompt(question), /Sunday/);
  await press("Undo");
  await see("Undone");
  assert.equal(stored("Sunday").status, "active");
});

flow("why shows scores, verdicts and the block", async ({ app, page, go, see }) => {
  await go("Why");
  const prompt = "Which service do refunds go through?";
  await page.getByRole("searchbox").fill(prompt);
  await see("Given to Claude");
  await see("Stopped by the gate");
  assert.equal(await page.locator("pre.block").textContent(), app.run(["recall", prompt]).text);
  const bars = page.getByRole("img", { name: /Meaning .*Words/ }).first();
  assert((await bars.locator(".words").boundingBox()).width > 10);
});

flow("health has its plots, and fixes", async ({ page, go, press, miss, stored }) => {
  await go("Health");
  for (const name of [/^Growth/, /^Injected/, /^Hook time/]) await page.getByRole("img", { name }).waitFor();
  await page.locator(".share", { hasText: "Decision" }).getByText("6").waitFor();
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
    assert.equal(await page.locator("dialog :is(script, img, a)").count(), 0);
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
      ["Review", "will turn up here"],
      ["Timeline", "Send a prompt"],
      ["Why", "Try a prompt"],
      ["Health", "All is well"],
    ]) {
      await go(name);
      await see(advice);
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
      ["时间线", "未注入"],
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
    await press("浅色");
    await press("English");
    await see("Add a note");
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
