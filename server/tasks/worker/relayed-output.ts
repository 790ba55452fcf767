import type { TaskEvent } from "../events";
import { Output } from "./output";

type Heading = Parameters<Output["text"]>[0];

/**
 * The output of a run that lives in a connector. Each write also stores how far into the run's messages it reaches.
 * A worker that takes the run over is sent them all again, and passes over those that the log has.
 */
export class RelayedOutput extends Output {
  private position = 0;
  private isStored = false;
  /** The position of the latest output that no write has taken. */
  private reached: number | undefined;
  /** The texts that have begun in the log, each with the half of a character that was kept back. */
  private readonly begun = new Map<string, { heading: Heading; carry: string }>();

  /** Says which of the run's messages the next output comes from. */
  moveTo(position: number, storedPosition: number): void {
    this.position = position;
    this.isStored = position <= storedPosition;
  }

  override text(heading: Heading, delta: string, append?: boolean): void {
    if (!this.isStored) return this.add(() => super.text(heading, delta, append));
    if (delta)
      this.begun.set(heading.artifactId, { heading, carry: /[\ud800-\udbff]$/.exec(delta)?.[0] ?? "" });
  }

  override show(event: TaskEvent): void {
    if (!this.isStored) this.add(() => super.show(event));
  }

  override keep(event: Parameters<Output["keep"]>[0]): void {
    if (!this.isStored) this.add(() => super.keep(event));
  }

  override endTexts(): void {
    this.reopenTexts();
    super.endTexts();
  }

  override take(): TaskEvent[] {
    const events = super.take();
    if (this.reached !== undefined) events.push({ type: "relayed", position: this.reached });
    this.reached = undefined;
    return events;
  }

  private add(output: () => void): void {
    this.reopenTexts();
    output();
    this.reached = this.position;
  }

  private reopenTexts(): void {
    for (const { heading, carry } of this.begun.values()) super.text(heading, carry, true);
    this.begun.clear();
  }
}
