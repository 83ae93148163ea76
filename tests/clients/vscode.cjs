// Works a page through Playwright for code_server.py. Each line of stdin is a JSON list, an action's
// name and its arguments, and is answered by one line. Playwright is found through NODE_PATH.

const { createInterface } = require("node:readline");
const process = require("node:process");
const { chromium } = require("playwright-core");

const [executablePath, origin] = process.argv.slice(2);

function actionsOn(page, requests) {
  const visible = (selector) => page.locator(selector).filter({ visible: true });
  return {
    open: (path) => page.goto(origin + path, { timeout: 0, waitUntil: "commit" }).then(() => null),
    requests: () => requests,
    // The editor writes spaces as no-break spaces.
    texts: async (selector) =>
      (await visible(selector).allInnerTexts()).map((text) => text.replaceAll("\u00a0", " ")),
    markup: (selector) => visible(selector).evaluateAll((all) => all.map((element) => element.outerHTML)),
    click: (selector) => visible(selector).first().click(),
    /** Comes from outside, since the editor ignores a pointer that has not moved. */
    async point(selector) {
      await page.mouse.move(0, 0);
      await visible(selector)
        .first()
        .hover({ position: { x: 4, y: 8 } });
      await visible(selector)
        .first()
        .hover({ position: { x: 6, y: 8 } });
    },
    press: (keys) => page.keyboard.press(keys),
    type: (text) => page.keyboard.insertText(text),
    screenshot: (path) => page.screenshot({ path, timeout: 60_000 }).then(() => null),
  };
}

async function main() {
  const browser = await chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
  try {
    const page = await browser.newPage({ viewport: { width: 1280, height: 800 }, reducedMotion: "reduce" });
    // The caller tries again, for as long as it has patience.
    page.setDefaultTimeout(10_000);
    const requests = [];
    page.on("request", (request) => requests.push(request.url()));
    await page.route(
      (url) => url.origin !== origin,
      (route) => route.abort(),
    );
    const actions = actionsOn(page, requests);
    for await (const line of createInterface({ input: process.stdin })) {
      const [name, ...args] = JSON.parse(line);
      let answer;
      try {
        answer = { value: (await actions[name](...args)) ?? null };
      } catch (error) {
        answer = { error: error.message };
      }
      process.stdout.write(`${JSON.stringify(answer)}\n`);
    }
  } finally {
    await browser.close();
  }
}

main();
