// The page while the store changes under it, the user is hasty, or the server is gone.

import assert from "node:assert/strict";
import { once } from "node:events";
import { audit, flow } from "./flow.js";

const proposals = (count) => ({
  fill: (app) =>
    app.import(
      Array.from({ length: count }, (_, at) => ({ id: `p${at}`, content: `Crate ${at} is red.`, status: "proposed" })),
    ),
});
const active = (app) =>
  app
    .run(["export"])
    .memories.filter(({ status }) => status === "active")
    .map(({ id }) => id);
const cards = (page, count) =>
  page.waitForFunction((count) => document.querySelectorAll(".findings > li").length === count, count);
const ready = (page) => page.locator("[aria-disabled=true]").first().waitFor({ state: "detached" });

flow(
  "saving only the tags keeps a text that was changed elsewhere",
  async ({ app, page, press, see, said, stored }) => {
    const { id } = stored("Sunday");
    await press("staging database");
    await press(/^Edit$/);
    await page.getByLabel("Tags").fill("ops");
    app.run(["edit", id, "The staging database is reset on Mondays."]);
    await page.waitForFunction(() => document.querySelector("textarea").value.includes("Mondays"));
    await press("Save");
    await said("Saved “The staging database is reset on Mondays.”");
    assert.deepEqual(stored("Mondays").tags, ["ops"]);

    await press("staging database");
    await press(/^Edit$/);
    await page.getByLabel("Text").fill("It is reset on Tuesdays.");
    app.run(["edit", id, "It is reset on Fridays."]);
    await see("changed elsewhere");
    await audit(page);
    await page.getByLabel("Tags").press("Enter");
    await press("Keep mine");
    assert(stored("Fridays"));
    await press("Save");
    await said("Tuesdays");
    await press("Undo");
    await said("Undone");
    assert.equal(stored("Fridays").id, id);
  },
);

flow(
  "an answer to a card that has changed does nothing",
  async ({ app, page, go, press, see, said }) => {
    await go("Review");
    await see("Crate 0");
    await page.route("**/revision", (route) => route.fulfill({ json: { answer: "frozen" } }));
    await page.waitForTimeout(2500);
    app.run(["edit", "p0", "Crate 0 is blue."]);
    await press("Accept");
    await said("has changed since you saw it");
    await see("Crate 0 is blue");
    await press("Edit and accept");
    await page.getByLabel("Text").fill("");
    await press("Save and accept");
    await said("The text is empty");
    assert.deepEqual(active(app), []);
    await page.getByLabel("Text").fill("Crate 0 is green.");
    await press("Save and accept");
    await said("Saved and accepted");
    await press("Undo");
    await said("Undone");
    await see("Crate 0 is blue");
  },
  proposals(1),
);

flow(
  "a double click or key settles one card, and a key never a ticked one",
  async ({ app, page, go, said }) => {
    await go("Review");
    const accept = page.getByRole("button", { name: "Accept", exact: true }).first();
    await accept.dblclick({ delay: 90 });
    await cards(page, 39);
    await ready(page);
    await page.locator(".findings input").last().check();
    await page.locator(".findings > li").first().focus();
    await page.keyboard.type("aa", { delay: 150 });
    await cards(page, 38);
    await ready(page);
    assert.deepEqual(active(app).sort(), ["p38", "p39"]);
    await page.keyboard.type("jr");
    await said("Rejected “Crate 36 is red.”");
  },
  proposals(40),
);

flow(
  "all of many are settled at once, and undone from another project",
  async ({ app, page, go, press, said }) => {
    app.import([{ content: "The blog is built with Zola.", project: "blog" }]);
    await go("Review");
    await page.getByLabel("Select all 250").check();
    await press("Accept (250)");
    await said("and 249 more");
    assert.equal(active(app).length, 250);
    await page.getByRole("combobox", { name: "Project" }).selectOption("blog");
    await page.locator("h1").click();
    await page.keyboard.press("Control+z");
    await said("Undone: Accepted");
    assert.equal(active(app).length, 0);
  },
  proposals(250),
);

