import { diskFullMessage, diskFullName } from "./database-errors";
import { BerthError } from "./errors";
import type { Log } from "./log";
import { startLoop, type Loop } from "./loop";

/** The refusal of new work. To a running turn it is an outage like any other, which it waits out. */
export class DiskFullError extends BerthError {
  override readonly name = diskFullName;

  constructor(message = diskFullMessage) {
    super("unavailable", message, { retryAfterSeconds: 30 });
  }
}

/** Of an error from the file system. */
export const isNoSpace = (error: unknown) =>
  /^(ENOSPC|EDQUOT)$/.test((error as NodeJS.ErrnoException | undefined)?.code ?? "");

/** Says in the log when the disk has filled, and when there is room again. */
export function reportRoom(disk: string, hasRoom: () => boolean, log: Log): Loop {
  let hadRoom = true;
  return startLoop({ name: "disk", everyMs: 250, log }, async () => {
    if (hasRoom() === hadRoom) return;
    hadRoom = !hadRoom;
    if (hadRoom) log.info(`${disk} has room again, and Berth takes new work`);
    else log.warn(`${disk} is full. Berth takes no new work until there is room: free some, or delete tasks`);
  });
}
