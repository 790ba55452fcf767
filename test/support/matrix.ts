/** Under `npm run test:all`: every combination, where `npm test` takes one. */
export const fullMatrix = process.env.TEST_MATRIX === "all";
