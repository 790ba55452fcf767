const tags = [
  ["<think>", "</think>"],
  ["<thinking>", "</thinking>"],
  ["[THINK]", "[/THINK]"],
] as const;

/** Takes the thinking out of a reply that starts with it in tags, however the stream cuts them. */
export class ThinkTags {
  /** What stood between the tags. */
  thought = "";
  private state: "start" | "inside" | "after" | "text" = "start";
  private held = "";
  private closing = "";

  /** Returns as much as is known to be the answer. */
  push(delta: string): string {
    switch (this.state) {
      case "start": {
        this.held += delta;
        const start = this.held.trimStart();
        const tag = tags.find(([opening]) => start.startsWith(opening));
        if (!tag) return tags.some(([opening]) => opening.startsWith(start)) ? "" : this.end();
        [this.state, this.closing, this.held] = ["inside", tag[1], ""];
        return this.push(start.slice(tag[0].length));
      }
      case "inside": {
        const from = Math.max(0, this.thought.length - this.closing.length);
        this.thought += delta;
        const at = this.thought.indexOf(this.closing, from);
        if (at < 0) return "";
        const rest = this.thought.slice(at + this.closing.length);
        [this.state, this.thought] = ["after", this.thought.slice(0, at)];
        return this.push(rest);
      }
      case "after":
        if (delta.trim()) this.state = "text";
        return delta.trimStart();
      case "text":
        return delta;
    }
  }

  /** Returns what was held back in case it began a tag. */
  end(): string {
    const { held } = this;
    [this.state, this.held] = ["text", ""];
    return held;
  }
}
