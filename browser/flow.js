// Runs a flow of the page in Chromium. It fails on a console error, a request to another host or a serious finding of axe.

import assert from "node:assert/strict";
import { after, test } from "node:test";
import axe from "axe-core";
import { App, launchBrowser } from "./app.js";
import { addSample } from "./sample.js";

const browser = await launchBrowser();
after(() => browser.close());

export async function audit(page) {
  await page.evaluate(axe.source);
  const { violations } = await page.evaluate(() => axe.run({ preload: false }));
  const serious = violations.filter(({ impact }) => ["serious", "critical"].includes(impact));
  assert.deepEqual(
    serious.map(({ id, nodes }) => `${id}: ${nodes[0].html}`),
    [],
  );
  assert(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth), "it scrolls sideways");
}

export function flow(name, steps, { fill = addSample, ...options } = {}) {
  test(name, async (context) => {
    const [app, page, faults] = [new App(), await browser.newPage({ locale: "en-GB", ...options }), []];
    context.after(() => page.close().then(() => app.stop()));
    fill(app);
    const link = await app.serve();
    page.setDefaultTimeout(15_000);
    page.on(
      "console",
      (message) => message.type() === "error" && !/net::ERR_/.test(message.text()) && faults.push(message.text()),
    );
    page.on("pageerror", (error) => faults.push(error.message));
    page.on("dialog", (dialog) => faults.push(dialog.message()) && dialog.dismiss());
    page.on("request", (sent) => sent.url().startsWith(link) || faults.push(sent.url()));
    await page.goto(link);
    await page.getByRole("navigation").waitFor();
    await steps({
      app,
      page,
      link,
      go: (name) => page.getByRole("navigation").getByRole("link", { name }).click(),
      press: (name) => page.getByRole("button", { name }).first().click(),
      see: (text) => page.getByText(text).first().waitFor(),
      miss: (text) => page.getByRole("button", { name: text }).first().waitFor({ state: "detached" }),
      said: (text) => page.locator(".notice", { hasText: text }).waitFor(),
      stored: (text) => app.run(["export"]).memories.find(({ content }) => content.includes(text)),
    });
    await audit(page);
    assert.deepEqual(faults, []);
  });
}
