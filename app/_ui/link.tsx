import NextLink from "next/link";
import type { ComponentProps } from "react";

/** Not prefetched: every page is made for its request, so there is nothing to have early. */
export const Link = (props: ComponentProps<typeof NextLink>) => <NextLink prefetch={false} {...props} />;
