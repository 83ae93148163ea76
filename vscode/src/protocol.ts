// The parts of the server's answers that the extension reads. Lines count from 1.

export interface Anchor {
  path: string;
  symbol: string | null;
  line: number | null;
  folder: boolean;
  state: string;
}

export interface Guard {
  pattern: string;
  is_regex: boolean;
  action: string;
  language: string | null;
}

export interface Note {
  id: string;
  kind: string;
  title: string;
  text: string;
  file: string;
  place: string;
  by: string;
  author: string | null;
  created: string | null;
  anchors: Anchor[];
  guards: Guard[];
  proposal: { action: string; notes: string[]; rationale: string } | null;
}

export type Hit = { repo: string | null; repo_path: string | null; current: boolean } & (
  | { kind: "file"; path: string; line: number | null; symbol: string | null; excerpt: string | null }
  | { kind: "rule"; path: string; line: number; text: string }
  | { kind: "commit"; sha: string; subject: string; date: string; author: { name: string } }
  | { kind: "pull_request"; number: number; title: string; date: string; author: string; merged: boolean }
  | { kind: "correction"; text: string; places: { path: string; symbol: string | null }[] }
  | { kind: "note"; note: Note }
);

export interface Status {
  root: string | null;
  pending: number;
  mcp: { url: string; token_file: string } | null;
}

/** A commit, and what it did to the line in question. */
export interface Step {
  sha: string;
  short: string;
  subject: string;
  author: string;
  day: string;
  did: string | null;
  upkeep: boolean;
  path: string | null;
  line: number | null;
  before: string | null;
  after: string | null;
  reason: string | null;
  body: string | null;
  prompt: string | null;
  url: string | null;
  pull_request: {
    number: number;
    url: string | null;
    reason: string | null;
    issues: { number: number; title: string; url: string | null }[];
  } | null;
}

export interface Timeline {
  root: string;
  path: string;
  line: number;
  end_line: number;
  revision: string | null;
  uncommitted: boolean;
  partial_reason: string | null;
  explained_by: string | null;
  /** Newest first. */
  steps: Step[];
  skipped: { sha: string; reason: string; subject: string }[];
  discussion: { author: string; text: string; url: string | null; reply: boolean }[];
  documents: { path: string; title: string; status: string | null }[];
  reverted: { sha: string; message: string }[];
  notes: Note[];
}

export interface ChangedFile {
  path: string;
  status: string;
  renamed_from: string | null;
  added: number;
  removed: number;
  /** Revision URIs, or null for a side that does not exist. */
  before: string | null;
  after: string | null;
}

export interface Change {
  root: string;
  commit: Step;
  files: ChangedFile[];
  file: number | null;
  line: number;
  before_line: number;
}

export interface Blame {
  lines: { line: number; sha: string | null; text: string }[];
  commits: { sha: string; date: string; annotation: string; margin: string }[];
}

export interface Branch {
  root: string;
  base: string | null;
  given: string[];
  findings: { blocking: boolean; path: string; line: number; message: string; sha: string | null }[];
  callers: { symbol: string; path: string; line: number; text: string }[];
  twins: { path: string; line: number | null; twin_of: string }[];
  candidates: { path: string; score: number; reasons: { text: string }[] }[];
  tests: { path: string; command: string | null }[];
}

export type NoteAction =
  `${"add" | "edit" | "confirm" | "share" | "approve" | "reject" | "remove" | "restore" | "attach"}Note`;

/** What each `postil.*` command returns. A draft that `addNote` opens as a file has no answer to read. */
export interface Answers extends Record<NoteAction, Note>, Record<`show${"Commit" | "Impact"}`, unknown> {
  notes: { root: string; notes: Note[] };
  review: { root: string; notes: Note[] };
  branch: Branch;
  search: { hits: Hit[]; partial: boolean };
  status: Status;
  timeline: Timeline;
  change: Change;
  blame: Blame;
  read: { text: string };
}