flow(
  "a change is undone later from the list, unless another rests on it",
  async ({ app, page, go, see, said }) => {
    app.run(["review", "--accept", "p0"]);
    app.run(["review", "--accept", "p1"]);
    app.run(["archive", "p1"]);
    await go("Changes");
    await see("A later change rests on this one");
    await audit(page);
    await page.locator(".cards > li", { hasText: "Crate 0" }).getByRole("button", { name: "Undo" }).click();
    await said("Undone: Accepted “Crate 0 is red.”");
    assert.deepEqual(
      app.run(["export"]).memories.map(({ status }) => status),
      ["proposed", "archived"],
    );
  },
  proposals(2),
);

flow("a double click saves once, and the warning of a clash is shown", async ({ page, press, said, stored }) => {
  await press("Add a note");
  await page.getByLabel("Text").fill("The staging database is reset every Monday night.");
  await page.getByRole("button", { name: "Save" }).dblclick({ delay: 90 });
  await said("It may contradict “The staging database is reset every Sunday");
  const { created_at, updated_at } = stored("Monday");
  assert.equal(created_at, updated_at);
});

flow("a prompt that arrives does not move the row under the pointer", async ({ app, page, go, see, said, stored }) => {
  app.prompt("When is the staging database reset?");
  await go("Timeline");
  const wrong = page.locator(".given", { hasText: "Sunday night" }).getByRole("button", { name: "Wrong" });
  await wrong.hover();
  const { x, y } = await wrong.boundingBox();
  app.prompt("Where are parcels shipped from?");
  await see("Lisbon");
  await ready(page);
  await page.mouse.click(x + 5, y + 5);
  await said("Archived “The staging");
  assert.deepEqual([stored("Sunday").status, stored("Lisbon").status], ["archived", "active"]);
});

flow(
  "typed text, the place in a long list and Back all hold",
  async ({ page, press, said }) => {
    await press("Show more");
    await press("Crate 5 is");
    const place = await page.evaluate(() => scrollY);
    await press(/^Edit$/);
    await page.getByLabel("Text").fill("Crate 5 is blue.");
    await page.keyboard.press("Escape");
    await press("Crate 5 is");
    await press(/^Edit$/);
    await page.reload();
    assert.equal(await page.getByLabel("Text").inputValue(), "Crate 5 is blue.");
    await press("Save");
    await said("Saved");
    await press("Crate 5 is blue");
    await page.goBack();
    await page.getByRole("dialog").waitFor({ state: "detached" });
    assert(place > 1000 && Math.abs((await page.evaluate(() => scrollY)) - place) < 5);
  },
  proposals(70),
);

flow(
  "a stopped server is a lasting notice, and the page recovers",
  async ({ app, page, link, go, see, said }) => {
    await see("Crate 0");
    app.server.kill("SIGKILL");
    await once(app.server, "exit");
    await said("is not answering");
    await go("Changes");
    await see("cannot be loaded now");
    await audit(page);
    app.run(["remember", "Never ship on Fridays."]);
    assert.equal(await app.serve(new URL(link).port), link);
    await see("Never ship on Fridays.");
    assert.equal(await page.locator(".notice").count(), 0);
    app.run(["review", "--accept", "p0"]);
    await page.locator("nav .count", { hasText: "1" }).waitFor();
  },
  proposals(2),
);

flow("forgetting takes only what was shown", async ({ app, page, press, said, stored }) => {
  await press("staging database");
  await press("Forget…");
  await page.getByText("Forget for good?").waitFor();
  app
    .chat("echo")
    .turn("Remind me about staging.", "The staging database is reset every Sunday night. Plan the demo around that.");
  await press(/^Forget$/);
  await said("has changed since you saw it");
  assert(stored("Plan the demo").content.includes("Sunday"));
  await press("Forget…");
  await page.getByText("These sentences go").waitFor();
  await press(/^Forget$/);
  await said("Erased “The staging database");
  assert.equal(stored("Sunday"), undefined);
});
