// The text beside the map: rankings, search results, and the details of a file or folder.
// Everything in the graph is untrusted, and enters the document only as text nodes.
/* exported byId, RANKINGS, searchResults, fileDetails, folderDetails */

/** @typedef {{caption: string, meaning?: string, content: HTMLElement}} Listing */

/** The headings of each kind of edge: seen from its `from` end, then from its `to` end. */
const HEADINGS = new Map([
  ["co-change", ["Changes with", "Changes with"]],
  ["session", ["In the same sessions", "In the same sessions"]],
  ["tests", ["Tests", "Tested by"]],
  ["specifies", ["Specifies", "Specified in"]],
  ["implements", ["Describes the workings of", "Workings described in"]],
  ["documents", ["Documents", "Documented in"]],
  ["inherits", ["Inherits from", "Inherited by"]],
  ["imports", ["Imports", "Imported by"]],
  ["references", ["References", "Referenced by"]],
  ["drives", ["Drives", "Driven by"]],
]);

const LONG_PAGE = 50;
const SHORT_PAGE = 5;

/** @param {string} id */
function byId(id) {
  const found = document.getElementById(id);
  if (!found) throw new Error(`page.html has no #${id}`);
  return found;
}

/** Spells out the characters that could make one name look like another. @param {string} text */
function legible(text) {
  return text.replace(/[\p{Cc}\u202a-\u202e\u2066-\u2069]/gu, (character) =>
    character === "\t" ? " " : `\\u{${character.charCodeAt(0).toString(16)}}`,
  );
}

/** @param {string} tag @param {string} classes @param {...(Node | string)} children */
function element(tag, classes, ...children) {
  const made = document.createElement(tag);
  if (classes) made.className = classes;
  made.append(...children.map((child) => (typeof child === "string" ? legible(child) : child)));
  return made;
}

/** Lets a name wrap between its words: at punctuation, and before a capital. @param {string} name */
function breakable(name) {
  const words = name.split(/(?<=[^./])(?=\.)|(?<=[^_]_|[-/])(?!_)|(?<=\/)|(?<=\p{Ll})(?=\p{Lu})/u);
  return words.flatMap((word) => [word, element("wbr", "")]);
}

/** A row that selects a file. @param {string} path @param {string} [figure] @param {string} [remark] */
function fileRow(path, figure = "", remark = "") {
  const folder = parentOf(path);
  const lead = element("span", "quiet", ...breakable(folder && `${folder}/`));
  const name = element("span", "path", lead, element("span", "name", ...breakable(baseName(path))));
  const row = element("button", "row", name, element("span", "figure", figure));
  if (remark) row.append(element("span", "remark", remark));
  row.dataset.file = path;
  return row;
}

/** A row that zooms to a folder. @param {string} path @param {string} [remark] */
function folderRow(path, remark = "") {
  const name = element("span", "path", ...breakable(path ? `${path}/` : "The whole project"));
  const row = element("button", "row", name);
  if (remark) row.append(element("span", "remark", remark));
  row.dataset.folder = path;
  return row;
}

/**
 * A list that makes its rows a page at a time, so that thousands cost no more than a few.
 * @template T
 * @param {T[]} items @param {number} first @param {(item: T) => HTMLElement} row
 */
function paged(items, first, row) {
  const list = element("ul", "");
  const more = element("button", "more");
  /** @param {number} count */
  function extend(count) {
    const shown = list.childElementCount;
    const rows = items.slice(shown, shown + count).map((item) => element("li", "", row(item)));
    list.append(...rows);
    const left = items.length - list.childElementCount;
    more.textContent = `${NUMBERS.format(left)} more`;
    more.hidden = left === 0;
    return rows;
  }
  extend(first);
  more.addEventListener("click", () => extend(LONG_PAGE)[0].querySelector("button")?.focus());
  return element("div", "", list, more);
}

/** @param {string} heading @param {number} count @param {HTMLElement} content */
function section(heading, count, content) {
  const title = element("h3", "", `${heading} `, element("span", "quiet", NUMBERS.format(count)));
  return element("section", "", title, content);
}

