// The graph and the questions that the page asks of it. Nothing here touches the document.
/* exported MEASURES, counted, countNotes, indexGraph, buildTree, parentOf, baseName, contains,
   sharedFolder, foldersWithin, isRanked, colourSteps, hotSpots, couplings, search */

/**
 * The output of `postil graph --json`.
 * @typedef {{id: string, kind: string, title: string, text: string}} Note
 * @typedef {{path: string, notes: Note[]}} Noted A file or a folder.
 * @typedef {{path: string, role: string, lines: number, commits: number, fixes: number,
 *   activity: number, dependents: number, reach: number, effects: string[], state: string[],
 *   changelog: boolean, partners?: {path: string, together: number}[], notes: Note[]}} FileNode
 * @typedef {{from: string, to: string, kind: string, count: number, evidence: string}} Edge
 * @typedef {{name: string, target: string | null, partial: boolean, nodes: FileNode[],
 *   folders: Noted[], edges: Edge[], cycles: string[][]}} Graph
 */

/**
 * @typedef {{path: string, edge: Edge}} Link An edge seen from one end; `path` is the other.
 * @typedef {Graph & {files: Map<string, FileNode>, links: Map<string, Link[]>}} Index
 * @typedef {{label: string, meaning: string, countsCommits?: boolean,
 *   of: (file: FileNode) => number}} Measure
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
  {
    label: "Recent activity",
    meaning: "100 is the busiest file of all. Newer and smaller commits count for more.",
    countsCommits: true,
    of: (file) => file.activity,
  },
  {
    label: "Recent fixes",
    meaning: "Bug fixes among the project's latest 4,000 commits.",
    countsCommits: true,
    of: (file) => file.fixes,
  },
  {
    label: "Recent commits",
    meaning: "Of the project's latest 4,000, without merges and bulk commits.",
    countsCommits: true,
    of: (file) => file.commits,
  },
  { label: "Dependents", meaning: "Files that use it directly.", of: (file) => file.dependents },
  { label: "Reach", meaning: "Files that use it, directly or through others.", of: (file) => file.reach },
  { label: "Notes", meaning: "Notes on the file or its code.", of: (file) => file.notes.length },
];

const UNDIRECTED = new Set(["co-change", "session"]);
const NUMBERS = new Intl.NumberFormat("en", { maximumFractionDigits: 2 });
const COLOURS = 5;

/** @param {number} count @param {string} noun */
function counted(count, noun) {
  return `${NUMBERS.format(count)} ${noun}${count === 1 ? "" : "s"}`;
}

/** A note in several places counts once. @param {Noted[]} places */
function countNotes(places) {
  return new Set(places.flatMap((place) => place.notes.map((note) => note.id))).size;
}

/**
 * The graph joins only the files that usually change together, which can leave out a busy file's most
 * frequent partners. It also adds a test's other evidence to the commits that it shares with the code.
 * @param {FileNode} file @param {Link[]} links @returns {Link[]}
 */
function withTrueCounts(file, links) {
  const shared = new Map(file.partners?.map(({ path, together }) => [path, together]));
  for (const { path, edge } of links) if (edge.kind === "co-change") shared.set(path, edge.count);
  const partners = [...shared].map(([path, count]) => {
    const evidence = `in ${NUMBERS.format(count)} of this file's ${counted(file.commits, "commit")}`;
    return { path, edge: { from: file.path, to: path, kind: "co-change", count, evidence } };
  });
  const others = links
    .filter(({ edge }) => edge.kind !== "co-change")
    .map(({ path, edge }) => {
      const count = edge.kind === "tests" ? (shared.get(path) ?? 0) : edge.count;
      return { path, edge: { ...edge, count } };
    });
  return [...partners, ...others].sort((a, b) => b.edge.count - a.edge.count);
}

/**
 * Edges, and so each file's links, come out with the highest count first. Activity, which has no
 * unit, becomes a share of the highest. The root's path becomes empty.
 * @param {Graph} graph @returns {Index}
 */
