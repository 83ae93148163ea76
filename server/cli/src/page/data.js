// The graph and the questions that the page asks of it. Nothing here touches the document.
/* exported MEASURES, counted, countNotes, indexGraph, buildTree, parentOf, baseName, contains,
   sharedFolder, colourSteps, hotSpots, couplings, search */

/**
 * The output of `postil graph --json`.
 * @typedef {{id: string, kind: string, title: string}} Note
 * @typedef {{path: string, role: string, lines: number, commits: number, fixes: number,
 *   activity: number, dependents: number, reach: number, effects: string[], state: string[],
 *   notes: Note[]}} FileNode
 * @typedef {{from: string, to: string, kind: string, count: number, evidence: string}} Edge
 * @typedef {{name: string, target: string | null, partial: boolean, nodes: FileNode[],
 *   edges: Edge[], cycles: string[][]}} Graph
 */

/**
 * @typedef {{path: string, edge: Edge}} Link An edge seen from one end; `path` is the other.
 * @typedef {Graph & {files: Map<string, FileNode>, links: Map<string, Link[]>}} Index
 * @typedef {{label: string, of: (file: FileNode) => number}} Measure
 *
 * @typedef {object} Entry A folder, or a file, which has no children.
 * @property {string} path Empty for the root.
 * @property {number} lines
 * @property {FileNode[]} files Every file at or below the path.
 * @property {Entry[]} children Largest first.
 * @property {boolean} isFolder
 */

/** @type {Measure[]} */
const MEASURES = [
  // Rounded as it is displayed, so that a file shown as 0 is also coloured and ranked as 0.
  { label: "Recent activity", of: (file) => Math.round(file.activity * 100) / 100 },
  { label: "Recent fixes", of: (file) => file.fixes },
  { label: "Recent commits", of: (file) => file.commits },
  { label: "Dependents", of: (file) => file.dependents },
  { label: "Reach", of: (file) => file.reach },
  { label: "Notes", of: (file) => file.notes.length },
];

const UNDIRECTED = new Set(["co-change", "session"]);
const NUMBERS = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const COLOURS = 5;

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${NUMBERS.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** A note on several files counts once. @param {FileNode[]} files */
function countNotes(files) {
  return new Set(files.flatMap((file) => file.notes.map((note) => note.id))).size;
}

/** Edges, and so each file's links, come out strongest first. @param {Graph} graph @returns {Index} */
function indexGraph(graph) {
  const edges = [...graph.edges].sort((a, b) => b.count - a.count);
  /** @type {Map<string, Link[]>} */
  const links = new Map(graph.nodes.map((file) => [file.path, []]));
  for (const edge of edges) {
    links.get(edge.from)?.push({ path: edge.to, edge });
    links.get(edge.to)?.push({ path: edge.from, edge });
  }
  return { ...graph, edges, links, files: new Map(graph.nodes.map((file) => [file.path, file])) };
}

/** @param {string} path */
function parentOf(path) {
  return path.slice(0, Math.max(0, path.lastIndexOf("/")));
}

/** @param {string} path */
function baseName(path) {
  return path.slice(path.lastIndexOf("/") + 1);
}

/** @param {string} folder @param {string} path */
function contains(folder, path) {
  return folder === "" || path.startsWith(`${folder}/`);
}

/**
 * The nearest folder, from `folder` upwards, that holds `path`.
 * @param {string} folder @param {string} path
 */
function sharedFolder(folder, path) {
  while (!contains(folder, path)) folder = parentOf(folder);
  return folder;
}

/** @param {FileNode[]} files @returns {{root: Entry, folders: Map<string, Entry>}} */
function buildTree(files) {
  /** @type {Entry} */
  const root = { path: "", lines: 0, files: [], children: [], isFolder: true };
  const folders = new Map([["", root]]);

  /** @param {string} path @returns {Entry} */
  function folderAt(path) {
    let folder = folders.get(path);
    if (!folder) {
      folder = { path, lines: 0, files: [], children: [], isFolder: true };
      folders.set(path, folder);
      folderAt(parentOf(path)).children.push(folder);
    }
    return folder;
  }

  for (const file of files) {
    const { path, lines } = file;
    let folder = folderAt(parentOf(path));
    folder.children.push({ path, lines, files: [file], children: [], isFolder: false });
    for (; ; folder = folderAt(parentOf(folder.path))) {
      folder.lines += lines;
      folder.files.push(file);
      if (folder === root) break;
    }
  }
  for (const folder of folders.values()) folder.children.sort((a, b) => b.lines - a.lines);
  return { root, folders };
}

/**
 * The upper bound of each colour, starting with zero. The bands widen towards the top, since in
 * every measure a few files are far ahead of the rest.
 * @param {FileNode[]} files @param {Measure} measure
 */
function colourSteps(files, measure) {
  const values = files.map(measure.of);
  const top = values.reduce((a, b) => Math.max(a, b), 0);
  const whole = values.every(Number.isInteger);
  const bounds = Array.from({ length: COLOURS }, (_, step) => top * (step / COLOURS) ** 2.5);
  const rounded = bounds.map((bound) => (whole ? Math.ceil(bound) : Number(bound.toPrecision(2))));
  return [...new Set([...rounded, top])];
}

/** @param {FileNode[]} files @param {Measure} measure */
function hotSpots(files, measure) {
  return files
    .filter((file) => measure.of(file) > 0)
    .sort((a, b) => measure.of(b) - measure.of(a) || b.commits - a.commits);
}

/**
 * Pairs that are worked on together, with at least one of the two among `paths`, and both of `role`
 * unless that is empty.
 * @param {Index} index @param {Set<string>} paths @param {string} role
 */
function couplings(index, paths, role) {
  return index.edges.filter(
    ({ kind, from, to }) =>
      UNDIRECTED.has(kind) &&
      (paths.has(from) || paths.has(to)) &&
      (!role || [from, to].every((path) => index.files.get(path)?.role === role)),
  );
}

/**
 * Files that hold every word in their path, notes, effects or state. A match in the file's name
 * comes first, and `reason` quotes what matched when the path alone did not.
 * @param {FileNode[]} files @param {string} query
 */
function search(files, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const found = [];
  for (const file of files) {
    const path = file.path.toLowerCase();
    const missing = words.filter((word) => !path.includes(word));
    const texts = [...file.notes.map((note) => note.title), ...file.effects, ...file.state];
    const reasons = missing.map((word) => texts.find((text) => text.toLowerCase().includes(word)));
    if (reasons.includes(undefined)) continue;
    const name = baseName(path);
    const rank = [
      words.includes(path) || words.includes(name),
      words.some((word) => name.startsWith(word)),
      words.some((word) => name.includes(word)),
      missing.length === 0,
      true,
    ].indexOf(true);
    found.push({ file, rank, reason: [...new Set(reasons)].join("; ") });
  }
  return found.sort((a, b) => a.rank - b.rank || b.file.commits - a.file.commits);
}
