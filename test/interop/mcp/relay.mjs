// The "client" that the conformance suite starts. It hands the scenario to the test, where Berth's client runs.
const [testUrl, url] = process.argv.slice(2);
const context = JSON.parse(process.env.MCP_CONFORMANCE_CONTEXT ?? "{}");
const response = await fetch(testUrl, { method: "POST", body: JSON.stringify({ url, ...context }) });
process.exit(response.ok ? 0 : 1);
