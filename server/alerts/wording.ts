import type { AlertContent } from "@/lib/contracts/alerts";
import { formatMicroUsd } from "@/lib/money";

/** A stored alert's type and data. */
export const contentOf = ({ type, data }: { type: string; data: string }) =>
  ({ type, data: JSON.parse(data) }) as AlertContent;

/** A line for people, and the page of the dashboard on which they can act. */
export function describeAlert(alert: AlertContent): { text: string; path: string } {
  switch (alert.type) {
    case "budget.threshold":
    case "budget.exhausted": {
      const { data } = alert;
      const [who, path] =
        "keyId" in data
          ? [`The key “${data.keyName}” of ${data.agentName}`, `/agents/${data.agentId}`]
          : [`The customer “${data.customerName}”`, `/customers/${data.customerId}`];
      const budget = data.month ? `its budget for ${data.month}` : "its budget";
      const sums = `${formatMicroUsd(data.spentMicroUsd)} of ${formatMicroUsd(data.amountMicroUsd)}`;
      const percent = Math.floor((data.spentMicroUsd * 100) / Math.max(1, data.amountMicroUsd));
      const text =
        alert.type === "budget.threshold"
          ? `${who} has spent ${percent}% of ${budget}: ${sums}.`
          : `${who} has too little left of ${budget}, so tasks are refused. It has spent ${sums}.`;
      return { text, path };
    }
    case "agent.failing": {
      const { agentName, failures, taskId } = alert.data;
      const what = failures === 1 ? "a task" : `${failures} tasks in a row`;
      return { text: `${agentName} has failed ${what}.`, path: `/tasks/${taskId}` };
    }
    case "agent.offline": {
      const { agentName, agentId } = alert.data;
      return {
        text: `${agentName} is offline: none of its connectors is connected.`,
        path: `/agents/${agentId}`,
      };
    }
    case "approval.waiting": {
      const { agentName, taskId } = alert.data;
      return { text: `${agentName} is waiting for approval of a tool call.`, path: `/tasks/${taskId}` };
    }
  }
}
