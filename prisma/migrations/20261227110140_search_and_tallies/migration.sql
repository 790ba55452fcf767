-- CreateTable
CREATE TABLE "passages" (
    "task_id" UUID NOT NULL,
    "number" INTEGER NOT NULL,
    "workspace_id" UUID NOT NULL,
    "seq" INTEGER NOT NULL,
    "signature" BYTEA NOT NULL,
    "text" TEXT NOT NULL,
    "tails" TEXT,

    CONSTRAINT "passages_pkey" PRIMARY KEY ("task_id","number")
);

-- CreateTable
CREATE TABLE "tallies" (
    "workspace_id" UUID NOT NULL,
    "created_at" TIMESTAMPTZ(3) NOT NULL,
    "agent_id" UUID NOT NULL,
    "key_id" UUID NOT NULL,
    "state" TEXT NOT NULL,
    "tasks" INTEGER NOT NULL,
    "duration_ms" BIGINT NOT NULL,

    CONSTRAINT "tallies_pkey" PRIMARY KEY ("workspace_id","created_at","agent_id","key_id","state")
);

-- CreateIndex
CREATE INDEX "passages_workspace_id_task_id_idx" ON "passages"("workspace_id", "task_id");

-- AddForeignKey
ALTER TABLE "passages" ADD CONSTRAINT "passages_task_id_fkey" FOREIGN KEY ("task_id") REFERENCES "tasks"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- AddForeignKey
ALTER TABLE "tallies" ADD CONSTRAINT "tallies_workspace_id_fkey" FOREIGN KEY ("workspace_id") REFERENCES "workspaces"("id") ON DELETE CASCADE ON UPDATE CASCADE;

-- What Prisma's schema language cannot say.

-- A search reads every signature, and some texts. Neither is worth unpacking each time.
ALTER TABLE "passages" ALTER COLUMN "signature" SET STORAGE PLAIN, ALTER COLUMN "text" SET STORAGE EXTERNAL;

-- Tasks that are already deleted are counted from the ledger. An id begins with the time at which it was made.
INSERT INTO "tallies" ("workspace_id", "created_at", "agent_id", "key_id", "state", "tasks", "duration_ms")
SELECT "workspace_id", to_timestamp("made_ms" / 900000 * 900), "agent_id", "key_id",
  CASE "outcome" WHEN 'complete' THEN 'completed' WHEN 'fault' THEN 'failed' WHEN 'reject' THEN 'rejected' ELSE 'unknown' END,
  count(*), sum(greatest("ended_ms" - "made_ms", 0))
FROM (
  SELECT DISTINCT ON ("task_id") "workspace_id", "agent_id", "key_id", "outcome",
    ('x' || left(replace("task_id"::text, '-', ''), 12))::bit(48)::bigint AS "made_ms",
    (date_part('epoch', "created_at") * 1000)::bigint AS "ended_ms"
  FROM "ledger" l WHERE "step" IS NOT NULL AND NOT EXISTS (SELECT FROM "tasks" WHERE "id" = l."task_id")
  ORDER BY "task_id", "turn" DESC, "step" DESC
) "last_steps"
GROUP BY 1, 2, 3, 4, 5;
