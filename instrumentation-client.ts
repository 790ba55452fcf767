// Next.js runs this in the browser before any page's code.
import { z } from "zod";

// Zod otherwise tries eval() as it builds its first schema, which the content security policy reports.
z.config({ jitless: true });
