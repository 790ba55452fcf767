import type { Metadata } from "next";
import { cookies } from "next/headers";
import type { ReactNode } from "react";
import { Toaster } from "sonner";
import { DataProvider } from "./_data/data-provider";
import { themeCookie } from "./_shell/theme";
import { Questions } from "./_ui/questions";
import "./globals.css";

export const metadata: Metadata = {
  title: { default: "Berth", template: "%s · Berth" },
  description: "Host AI agents over the A2A protocol.",
  referrer: "same-origin",
};

const toastStyle = {
  background: "var(--color-surface)",
  color: "var(--color-ink)",
  borderColor: "var(--color-edge)",
};

/** Reading the theme here spares a flash of the wrong one, and renders each page per request, as a CSP nonce needs. */
export default async function RootLayout({ children }: { children: ReactNode }) {
  const theme = (await cookies()).get(themeCookie)?.value;
  return (
    <html lang="en" data-theme={theme}>
      <body>
        <DataProvider>{children}</DataProvider>
        <Questions />
        <Toaster position="top-center" toastOptions={{ style: toastStyle, className: "font-sans" }} />
      </body>
    </html>
  );
}
