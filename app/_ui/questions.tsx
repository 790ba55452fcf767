"use client";

import { useLayoutEffect, useSyncExternalStore } from "react";
import { onQuestion, openQuestion } from "./ask";
import { Button } from "./button";
import { Callout } from "./callout";
import { Dialog, DialogActions } from "./dialog";
import { guardLeaving } from "./use-leave-warning";

export function Questions() {
  const question = useSyncExternalStore(onQuestion, openQuestion, openQuestion);
  // A layout effect, so as to hear of Back before the router does.
  useLayoutEffect(guardLeaving, []);
  if (!question) return null;

  const { title, description, warnings, yes, no, answer } = question;
  return (
    <Dialog title={title} description={description} onClose={() => answer(false)}>
      {warnings?.map((warning) => (
        <Callout key={warning} tone="warn">
          {warning}
        </Callout>
      ))}
      <DialogActions>
        <Button onClick={() => answer(false)}>{no}</Button>
        <Button variant="danger" onClick={() => answer(true)}>
          {yes}
        </Button>
      </DialogActions>
    </Dialog>
  );
}
