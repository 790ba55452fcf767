import ipaddr from "ipaddr.js";
import { z } from "zod";
import { httpUrl } from "@/lib/contracts/fields";

const whole = (fallback: number, min = 1, max = 2 ** 31 - 1) => {
  const error = `must be a whole number from ${min} to ${max}`;
  return z.coerce.number({ error }).int({ error }).min(min, { error }).max(max, { error }).default(fallback);
};

/** A length of time, which may have a fraction. */
const span = (fallback: number, max = 2_000_000) => {
  const error = `must be a number above 0 and up to ${max}`;
  return z.coerce.number({ error }).positive({ error }).max(max, { error }).default(fallback);
};

const choice = <const Options extends [string, ...string[]]>(...options: Options) =>
  z
    .string()
    .toLowerCase()
    .pipe(z.enum(options, `must be one of: ${options.join(", ")}`));

const toggle = (fallback: boolean) => z.stringbool("must be on or off").default(fallback);

const baseUrl = httpUrl
  .refine((url) => !/[?#]/.test(url), "must have no query or fragment")
  .transform((url) => new URL(url).href.replace(/\/+$/, ""));

const networks = z.string().transform((list, context) =>
  list.split(/[\s,]+/).flatMap((entry) => {
    if (ipaddr.isValidCIDR(entry)) return [ipaddr.parseCIDR(entry)];
    if (entry) context.addIssue(`has "${entry}", which is not a network such as 10.0.0.0/8`);
    return [];
  }),
);

/** Every environment variable that Berth reads. docs/settings.md describes each. */
export const settings = z.object({
  PORT: whole(3000, 1, 65535),
  BERTH_HOST: z.string().default("127.0.0.1"),
  BERTH_PUBLIC_URL: baseUrl.optional(),
  BERTH_A2A_URL: baseUrl.optional(),
  BERTH_GRPC_PORT: whole(0, 0, 65535),
  BERTH_GRPC_ADDRESS: z.string().optional(),
  BERTH_ROLE: choice("all", "web", "worker").default("all"),
  BERTH_DASHBOARD: toggle(true),
  BERTH_DIRECT_ROUTES: toggle(true),
  BERTH_MODULES_DIR: z.string().optional(),

  // Not all that libpq takes is a URL by the web's rules. postgres/parameters.ts reads the rest.
  DATABASE_URL: z
    .string()
    .regex(/^postgres(ql)?:\/\//i, "must look like postgresql://user:password@host:5432/name")
    .optional(),
  BERTH_DATABASE_CONNECTIONS: whole(10, 2),
  BERTH_DATA_DIR: z.string().default(".berth"),
  BERTH_SECRET: z.string().min(32, "must be 32 characters or more").optional(),

  BERTH_SIGNUP: choice("open", "invite").optional(),
  BERTH_GITHUB_CLIENT_ID: z.string().optional(),
  BERTH_GITHUB_CLIENT_SECRET: z.string().optional(),
  BERTH_OIDC_ISSUER: httpUrl.optional(),
  BERTH_OIDC_CLIENT_ID: z.string().optional(),
  BERTH_OIDC_CLIENT_SECRET: z.string().optional(),
  BERTH_OIDC_ALLOW_UNVERIFIED_EMAIL: toggle(false),
  BERTH_DEV_USER_HEADER: toggle(false),
  BERTH_ALLOW_NETWORKS: networks.default([]),
  BERTH_TRUSTED_PROXIES: networks.optional(),

  BERTH_LEASE_SECONDS: span(15),
  BERTH_DRAIN_SECONDS: span(30),
  BERTH_WORKER_TURNS: whole(100),
  BERTH_FLUSH_CHARS: whole(256),
  BERTH_FLUSH_MS: whole(300),
  BERTH_HEARTBEAT_SECONDS: whole(15, 0, 3600),
  BERTH_MCP_WAIT_SECONDS: span(45),
  BERTH_RETENTION_DAYS: span(30, 36_500),
  BERTH_PAUSE_DAYS: span(7, 36_500),
  BERTH_ACCESS_TOKEN_SECONDS: whole(900),
  BERTH_PUSH_RETRY_SECONDS: span(2),

  BERTH_MAX_REQUEST_BYTES: whole(20 * 2 ** 20),
  BERTH_MAX_REQUEST_SECONDS: span(60),
  BERTH_MAX_BYTES_IN_FLIGHT: whole(128 * 2 ** 20),
  BERTH_MAX_WORKSPACE_BYTES: whole(0, 0, Number.MAX_SAFE_INTEGER),
  BERTH_MAX_NESTING: whole(64, 8, 1000),
  BERTH_MAX_VALUES: whole(500_000, 100),
  BERTH_REQUESTS_PER_MINUTE: whole(6000),
  BERTH_CHAT_VISITOR_MESSAGES: whole(20),
  BERTH_CHAT_ADDRESS_MESSAGES: whole(60),
  BERTH_MAX_PARTS: whole(100),
  BERTH_MAX_STREAMS: whole(10_000),
  BERTH_MAX_QUEUED_TASKS: whole(10_000),
  BERTH_MAX_PUSH_CONFIGS: whole(10),
  BERTH_MAX_STEPS: whole(100),
  BERTH_MAX_INPUT_BYTES: whole(64 * 2 ** 20),
  BERTH_MAX_OUTPUT_BYTES: whole(20 * 2 ** 20),
  BERTH_MAX_RUN_SECONDS: span(3600),
  BERTH_MODEL_IDLE_SECONDS: span(300),
  BERTH_CONTEXT_CHARS: whole(100_000, 0),
  BERTH_MAX_DELEGATION_DEPTH: whole(4),
  BERTH_MAX_CHILD_QUESTIONS: whole(3, 0),

  BERTH_LOG_LEVEL: choice("debug", "info", "warn", "error", "silent").default("info"),
  BERTH_LOG_FORMAT: choice("json", "pretty").optional(),
  BERTH_METRICS_TOKEN: z.string().optional(),
  OTEL_EXPORTER_OTLP_ENDPOINT: httpUrl.optional(),
});

export type Settings = z.infer<typeof settings>;
