/** What both ends do with a connector's socket. */
import type { Socket } from "node:net";
import type { WebSocket } from "ws";

export const beatMs = (leaseSeconds: number) => Math.min(1000, leaseSeconds * 250);

/**
 * Pings, and cuts a socket on which nothing has come for half a lease. Any byte counts, since a pong may be behind a
 * large frame. It counts beats rather than time, so that a stall of this process is not held against the other.
 */
export function keepAlive(socket: WebSocket, stream: Socket, leaseSeconds: number): void {
  const patience = Math.max(3, (leaseSeconds * 500) / beatMs(leaseSeconds));
  let bytesRead = 0;
  let silentBeats = 0;
  const timer = setInterval(() => {
    silentBeats = stream.bytesRead > bytesRead || socket.isPaused ? 0 : silentBeats + 1;
    bytesRead = stream.bytesRead;
    if (silentBeats > patience) socket.terminate();
    else socket.ping();
  }, beatMs(leaseSeconds));
  socket.once("close", () => clearInterval(timer));
}

/** Frames that are sent in one turn of the event loop share one write. */
export function sendSoon(socket: WebSocket, stream: Socket, frame: string, onSent?: () => void): void {
  if (!stream.writableCorked) {
    stream.cork();
    setImmediate(() => stream.uncork());
  }
  socket.send(frame, onSent);
}
