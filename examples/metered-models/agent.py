"""A Microsoft Agent Framework agent that has no model key of its own.

Berth sends a URL and a key with each task, and charges the task for the calls that are made with them.
Run it with `python agent.py 8000`, host http://127.0.0.1:8000 in Berth, and allow that agent a model.
"""

import sys

import uvicorn
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from agent_framework import Agent
from agent_framework.a2a import A2AExecutor
from agent_framework.openai import OpenAIChatCompletionClient
from starlette.applications import Starlette

DEPTHS = {"north": 7.5, "south": 4.0}


def depth_of(quay: str) -> str:
    """Tell how deep the water is at the north or the south quay."""
    depth = DEPTHS.get(quay.strip().lower())
    return f"{depth} metres" if depth else "There is no such quay."


class HarbourMaster(AgentExecutor):
    async def execute(self, context, event_queue):
        # The key is good for this task alone, so each task gets a client of its own.
        headers = context.call_context.state["headers"]
        client = OpenAIChatCompletionClient(
            model="default", base_url=headers["berth-model-url"], api_key=headers["berth-model-key"]
        )
        agent = Agent(client=client, instructions="Tell ships where they can moor.", tools=[depth_of])
        await A2AExecutor(agent, stream=True).execute(context, event_queue)

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


port = int(sys.argv[1])
card = AgentCard(
    name="Harbour master",
    description="Tells ships where they can moor.",
    version="1",
    default_input_modes=["text/plain"],
    default_output_modes=["text/plain"],
    supported_interfaces=[AgentInterface(url=f"http://127.0.0.1:{port}/", protocol_binding="JSONRPC")],
    capabilities=AgentCapabilities(streaming=True),
    skills=[AgentSkill(id="moor", name="Moor", description="Finds a quay for a ship.", tags=["harbour"])],
)
handler = DefaultRequestHandler(HarbourMaster(), InMemoryTaskStore(), card)
uvicorn.run(Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/")), port=port)
