"""Runs a Berth agent as an ADK RemoteA2aAgent. Arguments: CARD_URL KEY."""

import asyncio
import json
import sys

import httpx
from google.adk.agents.remote_a2a_agent import RemoteA2aAgent
from google.adk.runners import InMemoryRunner


async def main(card_url, key):
    http = httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60)
    agent = RemoteA2aAgent(name="berth", agent_card=card_url, httpx_client=http)
    events = await InMemoryRunner(agent=agent).run_debug("Weather in Oslo?", quiet=True)
    parts = [part for event in events if event.content for part in event.content.parts]
    result = {
        "errors": [event.error_message for event in events if event.error_message],
        "text": "".join(part.text for part in parts if part.text and not part.thought),
    }
    print("RESULT", json.dumps(result))


asyncio.run(main(*sys.argv[1:]))
