"use client";

import { Building2, Plus } from "lucide-react";
import type { Customer } from "@/lib/contracts/customers";
import { formatMicroUsd } from "@/lib/money";
import { usePages } from "../_data/api";
import { FilterBar, NoMatches, SearchFilter, SelectFilter } from "../_data/filter-controls";
import { List } from "../_data/loaded";
import { useSession } from "../_data/session";
import { useFilters } from "../_data/use-filters";
import { Card } from "../_ui/card";
import { Empty } from "../_ui/empty";
import { Opener } from "../_ui/opener";
import { PageHeader } from "../_ui/page-header";
import { Table, TwoLines, type Column } from "../_ui/table";
import { BudgetUse } from "./budget";
import { CustomerDialog } from "./customer-dialogs";

const columns: Column<Customer>[] = [
  {
    name: "Customer",
    grow: true,
    cell: ({ id, name, externalId }) => (
      <TwoLines href={`/customers/${id}`} below={externalId}>
        {name}
      </TwoLines>
    ),
  },
  {
    name: "Budget",
    cell: ({ budget }) => (budget ? <BudgetUse {...budget} /> : <span className="text-muted">No limit</span>),
  },
  { name: "Keys", right: true, from: "sm", cell: (customer) => customer.activeKeys },
  { name: "This month", right: true, cell: (customer) => formatMicroUsd(customer.monthSpentMicroUsd) },
  { name: "In all", right: true, from: "md", cell: (customer) => formatMicroUsd(customer.spentMicroUsd) },
];

export function CustomerList() {
  const { canEdit } = useSession();
  const filters = useFilters(["q", "status"]);
  const { q, status } = filters.values;
  const customers = usePages(
    "listCustomers",
    { query: { q: q?.trim() || undefined, status } },
    { keepPrevious: true },
  );
  const neverUsed = (
    <Empty icon={Building2} title="No customers yet">
      A customer groups keys, at any agents, under one budget, and has a statement for each month. Keys work
      without one too.
    </Empty>
  );

  return (
    <>
      <PageHeader
        title="Customers"
        actions={
          canEdit && (
            <Opener variant="primary" icon={Plus} dialog={(close) => <CustomerDialog onClose={close} />}>
              New customer
            </Opener>
          )
        }
      />
      <FilterBar>
        <SearchFilter label="Search by name or external id" value={q} onChange={(q) => filters.set({ q })} />
        <SelectFilter
          label="Status"
          value={status}
          options={[
            ["", "Active"],
            ["deleted", "Deleted"],
          ]}
          onChange={(status) => filters.set({ status })}
        />
      </FilterBar>
      <Card flush>
        <List query={customers} empty={filters.active ? <NoMatches onClear={filters.clear} /> : neverUsed}>
          {(rows) => <Table label="Customers" rows={rows} columns={columns} />}
        </List>
      </Card>
    </>
  );
}
