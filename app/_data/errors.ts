import { ApiError } from "@/lib/api-client";

export const statusOf = (error: unknown) => (error instanceof ApiError ? error.status : undefined);

/** fetch() throws a TypeError when it gets no reply, in words that differ by browser. */
export const messageOf = (error: unknown) =>
  error instanceof Error && !(error instanceof TypeError)
    ? error.message
    : "Berth could not be reached. Check your connection, and try again.";
