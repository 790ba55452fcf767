/** Questions that any code can put to the user, and await. <Questions> shows them. */

export interface Question {
  title: string;
  description?: string;
  warnings?: string[];
  /** The labels of the two buttons. */
  yes: string;
  no: string;
}

let open: (Question & { answer(yes: boolean): void }) | undefined;
const listeners = new Set<() => void>();

function show(question: typeof open) {
  open = question;
  for (const listener of listeners) listener();
}

/** A question that is still open is answered with no. */
export function ask(question: Question): Promise<boolean> {
  open?.answer(false);
  return new Promise((resolve) =>
    show({
      ...question,
      answer(yes) {
        show(undefined);
        resolve(yes);
      },
    }),
  );
}

export const openQuestion = () => open;

export function onQuestion(listener: () => void) {
  listeners.add(listener);
  return () => void listeners.delete(listener);
}
