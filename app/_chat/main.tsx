/** The page of a chat link. esbuild bundles this folder by itself, and Next.js has no part in it. */
import { createRoot } from "react-dom/client";
import { Chat } from "./chat";

const root = document.getElementById("chat");
if (root?.dataset.agent) createRoot(root).render(<Chat agent={JSON.parse(root.dataset.agent)} />);
