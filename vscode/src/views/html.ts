// Builds HTML in which stored text stays text: `html` escapes whatever it did not make itself.

export class Html {
  constructor(readonly source: string) {}
}

export type Part = Html | string | number | null | undefined | false | Part[];

export function html(strings: TemplateStringsArray, ...parts: Part[]): Html {
  return new Html(strings.map((text, index) => text + sourceOf(parts[index])).join(""));
}

function sourceOf(part: Part): string {
  if (part instanceof Html) {
    return part.source;
  }
  if (Array.isArray(part)) {
    return part.map(sourceOf).join("");
  }
  return String(part === false ? "" : (part ?? "")).replace(/[&<>"']/g, (mark) => `&#${mark.charCodeAt(0)};`);
}

/** Only to the web, and its title shows where. */
export function webLink(text: string, url: string | null): Html {
  return url && /^https?:\/\//.test(url) ? html`<a href="${url}" title="${url}">${text}</a>` : html`${text}`;
}

/** A message or a note, with its hard-wrapped lines joined so that it fits any width. */
export function prose(text: string): Html {
  const blocks = text.replace(/\r\n?/g, "\n").split(/^\s*```.*$/m);
  return html`${blocks.map((block, index) => (index % 2 ? code(block) : block.split(/\n\s*\n/).map(paragraph)))}`;
}

function code(text: string): Html {
  const lines = text.replace(/^\n+|\s+$/g, "").split("\n");
  const indent = Math.min(...lines.map((line) => line.search(/\S/)).filter((column) => column >= 0));
  return html`<pre>${lines.map((line) => line.slice(indent)).join("\n")}</pre>`;
}

function paragraph(text: string): Part {
  const lines = text.split("\n").filter((line) => line.trim());
  if (lines.length > 0 && lines.every((line) => /^( {4}|\t)/.test(line))) {
    return code(text);
  }
  // A heading, a list item and a line like `Key: value` each start anew.
  const pieces = lines
    .join("\n")
    .split(/\n(?=\s*(?:[-*•] |\d+[.)] |#+ |[A-Z][\w-]+: |\[\d+\]))|(?<=^#+ .*)\n/m);
  return pieces.filter(Boolean).map((piece) => {
    const [, heading] = /^#+ (.*)/.exec(piece) ?? [];
    const [, item] = /^\s*[-*•] (.*)/s.exec(piece) ?? [];
    if (heading) {
      return html`<p><b>${inline(heading)}</b></p>`;
    }
    return item ? html`<p class="item">${inline(item)}</p>` : html`<p>${inline(piece)}</p>`;
  });
}

export function inline(text: string): Part {
  return text.split(/(`+[^`]+`+|https?:\/\/[^\s<>]*[^\s<>.,;:)\]'"])/).map((piece, index) => {
    if (index % 2 === 0) {
      return piece;
    }
    return piece.startsWith("`") ? html`<code>${piece.replaceAll("`", "")}</code>` : webLink(piece, piece);
  });
}
