import { z } from "zod";

/** As a browser spells it in `Origin`. Extensions and apps have schemes of their own. */
export const origin = z
  .string()
  .trim()
  .max(300)
  .transform((given, context) => {
    const url = /^[a-z][a-z\d+.-]*:\/\/[^\s/]/i.test(given) && URL.canParse(given) && new URL(given);
    if (given.includes("*")) context.addIssue("Must name one origin: there are no wildcards");
    else if (!url) context.addIssue("Must be an origin with its scheme, such as https://example.com");
    else {
      const spelt = `${url.protocol}//${url.host}`;
      if (url.href === spelt || url.href === `${spelt}/`) return spelt.toLowerCase();
      context.addIssue(`Must be the origin alone, ${spelt}, since a browser tells no more of a page`);
    }
    return z.NEVER;
  });
