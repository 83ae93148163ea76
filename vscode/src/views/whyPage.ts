// What the Why view says.

import { posix } from "node:path";
import type { Story } from "../history/cursor";
import type { Visit } from "../history/diffs";
import { describeGuards, writer } from "../notes/note";
import type { Note, Step, Timeline } from "../protocol";
import { count, facts, short } from "../words";
import { difference } from "./difference";
import { type Html, html, inline, type Part, prose, webLink } from "./html";

/** What a click asks for. The page holds these as JSON, and sends them back. */
export type Click =
  | { open: "step" | "commit"; sha: string }
  | { open: "files" }
  | { open: "document"; path: string }
  | { open: "note"; id: string };

const LONG_MESSAGE = 1200;

export function whyPage({ timeline, visit, isHeld, problem }: Story): Html {
  const lead = timeline?.steps.find(({ sha }) => sha === timeline.explained_by) ?? timeline?.steps[0];
  const open = visit?.change.commit;
  if (!timeline) {
    const hint = problem ?? "Put the cursor on a line of a file in a git repository.";
    return html`${open ? commit(open, visit) : quiet(hint)}`;
  }
  // In a diff, its own commit is told too: alone while the cursor is where it opened, else after the line's.
  const own = timeline.steps.find(({ sha }) => sha === open?.sha);
  const first = isHeld ? (own ?? open) : lead;
  return html`${[
    timeline.uncommitted &&
      !isHeld &&
      quiet(lead ? "Edited, not committed yet. Before that:" : "Not committed yet."),
    first && commit(first, first.sha === open?.sha ? visit : undefined),
    context(timeline),
    timeline.partial_reason && quiet(`This history is partial: ${timeline.partial_reason}.`),
    open &&
      open.sha !== first?.sha &&
      section("The commit in this diff", commit({ ...open, before: null, after: null }, visit)),
  ]}`;
}

/** Such as `billing.py:6`, for the view's heading. */
export function placeOf({ path, line, end_line, revision }: Timeline): string {
  const lines = end_line > line ? `${line}-${end_line}` : line;
  return `${posix.basename(path)}:${lines}${revision ? ` at ${short(revision)}` : ""}`;
}

function commit(step: Step, visit?: Visit): Html {
  const { pull_request: pull } = step;
  const links = [
    visit
      ? button(count(visit.change.files.length, "file"), { open: "files" })
      : button("Open diff", { open: "step", sha: step.sha }),
    webLink(step.short, step.url),
    pull &&
      (pull.url !== null || !step.subject.includes(`#${pull.number}`)) &&
      webLink(`#${pull.number}`, pull.url),
    step.did && html`<span class="quiet">${step.did}</span>`,
  ].filter(Boolean);
  return html`<article>
    <h2>${inline(step.subject)}</h2>
    <p class="quiet">${facts(step.author, step.day)}</p>
    <p class="links">${links.map((link) => html`<span>${link}</span>`)}</p>
    ${message(step)}
    ${step.before !== null && step.before.trim() !== step.after?.trim() && change(step)}
    ${step.prompt && section("Prompt", html`<blockquote>${prose(step.prompt)}</blockquote>`)}
    ${pull?.reason && !says(step.body, pull.reason) && section(`Pull request #${pull.number}`, prose(pull.reason))}
    ${pull?.issues.map(({ number, title, url }) => html`<p>Closes ${webLink(`#${number}`, url)}: ${inline(title)}</p>`)}
  </article>`;
}

/** Whole, unless it would bury all else. Then the part about this code leads, and the rest is a click away. */
function message({ body, reason }: Step): Part {
  if (body && reason && body.length > LONG_MESSAGE) {
    return html`${prose(reason)}<details><summary>Whole message</summary>${prose(body)}</details>`;
  }
  // A reason may come from a trailer.
  return [reason && !says(body, reason) && prose(reason), body && prose(body)];
}

/** By the excerpt's first words, since it may have been cut or reflowed. */
function says(text: string | null, excerpt: string): boolean {
  const letters = (words: string): string => words.replace(/[^\p{L}\p{N}]/gu, "");
  return letters(text ?? "").includes(letters(excerpt).slice(0, 40));
}

function change(step: Step): Html {
  const [before = "", after = ""] = [step.before, step.after].map((text) => text?.trim());
  const { start, tail } = difference(before, after);
  const marked = (text: string): Part => {
    const end = text.length - tail;
    return start + tail > 0
      ? html`${text.slice(0, start)}<mark>${text.slice(start, end)}</mark>${text.slice(end)}`
      : text;
  };
  return html`<div class="change"><del>${marked(before)}</del>${after && html`<ins>${marked(after)}</ins>`}</div>`;
}

function context({ discussion, documents, reverted, notes }: Timeline): Part {
  const comments = discussion.map(
    ({ author, text, url, reply }) =>
      html`<blockquote class="${reply ? "reply" : ""}"><p><b>${webLink(author, url)}</b></p>${prose(text)}</blockquote>`,
  );
  const records = documents.map(
    ({ path, title, status }) =>
      html`<p>${button(title, { open: "document", path })} <span class="quiet">${status}</span></p>`,
  );
  const reverts = reverted.map(
    ({ sha, message }) => html`<p>${inline(message)} ${button("Open diff", { open: "commit", sha })}</p>`,
  );
  return [
    comments.length > 0 && section("In review", comments),
    records.length > 0 && section("Decision records", records),
    reverts.length > 0 && section("Tried and reverted", reverts),
    notes.length > 0 && section("Notes", notes.map(note)),
  ];
}

function note(note: Note): Html {
  const isStale = note.anchors.some(({ state }) => state === "stale");
  return html`<blockquote>
    ${prose(note.text)} ${describeGuards(note).map(({ rule, pattern }) => html`<p>${rule}: <code>${pattern}</code></p>`)}
    <p class="quiet">${button(note.kind, { open: "note", id: note.id })} · ${facts(writer(note), isStale && "stale")}</p>
  </blockquote>`;
}

function section(title: string, content: Part): Html {
  return html`<section><h3>${title}</h3>${content}</section>`;
}

function quiet(text: string): Html {
  return html`<p class="quiet">${text}</p>`;
}

function button(text: string, click: Click): Html {
  return html`<button data-click="${JSON.stringify(click)}">${text}</button>`;
}
