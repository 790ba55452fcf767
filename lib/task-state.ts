export const taskStates = [
  "submitted",
  "working",
  "input-required",
  "auth-required",
  "completed",
  "failed",
  "canceled",
  "rejected",
] as const;

export type TaskState = (typeof taskStates)[number];

export const pausedStates: readonly TaskState[] = ["input-required", "auth-required"];
export const endedStates: readonly TaskState[] = ["completed", "failed", "canceled", "rejected"];

export const isPaused = (state: TaskState) => pausedStates.includes(state);
export const isEnded = (state: TaskState) => endedStates.includes(state);
/** Nothing more happens to the task unless somebody acts. */
export const isAtRest = (state: TaskState) => isPaused(state) || isEnded(state);

/** The next move is the caller's. A task that awaits its owner's approval goes on without the caller. */
export const needsCaller = (state: TaskState) => isEnded(state) || state === "input-required";
