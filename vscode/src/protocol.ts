// The parts of the server's answers that the extension reads. Lines count from 1.

export interface Anchor {
  path: string;
  symbol: string | null;
  line: number | null;
  state: string;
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
  proposal: { action: string; notes: string[]; rationale: string } | null;
}

export interface Candidate {
  path: string;
  score: number;
  reasons: { text: string }[];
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

/** What each `postil.*` command returns. */
export interface Answers extends Record<Action, unknown> {
  notes: { root: string; notes: Note[] };
  review: { root: string; notes: Note[] };
  impact: { root: string; given: string[]; candidates: Candidate[] };
  search: { hits: Hit[]; partial: boolean };
  status: Status;
}

export type Action =
  | `${"add" | "edit" | "confirm" | "share" | "approve" | "reject" | "remove"}Note`
  | `show${"History" | "Commit" | "Impact"}`;
