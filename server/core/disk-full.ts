import { diskFullName } from "./database-errors";
import { BerthError } from "./errors";

/** The refusal of new work. To a running turn it is an outage like any other, which it waits out. */
export class DiskFullError extends BerthError {
  override readonly name = diskFullName;

  constructor(message = "The disk of Berth's database is full. Try again when its operator has made room.") {
    super("unavailable", message, { retryAfterSeconds: 30 });
  }
}
