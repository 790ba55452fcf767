import { shortId } from "../_ui/format";

/** What to call an agent or a key that may be gone. Of one that 0.1.0 deleted, only the id is known. */
export function nameOf(id: string, name: string | null, deleted: boolean): string {
  return deleted || name === null ? `${name ?? shortId(id)} (deleted)` : name;
}
