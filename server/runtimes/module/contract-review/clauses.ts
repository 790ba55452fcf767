import { z } from "../../module/api";

export type Language = "en" | "zh";

const wording = z.string().trim().max(1000);

/** A clause may be worded in one language, which then serves for both. */
const bilingual = z
  .object({ en: wording.optional(), zh: wording.optional() })
  .refine(({ en, zh }) => en || zh, "Must have en or zh");

export type Bilingual = z.infer<typeof bilingual>;

export const inLanguage = (text: Bilingual, language: Language) => text[language] || text.en || text.zh || "";

const phrase = z
  .string()
  .trim()
  .max(200)
  .regex(/^[^*]+(\*[^*]+){0,2}$/, "Must be some words, with at most two * between them");

export const clause = z.object({
  id: z.string().trim().min(1).max(100),
  kind: z
    .enum(["required", "risky"])
    .describe("A required clause is flagged when absent, a risky one when present."),
  severity: z.enum(["high", "medium", "low"]).default("medium"),
  title: bilingual,
  phrases: z
    .array(phrase)
    .min(1)
    .max(50)
    .describe(
      "Any one of these shows the clause. Case and spacing do not matter, and * stands for a few words.",
    ),
  advice: bilingual,
});

export type Clause = z.infer<typeof clause>;
