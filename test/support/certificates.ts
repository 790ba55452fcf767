import { execFileSync } from "node:child_process";
import { join } from "node:path";
import { tempDir } from "./cleanup";

/** A private certificate authority. Keys and certificates are given as paths. */
export function newAuthority() {
  const folder = tempDir();
  function make(name: string, ...more: string[]) {
    const [cert, key] = [join(folder, `${name}.crt`), join(folder, `${name}.key`)];
    const request = "req -x509 -nodes -days 2 -newkey ec -pkeyopt ec_paramgen_curve:prime256v1".split(" ");
    execFileSync("openssl", [...request, "-subj", `/CN=${name}`, "-out", cert, "-keyout", key, ...more], {
      stdio: "pipe",
    });
    return { cert, key };
  }
  const own = make("authority");
  return { cert: own.cert, issue: (name: string) => make(name, "-CA", own.cert, "-CAkey", own.key) };
}
