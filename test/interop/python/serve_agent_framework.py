"""A Microsoft Agent Framework agent, served by its A2AExecutor. Arguments: PORT MODEL_BASE_URL [stream]."""

import sys

import uvicorn
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from agent_framework import Agent
from agent_framework.a2a import A2AExecutor
from agent_framework.openai import OpenAIChatCompletionClient
from starlette.applications import Starlette

port, base_url = int(sys.argv[1]), sys.argv[2]
agent = Agent(client=OpenAIChatCompletionClient(model="scripted", base_url=base_url, api_key="unused"), name="Assistant")
executor = A2AExecutor(agent, stream=True) if "stream" in sys.argv else A2AExecutor(agent)
card = AgentCard(
    name="Assistant",
    description="Answers questions.",
    version="1",
    default_input_modes=["text"],
    default_output_modes=["text"],
    supported_interfaces=[AgentInterface(url=f"http://127.0.0.1:{port}/", protocol_binding="JSONRPC")],
    capabilities=AgentCapabilities(streaming=True),
    skills=[AgentSkill(id="answer", name="Answer", description="Answers questions.", tags=["chat"])],
)
handler = DefaultRequestHandler(executor, InMemoryTaskStore(), card)
uvicorn.run(Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/")), port=port)
