// npm run chaos -- [--seed 1] [--tasks 20000] [--faults 200] [--only connector]
import { parseArgs } from "node:util";
import { allKinds, runChaos } from "./chaos";

const option = (fallback: number) => ({ type: "string", default: String(fallback) }) as const;
const { values } = parseArgs({
  options: {
    seed: option(1),
    tasks: option(20000),
    faults: option(200),
    only: { type: "string", default: "" },
  },
});

const { breaches, ...report } = await runChaos({
  seed: Number(values.seed),
  tasks: Number(values.tasks),
  faults: Number(values.faults),
  kinds: allKinds.filter((kind) => kind.includes(values.only)),
  say: console.log,
});
console.log(report);
console.log(
  breaches.length === 0
    ? "No promise was broken."
    : `${breaches.length} breaches:\n${breaches.slice(0, 30).join("\n")}`,
);
process.exitCode = breaches.length === 0 ? 0 : 1;
