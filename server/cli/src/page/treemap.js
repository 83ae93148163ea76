// The map: lays a folder out as nested tiles, colours them and draws a file's links over them.
/* exported Treemap */

/**
 * @typedef {{x: number, y: number, width: number, height: number}} Box
 * @typedef {{entry: Entry, box: Box, element: HTMLElement, open: boolean}} Tile
 *   An open tile is a folder with room to show what it holds.
 */

const FOLDER_HEADING = 18;
const FOLDER_PADDING = 3;
/** The line height of `.tile` in page.css. */
const LABEL_LINE = 12;
/** For each style of line; more would hide the map. The other neighbours are still highlighted. */
const MOST_LINES = 15;

/**
 * Cuts `box` into near-square pieces in proportion to `weights`, which are positive and descending.
 * This is the squarified layout of Bruls, Huizing and van Wijk.
 * @param {number[]} weights @param {Box} box @returns {Box[]}
 */
function squarify(weights, { x, y, width, height }) {
  const scale = (width * height) / weights.reduce((a, b) => a + b, 0);
  const areas = weights.map((weight) => weight * scale);
  const boxes = [];
  for (let start = 0; start < areas.length; ) {
    const side = Math.min(width, height);
    let [end, sum, best] = [start, 0, Infinity];
    for (; end < areas.length; end++) {
      const square = ((sum + areas[end]) / side) ** 2;
      const worst = Math.max(areas[start] / square, square / areas[end]);
      if (worst > best) break;
      [sum, best] = [sum + areas[end], worst];
    }
    const depth = sum / side;
    const upright = width >= height;
    for (let along = 0; start < end; start++) {
      const length = areas[start] / depth;
      boxes.push(
        upright
          ? { x, y: y + along, width: depth, height: length }
          : { x: x + along, y, width: length, height: depth },
      );
      along += length;
    }
    if (upright) [x, width] = [x + depth, width - depth];
    else [y, height] = [y + depth, height - depth];
  }
  return boxes;
}

/** Whole pixels keep the gaps between tiles even. @param {Box} box @returns {Box} */
function snap(box) {
  const [x, y] = [Math.round(box.x), Math.round(box.y)];
  return { x, y, width: Math.round(box.x + box.width) - x, height: Math.round(box.y + box.height) - y };
}

/** @param {Box} box */
function centre(box) {
  return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
}

/** @param {HTMLElement} element @param {Box} box */
function position(element, { x, y, width, height }) {
  element.style.cssText = `left:${x}px;top:${y}px;width:${width}px;height:${height}px`;
}

/** @param {string} tag @param {Record<string, string | number>} attributes */
function shape(tag, attributes) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, String(value));
  return element;
}

class Treemap {
  /** @type {Map<string, Tile>} */
  #tiles = new Map();
  /** The folder's own children, which the arrow keys move between. @type {Tile[]} */
  #outermost = [];
  /** The folders that have notes. @type {Noted[]} */
  #noted;

  /** @param {Noted[]} noted */
  constructor(noted) {
    this.#noted = noted;
  }

