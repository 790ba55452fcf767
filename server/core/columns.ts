/**
 * A text column takes neither \u0000 nor a lone surrogate, but a caller's string may hold both.
 * Escaping it as JSON does keeps it whole, and leaves ordinary text as it is.
 */
export const toColumn = (text: string) => JSON.stringify(text).slice(1, -1);

export const fromColumn = (column: string): string => JSON.parse(`"${column}"`);
