"use client";

import { ChartColumn, ListChecks, Pencil, Trash2 } from "lucide-react";
import { useParams } from "next/navigation";
import type { Customer } from "@/lib/contracts/customers";
import { formatMicroUsd } from "@/lib/money";
import { useRead } from "../_data/api";
import { Loaded } from "../_data/loaded";
import { useSession } from "../_data/session";
import { Badge } from "../_ui/badge";
import { LinkButton } from "../_ui/button";
import { Card, Facts } from "../_ui/card";
import { CopyId } from "../_ui/copy";
import { formatMoment } from "../_ui/format";
import { Opener } from "../_ui/opener";
import { PageHeader } from "../_ui/page-header";
import { budgetFacts, BudgetMeter } from "./budget";
import { CustomerDialog, DeleteCustomerDialog } from "./customer-dialogs";
import { CustomerKeys } from "./customer-keys";
import { EraseCustomerData } from "./erase-data";
import { StatementCard } from "./statement";

export function CustomerPage() {
  const { id } = useParams<{ id: string }>();
  return (
    <Loaded query={useRead("getCustomer", { params: { id } })}>
      {(customer) => (
        <>
          <Header customer={customer} />
          <div className="grid items-start gap-5 xl:grid-cols-[minmax(0,1fr)_20rem]">
            <div className="min-w-0 space-y-5">
              <StatementCard customer={customer} />
              {!customer.deletedAt && <CustomerKeys customer={customer} />}
            </div>
            <Details customer={customer} />
          </div>
        </>
      )}
    </Loaded>
  );
}

function Header({ customer }: { customer: Customer }) {
  const { id, name, budget, deletedAt } = customer;
  const changeable = useSession().canEdit && !deletedAt;
  return (
    <PageHeader
      back={{ href: "/customers", label: "Customers" }}
      title={name}
      badges={
        deletedAt ? (
          <Badge>Deleted</Badge>
        ) : (
          budget?.leftMicroUsd === 0 && <Badge tone="warn">Budget used up</Badge>
        )
      }
      actions={
        <>
          <LinkButton href={`/tasks?customerId=${id}`} icon={ListChecks}>
            Tasks
          </LinkButton>
          <LinkButton href={`/usage?customerId=${id}`} icon={ChartColumn}>
            Usage
          </LinkButton>
          {changeable && (
            <>
              <Opener
                icon={Pencil}
                dialog={(close) => <CustomerDialog customer={customer} onClose={close} />}
              >
                Edit
              </Opener>
              <Opener
                icon={Trash2}
                dialog={(close) => <DeleteCustomerDialog customer={customer} onClose={close} />}
              >
                Delete
              </Opener>
            </>
          )}
          <EraseCustomerData customer={customer} />
        </>
      }
    />
  );
}

function Details({ customer }: { customer: Customer }) {
  const { budget } = customer;
  return (
    <Card title="Details">
      {budget && <BudgetMeter {...budget} />}
      <Facts
        facts={{
          ...budgetFacts(budget),
          "This month": formatMicroUsd(customer.monthSpentMicroUsd),
          "In all": formatMicroUsd(customer.spentMicroUsd),
          Held: customer.heldMicroUsd > 0 && formatMicroUsd(customer.heldMicroUsd),
          "External id": customer.externalId,
          Added: formatMoment(customer.createdAt),
          Deleted: customer.deletedAt && formatMoment(customer.deletedAt),
          Id: <CopyId id={customer.id} name="customer id" />,
        }}
      />
    </Card>
  );
}
