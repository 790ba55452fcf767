// Results go to standard output and all else to standard error, so that a command can be piped.

export interface OutputOptions {
  json?: boolean;
}

/** Another party's text must not be able to drive the terminal. */
export const forTerminal = (text: string) => text.replace(/[^\P{Cc}\n\t]/gu, "");

export const note = (text: string) => console.error(forTerminal(text));

export const printResult = ({ json }: OutputOptions, value: unknown, text: string) =>
  console.log(json ? JSON.stringify(value) : forTerminal(text));

/** Says how far a long job is: on one line at a terminal, and now and then in a log. */
export function createProgress() {
  const { isTTY } = process.stderr;
  let shownAt = isTTY ? 0 : Date.now();
  return {
    show(text: string) {
      if (Date.now() - shownAt < (isTTY ? 100 : 2000)) return;
      shownAt = Date.now();
      process.stderr.write(isTTY ? `\r\x1b[K${text}` : `${text}\n`);
    },
    clear: () => void (isTTY && process.stderr.write("\r\x1b[K")),
  };
}
