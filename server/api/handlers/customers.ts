import type { customerRoutes } from "@/lib/contracts/customers";
import { createCustomer, deleteCustomer, updateCustomer } from "../../customers/change-customer";
import { getCustomer, listCustomers } from "../../customers/read-customers";
import type { ApiDeps, Handlers } from "../handler";
import { exportStatement, getStatement } from "../usage/statement";

export const customerHandlers = (deps: ApiDeps): Handlers<typeof customerRoutes> => ({
  createCustomer: ({ actor, body }) => createCustomer(deps, actor, body),
  listCustomers: ({ actor, query }) => listCustomers(deps.db, actor, query),
  getCustomer: ({ actor, id }) => getCustomer(deps.db, actor, id),
  updateCustomer: ({ actor, id, body, warn }) => updateCustomer(deps, actor, id, body, warn),
  deleteCustomer: ({ actor, id, warn }) => deleteCustomer(deps, actor, id, warn),
  getStatement: ({ actor, id, query }) => getStatement(deps.db, actor, id, query.month),
  exportStatement: ({ actor, id, query }) =>
    getStatement(deps.db, actor, id, query.month).then(exportStatement),
});
