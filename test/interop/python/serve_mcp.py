"""Serves the same tools on either major version of the official MCP SDK: at /mcp, /mounted/ and /old/sse."""

import base64
import contextlib
import sys

import anyio
import uvicorn
from mcp.types import CallToolResult, TextContent
from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.responses import JSONResponse
from starlette.routing import Mount, Route

try:
    from mcp.server.mcpserver import Context, Image, MCPServer
except ImportError:
    from mcp.server.fastmcp import Context, FastMCP as MCPServer, Image

PIXEL = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="

server = MCPServer("python-tools")
waits = {"started": 0, "canceled": 0}


class Ship(BaseModel):
    name: str
    tons: int | None = None


@server.tool()
def add(a: int, b: int) -> int:
    """Adds two numbers."""
    return a + b


@server.tool()
def names(ships: list[Ship]) -> list[str]:
    """Names the ships."""
    return [ship.name for ship in ships]


@server.tool()
def rows() -> CallToolResult:
    """Runs a query."""
    return CallToolResult(content=[TextContent(type="text", text="2 rows")], structuredContent={"rows": ["Ada", "Bo"]})


@server.tool()
def chart() -> Image:
    """Draws a chart."""
    return Image(data=base64.b64decode(PIXEL), format="png")


@server.tool()
async def confirm(ctx: Context) -> str:
    """Asks a person."""
    return (await ctx.elicit("Which ship?", Ship)).action


@server.tool()
async def wait() -> str:
    """Never returns."""
    waits["started"] += 1
    try:
        await anyio.sleep_forever()
    finally:
        waits["canceled"] += 1


streamable = server.streamable_http_app()


@contextlib.asynccontextmanager
async def lifespan(_):
    async with server.session_manager.run():
        yield


routes = [
    # The tests take an answer here to mean that the server is up.
    Route("/.well-known/agent-card.json", lambda _: JSONResponse({})),
    Route("/waits", lambda _: JSONResponse(waits)),
    Mount("/mounted", server.session_manager.handle_request),
    Mount("/old", server.sse_app()),
    *streamable.routes,
]
uvicorn.run(Starlette(routes=routes, lifespan=lifespan), host="127.0.0.1", port=int(sys.argv[1]))
