/** Choosing a customer. A workspace that has none is not asked. */
import { useAll, useRead } from "../_data/api";
import { nameOf } from "../_data/deleted-name";
import { SelectFilter } from "../_data/filter-controls";
import type { Filters } from "../_data/use-filters";
import { SelectField } from "../_forms/fields";
import { Link } from "../_ui/link";
import { optionsOf, type Options } from "../_ui/select";

function useCustomerOptions(): Options {
  const customers = useAll("listCustomers", {}).data;
  return optionsOf(customers).toSorted(([, a], [, b]) => a.localeCompare(b));
}

function useCustomerName(id = ""): string | undefined {
  const { data } = useRead("getCustomer", { params: { id } }, { enabled: id !== "" });
  return data && nameOf(id, data.name, !!data.deletedAt);
}

export function CustomerField() {
  const options = useCustomerOptions();
  if (options.length === 0) return null;
  return (
    <SelectField
      name="customerId"
      label="Customer"
      options={[["", "None"], ...options]}
      hint="Its new tasks count against the customer's budget too, and go on its statements."
    />
  );
}

export function CustomerFilter({ filters }: { filters: Filters<"customerId"> }) {
  const { customerId } = filters.values;
  const options = useCustomerOptions();
  const name = useCustomerName(customerId);
  const deleted: Options =
    customerId && name && !options.some(([id]) => id === customerId) ? [[customerId, name]] : [];
  if (options.length === 0 && !customerId) return null;
  return (
    <SelectFilter
      label="Customer"
      value={customerId}
      options={[["", "All customers"], ...options, ...deleted]}
      onChange={(customerId) => filters.set({ customerId })}
    />
  );
}

export function CustomerLink({ id }: { id: string }) {
  return (
    <Link href={`/customers/${id}`} className="link">
      {useCustomerName(id) ?? "…"}
    </Link>
  );
}
