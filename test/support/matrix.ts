/** Under `npm run test:all`: every combination, where `npm test` takes one, and the slowest tests. */
export const fullMatrix = process.env.TEST_MATRIX === "all";
