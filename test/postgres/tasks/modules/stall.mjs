export default {
  description: "Has its first step charged, and then never begins the second.",
  async *run() {
    yield { type: "reserve", inputTokens: 10 };
    yield { type: "usage", inputTokens: 10, outputTokens: 20 };
    yield { type: "continue" };
    await new Promise(() => {});
  },
};