function indexGraph(graph) {
  const busiest = graph.nodes.reduce((top, file) => Math.max(top, file.changelog ? 0 : file.activity), 0);
  const nodes = graph.nodes.map((file) => ({
    ...file,
    activity: busiest && Math.round((100 * file.activity) / busiest),
  }));
  const folders = graph.folders.map(({ path, notes }) => ({ path: path === "." ? "" : path, notes }));
  const edges = [...graph.edges].sort((a, b) => b.count - a.count);
  /** @type {Map<string, Link[]>} */
  const links = new Map(nodes.map((file) => [file.path, []]));
  for (const edge of edges) {
    links.get(edge.from)?.push({ path: edge.to, edge });
    links.get(edge.to)?.push({ path: edge.from, edge });
  }
  for (const file of nodes) links.set(file.path, withTrueCounts(file, links.get(file.path) ?? []));
  return { ...graph, nodes, folders, edges, links, files: new Map(nodes.map((file) => [file.path, file])) };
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

/** Those of `folders` that are `folder` or lie below it. @param {Noted[]} folders @param {string} folder */
function foldersWithin(folders, folder) {
  return folders.filter(({ path }) => path === folder || contains(folder, path));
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
 * A changelog changes with everything, so its commits say nothing of where the work is.
 * @param {FileNode} file @param {Measure} measure
 */
function isRanked(file, measure) {
  return !(file.changelog && measure.countsCommits);
}

/**
 * The upper bound of each colour, starting with zero. The bands widen towards the top, since in
 * every measure a few files are far ahead of the rest.
 * @param {FileNode[]} files @param {Measure} measure
 */
function colourSteps(files, measure) {
  const values = files.filter((file) => isRanked(file, measure)).map(measure.of);
  const top = values.reduce((a, b) => Math.max(a, b), 0);
  const bounds = Array.from({ length: COLOURS }, (_, step) => top * (step / COLOURS) ** 2.5);
  return [...new Set([...bounds.map(Math.ceil), top])];
}

/** @param {FileNode[]} files @param {Measure} measure */
function hotSpots(files, measure) {
  return files
    .filter((file) => isRanked(file, measure) && measure.of(file) > 0)
    .sort((a, b) => measure.of(b) - measure.of(a) || b.commits - a.commits);
}

/**
 * Pairs that are worked on together, with at least one of the two among `paths`, and both of `role`
 * unless that is empty. Changelogs are left out.
 * @param {Index} index @param {Set<string>} paths @param {string} role
 */
function couplings(index, paths, role) {
  return index.edges.filter(
    ({ kind, from, to }) =>
      UNDIRECTED.has(kind) &&
      (paths.has(from) || paths.has(to)) &&
      [from, to].every((path) => {
        const file = index.files.get(path);
        return !file?.changelog && (!role || file?.role === role);
      }),
  );
}

/**
 * Files, and folders with notes, that hold every word in their path, notes, effects or state. A match
 * in the name comes first, and `reason` names what matched when the path alone did not.
 * @param {FileNode[]} files @param {Noted[]} folders @param {string} query
 */
function search(files, folders, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const places = [
    ...files.map((file) => ({ ...file, isFolder: false, traits: [...file.effects, ...file.state] })),
    ...folders.map((folder) => ({ ...folder, isFolder: true, traits: [], commits: 0 })),
  ];
  const found = [];
  for (const place of places) {
    const path = place.path.toLowerCase();
    const missing = words.filter((word) => !path.includes(word));
    const texts = [...place.notes, ...place.traits.map((trait) => ({ title: trait, text: trait }))];
    const reasons = missing.map(
      (word) => texts.find(({ title, text }) => `${title} ${text}`.toLowerCase().includes(word))?.title,
    );
    if (reasons.includes(undefined)) continue;
    const name = baseName(path);
    const rank = [
      words.includes(path) || words.includes(name),
      words.some((word) => name.startsWith(word)),
      words.some((word) => name.includes(word)),
      missing.length === 0,
      true,
    ].indexOf(true);
    found.push({ ...place, rank, reason: [...new Set(reasons)].join("; ") });
  }
  return found.sort((a, b) => a.rank - b.rank || b.commits - a.commits);
}
