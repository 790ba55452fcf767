ALTER TABLE "agents" ADD COLUMN "handle" TEXT NOT NULL DEFAULT (gen_random_uuid())::text;
CREATE UNIQUE INDEX "agents_workspace_id_handle_key" ON "agents"("workspace_id", "handle");

ALTER TABLE "providers" ADD COLUMN "handle" TEXT NOT NULL DEFAULT (gen_random_uuid())::text;
CREATE UNIQUE INDEX "providers_workspace_id_handle_key" ON "providers"("workspace_id", "handle");

ALTER TABLE "mcp_servers" ADD COLUMN "handle" TEXT NOT NULL DEFAULT (gen_random_uuid())::text;
CREATE UNIQUE INDEX "mcp_servers_workspace_id_handle_key" ON "mcp_servers"("workspace_id", "handle");

DROP INDEX "providers_workspace_id_idx";
DROP INDEX "mcp_servers_workspace_id_idx";

-- What exists gets a handle from its name. Of several with one name, the later ones get a number.
DO $$
DECLARE
  kind record;
  thing record;
  taken boolean;
  wanted text;
BEGIN
  FOR kind IN
    SELECT * FROM (VALUES ('agents', 'agent'), ('providers', 'provider'), ('mcp_servers', 'mcp-server')) k (name, noun)
  LOOP
    FOR thing IN EXECUTE format(
      'SELECT id, workspace_id, stem, row_number() OVER (PARTITION BY workspace_id, stem ORDER BY id) AS number
       FROM %I, coalesce(nullif(btrim(left(regexp_replace(lower(name), $1, $2, $3), 48), $2), $4), $5) stem
       ORDER BY number, id', kind.name
    ) USING '[^a-z0-9]+', '-', 'g', '', kind.noun
    LOOP
      LOOP
        wanted := CASE thing.number WHEN 1 THEN thing.stem ELSE thing.stem || '-' || thing.number END;
        EXECUTE format('SELECT EXISTS (SELECT FROM %I WHERE workspace_id = $1 AND handle = $2)', kind.name)
          INTO taken USING thing.workspace_id, wanted;
        EXIT WHEN NOT taken;
        thing.number := thing.number + 1;
      END LOOP;
      EXECUTE format('UPDATE %I SET handle = $1 WHERE id = $2', kind.name) USING wanted, thing.id;
    END LOOP;
  END LOOP;
END $$;
