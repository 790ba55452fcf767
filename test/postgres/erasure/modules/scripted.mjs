export { default } from "../../../support/protocol/modules/scripted.ts";
