// Runs in the Why view: shows what the extension sends, and reports clicks.
/* global acquireVsCodeApi, document, window */

const extension = acquireVsCodeApi();
const main = document.querySelector("main");
let shown;

window.addEventListener("message", ({ data: { page, isOutdated = false } }) => {
  main.classList.toggle("outdated", isOutdated);
  // The same page again would lose the reader's selection and place.
  if (page !== undefined && page !== shown) {
    main.innerHTML = shown = page;
    window.scrollTo(0, 0);
  }
});
main.addEventListener("click", ({ target }) => {
  const click = target.closest("[data-click]")?.dataset.click;
  if (click) {
    extension.postMessage(JSON.parse(click));
  }
});
extension.postMessage("ready");
