import { randomBytes } from "node:crypto";
import { closeSync, constants, fstatSync, ftruncateSync, openSync, statfsSync, writeSync } from "node:fs";
import { join } from "node:path";
import { isNoSpace } from "../disk-full";

export const megabyte = 2 ** 20;

/** What a write is for. The more it would cost to refuse it, the more of the reserve it may have. */
export type Need = "table" | "log" | "start";

/**
 * A file that holds room on the disk against other programs. It is given up a little at a time, at the moment
 * that the store needs it, since whatever is filling the disk would take the rest.
 */
export class Reserve {
  private readonly file: number;
  private readonly size: number;
  private readonly kept: Record<Need, number>;
  private held: number;

  /** The write-ahead log grows by a whole segment at a time: one may be needed to go on, and one to start. */
  constructor(
    private readonly folder: string,
    segmentBytes: number,
  ) {
    const { blocks, bsize } = statfsSync(folder);
    this.size = Math.floor(Math.min(2 * segmentBytes + 14 * megabyte, (blocks * bsize) / 4));
    this.kept = { table: this.size * 0.75, log: segmentBytes + 4 * megabyte, start: 0 };
    this.file = openSync(join(folder, "reserve"), constants.O_RDWR | constants.O_CREAT, 0o600);
    this.held = fstatSync(this.file).size;
  }

  /** What is free on the disk once the reserve is whole. */
  spareBytes(): number {
    return this.freeBytes() - Math.max(0, this.size - this.held);
  }

  /** What a write with this need could have. */
  bytesFor(need: Need): number {
    return this.freeBytes() + Math.max(0, this.held - this.kept[need]);
  }

  /** False if there is no more for this need. */
  release(need: Need): boolean {
    const left = this.held - megabyte / 4;
    if (left < this.kept[need]) return false;
    ftruncateSync(this.file, (this.held = left));
    return true;
  }

  /** Takes back what it lacks, but never the disk's last megabyte. */
  refill(): void {
    try {
      while (this.held < this.size && this.freeBytes() >= 2 * megabyte) {
        // Zeros would take no room on a file system that compresses.
        const bytes = randomBytes(Math.min(megabyte, this.size - this.held));
        this.held += writeSync(this.file, bytes, 0, bytes.length, this.held);
      }
    } catch (error) {
      if (!isNoSpace(error)) throw error;
    }
  }

  close(): void {
    closeSync(this.file);
  }

  private freeBytes(): number {
    const { bavail, bsize } = statfsSync(this.folder);
    return bavail * bsize;
  }
}
