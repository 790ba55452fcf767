import { defineRoutes } from "./route";

/** Each answers once it is done, and is finished even if the connection or the server does not last that long. */
export const erasureRoutes = defineRoutes({
  eraseTask: {
    method: "DELETE",
    path: "/tasks/{id}",
    access: "member",
    summary: "Cancel and erase a task, with its children; the ledger keeps its amounts",
  },
  eraseContext: {
    method: "DELETE",
    path: "/tasks/{id}/context",
    access: "member",
    summary: "Cancel and erase every task in this task's context",
  },
  eraseCustomerData: {
    method: "DELETE",
    path: "/customers/{id}/data",
    access: "owner",
    summary: "Cancel and erase all of a customer's tasks; its keys and statements stay",
  },
});
