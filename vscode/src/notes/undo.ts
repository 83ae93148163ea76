// Says what was done to a note, with a button that takes it back.

import type * as vscode from "vscode";
import { inform } from "../messages";
import type { Note } from "../protocol";
import type { Server } from "../server";

export function announceSaved(server: Server, place: vscode.Uri, { id, title }: Note): void {
  inform(`Saved “${title}”.`, { Undo: () => server.change("removeNote", place, id) });
}

/** The server refuses the undo if the note has changed again. */
export function announceEdited(server: Server, place: vscode.Uri, note: Note, textBefore: string): void {
  inform(`Saved “${note.title}”.`, {
    Undo: () => server.change("editNote", place, note.id, textBefore, { seen: note.text }),
  });
}

export function announceTrashed(server: Server, place: vscode.Uri, { id, title }: Note): void {
  inform(`Moved “${title}” to the trash.`, { Undo: () => server.change("restoreNote", place, id) });
}