  /** @param {Entry} folder */
  draw(folder) {
    const { clientWidth: width, clientHeight: height } = byId("map");
    this.#tiles.clear();
    this.#outermost = this.#place(folder, { x: 0, y: 0, width, height });
    const fragment = document.createDocumentFragment();
    for (const tile of this.#tiles.values()) fragment.append(tile.element);
    if (folder.files.length === 0) fragment.append(element("p", "empty quiet", "No files to show."));
    byId("tiles").replaceChildren(fragment);
    const first = this.#outermost.at(0)?.element;
    if (first) first.tabIndex = 0;
  }

  /** @param {Entry} folder @param {Box} room @returns {Tile[]} */
  #place(folder, room) {
    const boxes = squarify(folder.children.map((child) => Math.max(1, child.lines)), room);
    return folder.children.flatMap((entry, n) => {
      const box = snap(boxes[n]);
      if (!(box.width > 0 && box.height > 0)) return [];
      const below = entry.isFolder ? foldersWithin(this.#noted, entry.path) : [];
      // A chain such as src/main/java gets one heading.
      while (entry.children.length === 1 && entry.children[0].isFolder) entry = entry.children[0];
      const open = entry.isFolder && box.width >= 44 && box.height >= FOLDER_HEADING + 20;
      const name = entry.path.slice(folder.path ? folder.path.length + 1 : 0) + (entry.isFolder ? "/" : "");
      const button = element("button", open ? "tile open" : "tile");
      const lines = open ? 1 : Math.floor((box.height - 2) / LABEL_LINE);
      if (box.width >= 32 && lines * box.width >= 44) {
        const words = open ? [name] : breakable(name);
        const label = element("span", "", ...words);
        label.style.maxHeight = `${lines * LABEL_LINE}px`;
        button.append(label);
      }
      const noted = open
        ? below.some(({ path }) => path === entry.path || contains(path, entry.path))
        : below.length > 0 || entry.files.some((file) => file.notes.length > 0);
      button.classList.toggle("noted", noted);
      button.dataset[entry.isFolder ? "folder" : "file"] = entry.path;
      button.tabIndex = -1;
      position(button, box);
      const tile = { entry, box, element: button, open };
      this.#tiles.set(entry.path, tile);
      if (open) {
        this.#place(entry, {
          x: box.x + FOLDER_PADDING,
          y: box.y + FOLDER_HEADING,
          width: box.width - 2 * FOLDER_PADDING,
          height: box.height - FOLDER_HEADING - FOLDER_PADDING,
        });
      }
      return [tile];
    });
  }

  /**
   * A folder too small to open takes the colour of its highest file, so that it hides no hot spot.
   * @param {Measure} measure @param {number[]} steps
   */
  colour(measure, steps) {
    /** @param {number} step */
    const heat = (step) => String(step && Math.ceil((step * COLOURS) / (steps.length - 1)));
    for (const { entry, element, open } of this.#tiles.values()) {
      const ranked = entry.files.filter((file) => isRanked(file, measure));
      const value = ranked.reduce((top, file) => Math.max(top, measure.of(file)), 0);
      if (!open) element.dataset.heat = heat(steps.findIndex((bound) => value <= bound));
      const amount = `${entry.isFolder ? "up to " : ""}${NUMBERS.format(value)}`;
      const figure = ranked.length > 0 ? `${measure.label}: ${amount}` : "Changelogs are not ranked";
      element.ariaLabel = `${legible(entry.path)} · ${counted(entry.lines, "line")} · ${figure}`;
    }
    const keys = steps.map((bound, step) => {
      const swatch = element("span", "swatch");
      swatch.dataset.heat = heat(step);
      return element("span", "", swatch, `${step ? "≤ " : ""}${NUMBERS.format(bound)}`);
    });
    byId("legend").replaceChildren(measure.label, ...keys);
    byId("legend").title = measure.meaning;
  }

  /** The tile of `path`, or of the closed folder that hides it. @param {string} path */
  #tileOf(path) {
    for (let at = path; at; at = parentOf(at)) {
      const tile = this.#tiles.get(at);
      if (tile && (at === path || !tile.open)) return tile;
    }
    return undefined;
  }

  /** Fades every tile but those of `paths`, or none for null. @param {string[] | null} paths */
  highlight(paths) {
    const lit = new Set(paths?.map((path) => this.#tileOf(path)));
    byId("map").classList.toggle("faded", paths !== null);
    for (const tile of this.#tiles.values()) tile.element.classList.toggle("lit", lit.has(tile));
  }

  /**
   * Outlines the selected file and joins it to its strongest neighbours.
   * @param {string} path @param {Link[]} links
   */
  connect(path, links) {
    const origin = this.#tileOf(path);
    byId("links").replaceChildren();
    if (!origin) return;
    const from = centre(origin.box);
    const joined = new Set([origin]);
    // Counts of commits and of references are not comparable, so each gets its own share of lines.
    for (const together of [true, false]) {
      const limit = joined.size + MOST_LINES;
      for (const link of links.filter(({ edge }) => UNDIRECTED.has(edge.kind) === together)) {
        if (joined.size === limit) break;
        const tile = this.#tileOf(link.path);
        if (!tile || joined.has(tile)) continue;
        joined.add(tile);
        const to = centre(tile.box);
        const [dx, dy] = [to.x - from.x, to.y - from.y];
        const curve = `M${from.x} ${from.y}q${dx / 2 + dy / 8} ${dy / 2 - dx / 8} ${dx} ${dy}`;
        byId("links").append(
          shape("path", { d: curve, class: together ? "together" : "uses" }),
          shape("circle", { cx: to.x, cy: to.y, r: 2.5 }),
        );
      }
    }
    byId("links").append(shape("rect", origin.box));
  }

  /** Shows where a row of a list lies on the map. @param {string} path */
  point(path) {
    const tile = this.#tileOf(path);
    byId("pointer").hidden = !tile;
    if (tile) position(byId("pointer"), tile.box);
  }

  /** Moves the focus to the nearest tile in a direction. @param {number} dx @param {number} dy */
  step(dx, dy) {
    const current = [...this.#tiles.values()].find((tile) => tile.element === document.activeElement);
    if (!current) return;
    const { x, y } = centre(current.box);
    const [edgeX, edgeY] = [x + (dx * current.box.width) / 2, y + (dy * current.box.height) / 2];
    let [nearest, least] = [current, Infinity];
    for (const tile of this.#outermost) {
      const { box } = tile;
      const ahead = (centre(box).x - edgeX) * dx + (centre(box).y - edgeY) * dy;
      const distance = Math.hypot(
        Math.max(box.x - edgeX, 0, edgeX - box.x - box.width),
        Math.max(box.y - edgeY, 0, edgeY - box.y - box.height),
      );
      if (ahead > 0 && distance < least) [nearest, least] = [tile, distance];
    }
    for (const tile of [...this.#outermost, nearest]) tile.element.tabIndex = tile === nearest ? 0 : -1;
    nearest.element.focus();
  }
}
