import type { NextConfig } from "next";

const card = "/api/a2a/.well-known/agent-card.json";

export default {
  // Card URLs end in a slash, and some A2A clients follow no redirect.
  skipTrailingSlashRedirect: true,
  poweredByHeader: false,
  // `tsc` checks the types. Doing it again here would double the first start's wait.
  typescript: { ignoreBuildErrors: true },
  outputFileTracingRoot: process.cwd(),
  experimental: {
    // A page is loaded when it is first asked for, since a replica may never serve most of them.
    preloadEntriesOnStart: false,
    // A first start waits for the build, and needs neither of these.
    turbopackFileSystemCacheForBuild: false,
    turbopackSourceMaps: process.env.NODE_ENV !== "production",
  },
  images: { unoptimized: true },
  // server/host/paths.ts does the same for the requests that skip Next's router.
  rewrites: async () => [
    { source: "/.well-known/agent-card.json", destination: card },
    { source: "/agent.gc", destination: card },
    { source: "/share/api/:path*", destination: "/api/:path*" },
  ],
} satisfies NextConfig;