/** A note's title, which unfolds to the rest of its text. @param {Note} note @param {boolean} open */
function noteView(note, open) {
  const lines = note.text.trim().split(/\r?\n/);
  if (lines[0].replace(/^#+\s*/, "") === note.title) lines.shift();
  const body = lines.flatMap((line, n) => {
    const heading = /^#{2,} +(.+)/.exec(line);
    if (!line.trim() && (n === 0 || lines[n - 1].startsWith("##"))) return [];
    return [heading ? element("strong", "", heading[1]) : element("span", "", line)];
  });
  const view = element(
    "details",
    "note",
    element("summary", "", element("span", "kind", note.kind), " ", note.title),
    element("p", "text", ...body),
    element("code", "quiet", `postil note show ${note.id}`),
  );
  view.toggleAttribute("open", open);
  return view;
}

/** @param {string} heading @param {Note[]} notes @param {boolean} open */
function noteSection(heading, notes, open) {
  return section(heading, notes.length, paged(notes, SHORT_PAGE, (note) => noteView(note, open)));
}

/** The notes of the folders around `path`, the nearest first. @param {Index} index @param {string} path */
function inheritedNotes(index, path) {
  return index.folders
    .filter((folder) => folder.path !== path && contains(folder.path, path))
    .sort((a, b) => b.path.length - a.path.length)
    .map(({ path, notes }) => noteSection(`Notes on ${path ? `${path}/` : "the whole project"}`, notes, false));
}

/** @param {Index} index @param {Edge} edge */
function couplingRows(index, edge) {
  const explained = index.links
    .get(edge.from)
    ?.some((link) => link.path === edge.to && !UNDIRECTED.has(link.edge.kind) && link.edge.kind !== "drives");
  const remark = [edge.evidence, explained ? "" : "no direct link in the code"].filter(Boolean).join("; ");
  const rows = [fileRow(edge.from, NUMBERS.format(edge.count)), fileRow(edge.to, "", remark)];
  return element("div", "group", ...rows);
}

/** @param {number} files @param {number} folders */
function filesAndFolders(files, folders) {
  if (folders === 0) return counted(files, "file");
  if (files === 0) return counted(folders, "folder");
  return `${counted(files, "file")} and ${counted(folders, "folder")}`;
}

/**
 * `folder` is the one on the map, and `role` is the one shown, or empty for all.
 * @type {{label: string,
 *   list: (index: Index, folder: Entry, measure: Measure, role: string) => Listing}[]}
 */
const RANKINGS = [
  {
    label: "Hot spots",
    list(_, { files }, measure) {
      const ranked = hotSpots(files, measure);
      return {
        caption: `${counted(ranked.length, "file")} with ${measure.label.toLowerCase()}`,
        meaning: measure.meaning + (measure.countsCommits ? " Changelogs are left out." : ""),
        content: paged(ranked, LONG_PAGE, (file) => fileRow(file.path, NUMBERS.format(measure.of(file)))),
      };
    },
  },
  {
    label: "Couplings",
    list(index, { files }, _, role) {
      const edges = couplings(index, new Set(files.map((file) => file.path)), role);
      return {
        caption: `${counted(edges.length, "pair")} changed together`,
        content: paged(edges, LONG_PAGE, (edge) => couplingRows(index, edge)),
      };
    },
  },
  {
    label: "Notes",
    list(index, folder) {
      const folders = foldersWithin(index.folders, folder.path);
      const files = folder.files.filter((file) => file.notes.length > 0);
      files.sort((a, b) => b.notes.length - a.notes.length);
      const noted = [...folders, ...files];
      return {
        caption: `${counted(countNotes(noted), "note")} on ${filesAndFolders(files.length, folders.length)}`,
        content: paged(noted, LONG_PAGE, (place) => {
          const row = folders.includes(place) ? folderRow(place.path) : fileRow(place.path);
          return element("div", "group", row, paged(place.notes, SHORT_PAGE, (note) => noteView(note, false)));
        }),
      };
    },
  },
  {
    label: "Cycles",
    list(index, { files }) {
      const paths = new Set(files.map((file) => file.path));
      const cycles = index.cycles.filter((cycle) => cycle.some((path) => paths.has(path)));
      cycles.sort((a, b) => b.length - a.length);
      return {
        caption: counted(cycles.length, "dependency cycle"),
        content: paged(cycles, LONG_PAGE, (cycle) =>
          section("Files in the cycle", cycle.length, paged(cycle, SHORT_PAGE, fileRow)),
        ),
      };
    },
  },
];

/** @param {ReturnType<typeof search>} found @returns {Listing} */
function searchResults(found) {
  const folders = found.filter((place) => place.isFolder).length;
  return {
    caption: `${filesAndFolders(found.length - folders, folders)} found`,
    content: paged(found, LONG_PAGE, ({ path, isFolder, reason }) =>
      isFolder ? folderRow(path, reason) : fileRow(path, "", reason),
    ),
  };
}

/** Empty facts are left out. @param {[string, string | number][]} pairs */
function facts(pairs) {
  const rows = pairs
    .filter(([, value]) => value !== "")
    .flatMap(([name, value]) => [
      element("dt", "quiet", name),
      element("dd", "", typeof value === "number" ? NUMBERS.format(value) : value),
    ]);
  return element("dl", "", ...rows);
}

/** @param {string} text */
function detailsHeading(text) {
  const heading = element("h2", "", ...breakable(text));
  heading.tabIndex = -1;
  return heading;
}

/** One section for each heading, with unfamiliar kinds last. @param {Link[]} links */
function linkSections(links) {
  /** @type {Map<string, Link[]>} */
  const groups = new Map([...HEADINGS.values()].flat().map((heading) => [heading, []]));
  for (const link of links) {
    const { kind, to } = link.edge;
    const [outward, inward] = HEADINGS.get(kind) ?? [`${kind} (to)`, `${kind} (from)`];
    const heading = link.path === to ? outward : inward;
    if (!groups.has(heading)) groups.set(heading, []);
    groups.get(heading)?.push(link);
  }
  /** @param {Link} link */
  const row = ({ path, edge }) =>
    fileRow(path, edge.count > 1 ? NUMBERS.format(edge.count) : "", edge.evidence);
  return [...groups]
    .filter(([, group]) => group.length > 0)
    .map(([heading, group]) => section(heading, group.length, paged(group, SHORT_PAGE, row)));
}

/** @param {Index} index @param {FileNode} file */
function fileDetails(index, file) {
  const { path, notes, state } = file;
  const parts = [
    detailsHeading(path),
    facts([
      ["Role", file.role],
      ["Lines", file.lines],
      ["Recent commits", file.commits],
      ["Recent fixes", file.fixes],
      ["Direct dependents", file.dependents],
      ["Reach (direct or not)", file.reach],
      ["Effects", file.effects.join(", ")],
    ]),
  ];
  if (notes.length > 0) parts.push(noteSection("Notes", notes, true));
  parts.push(...inheritedNotes(index, path), ...linkSections(index.links.get(path) ?? []));
  if (state.length > 0) {
    const names = paged(state, SHORT_PAGE, (name) => element("code", "", name));
    parts.push(section("State that it mutates", state.length, names));
  }
  for (const cycle of index.cycles.filter((members) => members.includes(path))) {
    const others = cycle.filter((member) => member !== path);
    parts.push(section("In a cycle with", others.length, paged(others, SHORT_PAGE, fileRow)));
  }
  return parts;
}

/**
 * The contents are listed because the map has no room for the smallest.
 * @param {Index} index @param {Entry} folder
 */
function folderDetails(index, folder) {
  /** @param {Entry} entry */
  function row({ path, lines, isFolder }) {
    const name = element("span", "path", ...breakable(baseName(path)), isFolder ? "/" : "");
    const button = element("button", "row", name, element("span", "figure", NUMBERS.format(lines)));
    button.dataset[isFolder ? "folder" : "file"] = path;
    return button;
  }
  const notes = index.folders.find(({ path }) => path === folder.path)?.notes;
  return [
    detailsHeading(folder.path ? `${folder.path}/` : index.name),
    facts([
      ["Files", folder.files.length],
      ["Lines", folder.lines],
      ["Notes", countNotes([...foldersWithin(index.folders, folder.path), ...folder.files])],
    ]),
    ...(notes ? [noteSection("Notes", notes, true)] : []),
    ...inheritedNotes(index, folder.path),
    element("p", "quiet advice", "Select a file to see its notes and links, or a folder to zoom in."),
    section("Contents, by lines", folder.children.length, paged(folder.children, LONG_PAGE, row)),
  ];
}
