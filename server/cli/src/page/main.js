// What is being looked at, and the events that change it. The folder and the selected file are kept
// in the address, so that Back, a reload and a copied link all work.

const index = indexGraph(JSON.parse(byId("graph").textContent));
const treemap = new Treemap(index.folders);
const searchBox = /** @type {HTMLInputElement} */ (byId("search"));
const roleBox = /** @type {HTMLSelectElement} */ (byId("role"));
const measureBox = /** @type {HTMLSelectElement} */ (byId("measure"));

const ARROWS = new Map([
  ["ArrowLeft", [-1, 0]],
  ["ArrowRight", [1, 0]],
  ["ArrowUp", [0, -1]],
  ["ArrowDown", [0, 1]],
]);

let tree = buildTree(index.nodes);
let folder = tree.root;
let ranking = RANKINGS[0];
/** @type {FileNode | undefined} */
let selected;
/** What the search found, or null while there is no search. @type {ReturnType<typeof search> | null} */
let found = null;
/** Where the keyboard was before Enter took it to the details. @type {HTMLElement | undefined} */
let cameFrom;

function showMap() {
  const hadFocus = byId("map").contains(document.activeElement);
  treemap.draw(folder);
  showColours();
  if (hadFocus) byId("tiles").querySelector("button")?.focus({ preventScroll: true });
}

function showColours() {
  const measure = MEASURES[measureBox.selectedIndex];
  treemap.colour(measure, colourSteps(tree.root.files, measure));
}

function showCrumbs() {
  const crumbs = [];
  const deepest = selected ? parentOf(selected.path) : folder.path;
  for (let path = deepest; ; path = parentOf(path)) {
    const crumb = element("button", "", path ? baseName(path) : index.name);
    crumb.dataset.zoom = path;
    if (path === folder.path) crumb.setAttribute("aria-current", "location");
    crumbs.unshift(crumb);
    if (!path) break;
  }
  const hadFocus = byId("crumbs").contains(document.activeElement);
  byId("crumbs").replaceChildren(...crumbs);
  if (hadFocus) crumbs.find((crumb) => crumb.dataset.zoom === folder.path)?.focus();
}

/** A search covers every folder; a ranking covers the one on the map. */
function showList() {
  found = searchBox.value.trim() ? search(tree.root.files, index.folders, searchBox.value) : null;
  const { caption, meaning, content } = found
    ? searchResults(found)
    : ranking.list(index, folder, MEASURES[measureBox.selectedIndex], roleBox.value);
  const hadFocus = byId("list").contains(document.activeElement);
  byId("caption").textContent = legible(found || !folder.path ? caption : `${caption} in ${folder.path}/`);
  byId("meaning").textContent = meaning ?? "";
  byId("list").replaceChildren(content);
  byId("list").scrollTop = 0;
  if (hadFocus) byId("list").querySelector("button")?.focus();
  RANKINGS.forEach((tab, n) => {
    byId("tabs").children[n].setAttribute("aria-pressed", String(!found && tab === ranking));
  });
}

function showHighlights() {
  const path = selected?.path ?? "";
  const links = index.links.get(path) ?? [];
  const lit = selected ? [selected, ...links] : found;
  treemap.highlight(lit && lit.map((place) => place.path));
  treemap.connect(path, links);
  treemap.point("");
  for (const row of byId("list").querySelectorAll("button")) {
    row.classList.toggle("current", row.dataset.file === path);
  }
}

function showDetails() {
  const panel = byId("details");
  const hadFocus = panel.contains(document.activeElement);
  panel.replaceChildren(...(selected ? fileDetails(index, selected) : folderDetails(index, folder)));
  panel.scrollTop = 0;
  if (hadFocus) panel.querySelector("h2")?.focus();
}

/**
 * Shows a folder and, unless `filePath` is empty, selects a file. The view widens as far as it must
 * to hold the file.
 * @param {string} folderPath @param {string} filePath
 */
function show(folderPath, filePath) {
  selected = index.files.get(filePath);
  if (selected && roleBox.value && selected.role !== roleBox.value) {
    roleBox.value = "";
    tree = buildTree(index.nodes);
  }
  const next = tree.folders.get(selected ? sharedFolder(folderPath, filePath) : folderPath) ?? tree.root;
  if (next !== folder) {
    folder = next;
    showMap();
    if (!found) showList();
  }
  showCrumbs();
  showDetails();
  showHighlights();
}

/** Like `show`, and Back undoes it. @param {string} folderPath @param {string} filePath */
function go(folderPath, filePath) {
  show(folderPath, filePath);
  const address = `#${new URLSearchParams({ folder: folder.path, file: selected?.path ?? "" })}`;
  if (address !== location.hash) history.pushState(null, "", address);
}

/** Like `go`, and takes the keyboard to the details. @param {string} folderPath @param {string} filePath */
function openDetails(folderPath, filePath) {
  const active = document.activeElement;
  if (active instanceof HTMLElement && !byId("details").contains(active)) cameFrom = active;
  go(folderPath, filePath);
  byId("details").querySelector("h2")?.focus();
}

/** Takes the keyboard back from the details, or to the map if what it came from has been redrawn. */
function leaveDetails() {
  (cameFrom?.isConnected ? cameFrom : byId("tiles").querySelector("button"))?.focus();
}

