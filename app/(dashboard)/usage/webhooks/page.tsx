export { Deliveries as default } from "../../../_usage/deliveries";

export const metadata = { title: "Webhooks" };
