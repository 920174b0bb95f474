// Writes docs/screenshot.png. With a folder as its argument, it writes every page there, in three looks.

import { join } from "node:path";
import { App, launchBrowser, ROOT } from "./app.js";
import { addSample } from "./sample.js";

const LOOKS = /** @type {const} */ ({
  light: { locale: "en-GB", colorScheme: "light", viewport: { width: 1280, height: 800 } },
  dark: { locale: "zh-CN", colorScheme: "dark", viewport: { width: 1280, height: 800 } },
  narrow: { locale: "en-GB", colorScheme: "light", viewport: { width: 380, height: 800 } },
});

const [app, browser, folder] = [new App(), await launchBrowser(), process.argv[2]];
try {
  addSample(app);
  const link = await app.serve();
  for (const [look, options] of Object.entries(LOOKS).slice(0, folder ? undefined : 1)) {
    const page = await browser.newPage(options);
    for (const name of folder ? ["memories", "review", "told", "why", "health"] : ["memories"]) {
      await page.goto(`${link}#${name}`);
      if (name === "why") await page.getByRole("searchbox").fill("退款走哪个服务？");
      await page.waitForTimeout(700);
      await page.screenshot({ path: folder ? join(folder, `${look}-${name}.png`) : join(ROOT, "docs/screenshot.png") });
    }
  }
} finally {
  await browser.close();
  app.stop();
}
