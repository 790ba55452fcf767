export { TaskList as default } from "../../_tasks/task-list";

export const metadata = { title: "Tasks" };
