-- CreateTable
CREATE TABLE "mcp_requests" (
    "id" TEXT NOT NULL,
    "task_id" UUID NOT NULL,

    CONSTRAINT "mcp_requests_pkey" PRIMARY KEY ("id")
);

-- CreateIndex
CREATE INDEX "mcp_requests_task_id_idx" ON "mcp_requests"("task_id");

-- AddForeignKey
ALTER TABLE "mcp_requests" ADD CONSTRAINT "mcp_requests_task_id_fkey" FOREIGN KEY ("task_id") REFERENCES "tasks"("id") ON DELETE CASCADE ON UPDATE CASCADE;
