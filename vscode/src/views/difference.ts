// The part of a line that a commit changed, in whole words.

export interface Difference {
  /** The words that both texts start with. */
  head: string[];
  /** How many characters both start with, and how many both end with. */
  start: number;
  tail: number;
}

export function difference(before: string, after: string): Difference {
  const [old = [], now = []] = [before, after].map((text) => text.match(/[\p{L}\p{N}_]+|./gsu) ?? []);
  const head = sharedStart(old, now);
  const end = sharedStart(old.slice(head.length).reverse(), now.slice(head.length).reverse());
  return { head, start: head.join("").length, tail: end.join("").length };
}

function sharedStart(one: string[], other: string[]): string[] {
  const end = one.findIndex((word, index) => word !== other[index]);
  return one.slice(0, end === -1 ? undefined : end);
}
