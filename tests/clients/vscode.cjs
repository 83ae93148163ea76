// Works a page through Playwright for code_server.py. Each line of stdin is a JSON list, an action's
// name and its arguments, and is answered by one line. Playwright is found through NODE_PATH.

const { createInterface } = require("node:readline");
const process = require("node:process");
const { chromium } = require("playwright-core");

const [executablePath, origin] = process.argv.slice(2);

function actionsOn(page, requests) {
  // A selector that starts with `webview` looks inside the one that is shown.
  const webview = page
    .locator("iframe.webview")
    .filter({ visible: true })
    .contentFrame()
    .frameLocator("#active-frame");
  const visible = (selector) => {
    const inner = selector.replace(/^webview /, "");
    return (inner === selector ? page : webview).locator(inner).filter({ visible: true });
  };
  return {
    open: (path) => page.goto(origin + path, { timeout: 0, waitUntil: "commit" }).then(() => null),
    /** Tells this page from the one after a reload. */
    mark: () => page.locator("html").evaluate((root) => root.setAttribute("data-marked", "")),
    requests: () => requests,
    // The editor writes spaces as no-break spaces.
    texts: async (selector) =>
      (await visible(selector).allInnerTexts()).map((text) => text.replaceAll("\u00a0", " ")),
    markup: (selector) => visible(selector).evaluateAll((all) => all.map((element) => element.outerHTML)),
    click: (selector) => visible(selector).first().click(),
    rightClick: (selector) => visible(selector).first().click({ button: "right" }),
    doubleClick: (selector) => visible(selector).first().dblclick({ delay: 30 }),
    /** The text that the editor's decorations add before or after each element, which itself may have no size. */
    decorations: (selector, side) =>
      page.locator(selector).evaluateAll(
        (all, side) =>
          all
            .map((element) => element.ownerDocument.defaultView.getComputedStyle(element, side).content)
            .filter((content) => content.startsWith('"'))
            .map((content) => content.slice(1, -1).replaceAll("\u00a0", " ").trim()),
        side,
      ),
    /** Whether any of the text is out of reach to the right. */
    overflows: (selector) =>
      visible(selector).evaluate((element) => element.scrollWidth > element.clientWidth),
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
    async nudge(selector) {
      const { x, y, height } = await visible(selector).first().boundingBox();
      await page.mouse.move(x + 20, y + height / 2, { steps: 3 });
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
