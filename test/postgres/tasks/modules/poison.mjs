export default {
  description: "Says that its work can be found again, and kills its process.",
  async *run() {
    yield { type: "note", note: { kind: "memo", name: "job", value: 1 }, reattachable: true };
    process.kill(process.pid, "SIGKILL");
  },
};
