/** From here on the database takes it to be this month, such as "2030-01". No replica's clock changes. */
export const setMonth = ({ db }, month: string) =>
  db.$executeRawUnsafe(
    `CREATE OR REPLACE FUNCTION current_month() RETURNS timestamptz LANGUAGE sql VOLATILE
     AS $$ SELECT '${month}-01T00:00:00Z'::timestamptz $$`,
  );

export const monthly = (amountMicroUsd: number) => ({ amountMicroUsd, period: "month" }) as const;
export const lifetime = (amountMicroUsd: number) => ({ amountMicroUsd, period: "lifetime" }) as const;
