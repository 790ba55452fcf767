export { TaskPage as default } from "../../../_tasks/task-page";

export const metadata = { title: "Task" };
