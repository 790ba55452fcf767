import { megabyte, type Reserve } from "./reserve";

/** Left for the turns that are running when new work stops. */
const marginBytes = 16 * megabyte;
/** Free pages serve only their own table, so however many there are, the disk itself must have this much. */
const floorBytes = 4 * megabyte;
/** How long the disk counts as tight after something did not fit. */
const tightMs = 10 * 60_000;

/** Says what fits on the embedded store's disk. It asks the disk each time, so no flood of writes outruns it. */
export class Room {
  /** How much has gone into the write-ahead log, which is about as much as has gone into the tables. */
  loggedBytes = 0;
  /** When something last did not fit. */
  shortAt = -Infinity;
  private reusable = { bytes: 0, loggedBytes: 0 };

  constructor(readonly reserve: Reserve) {}

  get isTight(): boolean {
    return performance.now() - this.shortAt < tightMs;
  }

  fitsNewWork(bytes: number): boolean {
    return this.fits(bytes + marginBytes, floorBytes);
  }

  /** Until the next checkpoint, what a statement writes is on the disk twice: in its table, and in the log. */
  fitsStatement(bytes: number): boolean {
    return this.fits(2 * bytes + floorBytes, bytes);
  }

  /** Makes the reserve whole if it can, and notices a disk that has filled while nobody asked. */
  refresh(): void {
    this.reserve.refill();
    this.fitsNewWork(0);
  }

  /** Counts pages that deletions have freed inside the store's files. */
  setReusable(bytes: number): void {
    this.reusable = { bytes, loggedBytes: this.loggedBytes };
  }

  markShort(): void {
    this.shortAt = performance.now();
  }

  private fits(bytes: number, bytesOnDisk: number): boolean {
    const spare = this.reserve.spareBytes();
    const reusable = Math.max(0, this.reusable.bytes - (this.loggedBytes - this.reusable.loggedBytes));
    const fits = spare >= bytesOnDisk && spare + reusable >= bytes;
    if (!fits) this.markShort();
    return fits;
  }
}
