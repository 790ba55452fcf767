/** Under `npm run test:all`: every combination, where `npm test` takes one, and the slow variations. */
export const fullMatrix = process.env.TEST_MATRIX === "all";