/** With nothing in the address, the page opens on the target that the graph was made for. */
function followAddress() {
  const address = new URLSearchParams(location.hash.slice(1));
  const target = address.has("folder") ? "" : (index.target ?? "");
  show(address.get("folder") ?? target, address.get("file") ?? target);
}

/** Undoes one thing: the selection, else the search, else a level of zoom. */
function stepBack() {
  if (selected) {
    go(folder.path, "");
  } else if (searchBox.value) {
    searchBox.value = "";
    refreshList();
  } else if (folder.path) {
    let path = parentOf(folder.path);
    while (path && tree.folders.get(path)?.children.length === 1) path = parentOf(path);
    go(path, "");
  }
}

function refreshList() {
  showList();
  showHighlights();
}

/** @param {Event} event */
function buttonOf(event) {
  return event.target instanceof Element ? event.target.closest("button") : null;
}

/**
 * Names a tile, which may be too small for a label, or finds a row on the map.
 * @param {HTMLElement | null} button
 */
function pointAt(button) {
  const isTile = button?.classList.contains("tile");
  byId("readout").textContent = (isTile && button?.ariaLabel) || "";
  treemap.point(isTile ? "" : (button?.dataset.file ?? button?.dataset.folder ?? ""));
}

/**
 * A folder that has notes but no files to show is reached through the nearest that has.
 * @param {string} path
 */
function goToFolder(path) {
  while (!tree.folders.has(path)) path = parentOf(path);
  go(path, "");
}

/** @param {MouseEvent} event */
function onClick(event) {
  const data = buttonOf(event)?.dataset ?? {};
  if (data.file !== undefined) {
    if (index.files.has(data.file)) go(folder.path, data.file);
  } else if (data.folder !== undefined) {
    goToFolder(data.folder);
  } else if (data.zoom !== undefined) {
    go(data.zoom, selected && contains(data.zoom, selected.path) ? selected.path : "");
  }
}

/** @param {HTMLElement} panel @param {number} by */
function moveInPanel(panel, by) {
  const stops = [...panel.querySelectorAll("input, h2, summary, #list button, section button")].filter(
    (stop) => stop instanceof HTMLElement && !stop.hidden,
  );
  const next = stops[stops.findIndex((stop) => stop === document.activeElement) + by];
  if (next instanceof HTMLElement) next.focus();
}

/** @param {KeyboardEvent} event */
function onKey(event) {
  const { key, target } = event;
  if (event.ctrlKey || event.metaKey || event.altKey || event.isComposing) return;
  if (!(target instanceof Element) || (target instanceof HTMLSelectElement && key !== "/")) return;
  const [dx, dy] = ARROWS.get(key) ?? [0, 0];
  const panel = target.closest("aside");
  const file = buttonOf(event)?.dataset.file ?? "";
  if (key === "Escape") {
    if (panel === byId("details") && (selected || cameFrom)) leaveDetails();
    else stepBack();
    cameFrom = undefined;
  } else if (key === "/" && target !== searchBox) {
    searchBox.focus();
    searchBox.select();
  } else if (key === "Enter" && target === searchBox && found?.length) {
    const [{ path, isFolder }] = found;
    openDetails(isFolder ? path : folder.path, isFolder ? "" : path);
  } else if (key === "Enter" && index.files.has(file)) {
    openDetails(folder.path, file);
  } else if ((dx || dy) && byId("map").contains(target)) {
    treemap.step(dx, dy);
  } else if (dy && panel) {
    moveInPanel(panel, dy);
  } else {
    return;
  }
  event.preventDefault();
}

function listen() {
  document.addEventListener("click", onClick);
  document.addEventListener("keydown", onKey);
  window.addEventListener("popstate", followAddress);
  searchBox.addEventListener("input", () => {
    showList();
    if (selected) go(folder.path, "");
    else showHighlights();
  });
  measureBox.addEventListener("change", () => {
    showColours();
    refreshList();
  });
  roleBox.addEventListener("change", () => {
    tree = buildTree(index.nodes.filter((file) => !roleBox.value || file.role === roleBox.value));
    go(folder.path, "");
    if (found) refreshList();
  });
  for (const type of ["pointerover", "focusin"]) {
    document.addEventListener(type, (event) => pointAt(buttonOf(event)));
  }
  for (const type of ["pointerout", "focusout"]) document.addEventListener(type, () => pointAt(null));
  // An observer is also called once at the start, which draws the first map.
  new ResizeObserver(() => {
    showMap();
    showHighlights();
  }).observe(byId("map"));
}

function start() {
  const title = legible(index.target ? `${index.name}: ${index.target}` : index.name);
  document.title = `${title} · Postil`;
  byId("name").textContent = title;
  byId("summary").textContent = [
    counted(index.nodes.length, "file"),
    counted(index.edges.length, "link"),
    counted(countNotes([...index.folders, ...index.nodes]), "note"),
  ].join(" · ");
  byId("partial").hidden = !index.partial;
  measureBox.append(...MEASURES.map((measure) => element("option", "", measure.label)));
  // In a dormant repository, recent activity would leave the map blank.
  measureBox.selectedIndex = Math.max(0, MEASURES.findIndex((measure) => index.nodes.some(measure.of)));
  for (const tab of RANKINGS) {
    const button = element("button", "", tab.label);
    button.addEventListener("click", () => {
      ranking = tab;
      searchBox.value = "";
      refreshList();
    });
    byId("tabs").append(button);
  }
  showList();
  followAddress();
  listen();
}

start();
