"use client";

import { Doorway } from "./_shell/doorway";
import { Button } from "./_ui/button";

export default function ErrorPage({ error }: { error: Error }) {
  return (
    <Doorway title="This page could not be shown" description={error.message}>
      <Button variant="primary" onClick={() => location.reload()}>
        Reload
      </Button>
    </Doorway>
  );
}
