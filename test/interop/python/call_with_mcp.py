"""Calls an agent with the official MCP client, 1 or 2, given a URL and a key."""

import asyncio
import json
import sys
from contextlib import asynccontextmanager

import mcp
from mcp.client.streamable_http import create_mcp_http_client, streamable_http_client
from mcp.types import ElicitResult

url, key, mode, slow = sys.argv[1:]
questions, progress = [], []


async def answer(_context, params):
    questions.append(params.message)
    return ElicitResult(action="accept", content={"answer": "The red one"})


@asynccontextmanager
async def connect(**options):
    async with create_mcp_http_client(headers={"Authorization": f"Bearer {key}"}) as http:
        transport = streamable_http_client(url, http_client=http)
        if hasattr(mcp, "Client"):
            async with mcp.Client(transport, mode=mode, **options) as client:
                yield client, client.protocol_version
        else:
            async with transport as (read, write, _), mcp.ClientSession(read, write, **options) as session:
                yield session, (await session.initialize()).protocolVersion


async def note(_done, _total, message):
    progress.append(message)


async def main():
    async with connect(elicitation_callback=answer) as (client, revision):
        tool = (await client.list_tools()).tools[0].name

        async def ask(message, **more):
            return (await client.call_tool(tool, {"message": message, **more}, progress_callback=note)).content

        echoed = await ask("Grüße\u2028港", files=[{"name": "cargo.bin", "base64": "AP8="}])
        result = {
            "revision": revision,
            "text": echoed[0].text,
            "file": echoed[1].resource.blob,
            "answered": (await ask("/ask"))[0].text,
            "questions": questions,
            "slow": (await ask(slow))[0].text,
            "progress": progress,
        }
    print("RESULT", json.dumps(result))


asyncio.run(main())
