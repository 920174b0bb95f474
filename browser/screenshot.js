// Writes docs/screenshot.png. With a folder as its argument, it writes every page there, in four looks.

import { join } from "node:path";
import { App, launchBrowser, ROOT } from "./app.js";
import { addSample } from "./sample.js";

const LOOKS = /** @type {const} */ ({
  light: { locale: "en-GB", colorScheme: "light", viewport: { width: 1280, height: 800 } },
  dark: { locale: "zh-CN", colorScheme: "dark", viewport: { width: 1280, height: 800 } },
  narrow: { locale: "en-GB", colorScheme: "dark", viewport: { width: 380, height: 800 } },
  "narrow-chinese": { locale: "zh-CN", colorScheme: "light", viewport: { width: 380, height: 800 } },
});

const SCREENS = {
  memories: "memories",
  rules: "rules",
  history: "history",
  conversation: "history?id=checkout",
  told: "told",
  review: "review",
  why: "why?prompt=退款走哪个服务？",
  health: "health",
  changes: "changes",
  editor: "memories?edit=camel",
  details: "memories?open=avif",
};

const [app, browser, folder] = [new App(), await launchBrowser(), process.argv[2]];
try {
  addSample(app);
  const link = await app.serve();
  for (const [look, options] of Object.entries(LOOKS).slice(0, folder ? undefined : 1)) {
    const page = await browser.newPage(options);
    for (const [name, address] of Object.entries(folder ? SCREENS : { conversation: SCREENS.conversation })) {
      await page.goto(`${link}#${address}`);

      await page.waitForTimeout(700);
      await page.screenshot({ path: folder ? join(folder, `${look}-${name}.png`) : join(ROOT, "docs/screenshot.png") });
    }
  }
} finally {
  await browser.close();
  app.stop();
}
