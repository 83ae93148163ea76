// Phrases that several views share.

export function count(number: number, noun: string): string {
  return `${number} ${noun}${number === 1 ? "" : "s"}`;
}

/** Leaves out what is missing or empty. */
export function facts(...all: (string | null | undefined | false)[]): string {
  return all.filter(Boolean).join(" · ");
}

export function short(sha: string): string {
  return sha.slice(0, 8);
}
