import { execFileSync, spawn, spawnSync } from "node:child_process";
import { once } from "node:events";
import { closeSync, openSync, rmSync, statfsSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { adopt, onCleanUp, tempDir } from "./cleanup";

export const megabyte = 2 ** 20;

const isRoot = process.getuid?.() === 0;

/** Whether a file system can be mounted here. CI as root must have one, and fails where it has not. */
export function canMount(): boolean {
  if (isRoot && process.env.CI === "true") return true;
  // The trial's mount is in a namespace of its own, and goes with it.
  const trial = spawnSync("unshare", [isRoot ? "-m" : "-rm", "mount", "-t", "tmpfs", "berth-test", tmpdir()]);
  if (trial.status !== 0)
    process.stderr.write(
      "\nSKIPPED: THE TESTS OF A FULL DISK. They need Linux, and root or `unshare -rm`.\n\n",
    );
  return trial.status === 0;
}

async function mount(megabytes: number): Promise<string> {
  const folder = tempDir();
  const args = ["-t", "tmpfs", "-o", `size=${megabytes}m`, "berth-test", folder];
  if (isRoot) {
    execFileSync("mount", args);
    onCleanUp(() => execFileSync("umount", ["--lazy", folder]));
    return folder;
  }
  // The mount lasts as long as this process, through which others reach it.
  const holder = spawn("unshare", ["-rm", "sh", "-c", 'mount "$@"; echo; exec cat', "sh", ...args]);
  void adopt(holder);
  await once(holder.stdout, "data");
  return `/proc/${holder.pid}/root${folder}`;
}

/** A real file system of this size, which is gone after the file's tests. */
export async function smallDisk(megabytes: number) {
  const folder = await mount(megabytes);
  const { blocks, bsize } = statfsSync(folder);
  if (blocks * bsize !== megabytes * megabyte) throw new Error(`${folder} is not the disk that was mounted.`);

  const filler = join(folder, "filler");
  const freeBytes = () => statfsSync(folder).bavail * bsize;
  return {
    folder,
    freeBytes,
    /** Takes all but `leave` bytes, as another program would. */
    fill(leave = 0) {
      const file = openSync(filler, "a");
      const block = Buffer.alloc(megabyte);
      try {
        for (let more; (more = freeBytes() - leave) > 0;) writeSync(file, block, 0, Math.min(more, megabyte));
      } catch (error) {
        if (error.code !== "ENOSPC") throw error;
      } finally {
        closeSync(file);
      }
    },
    /** Gives back what `fill` took. */
    empty: () => rmSync(filler, { force: true }),
  };
}
