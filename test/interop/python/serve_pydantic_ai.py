"""A Pydantic AI agent, served by FastA2A. Arguments: PORT MODEL_BASE_URL."""

import sys

import uvicorn
from fasta2a.pydantic_ai import agent_to_a2a
from pydantic_ai import Agent
from pydantic_ai.models.openai import OpenAIChatModel
from pydantic_ai.providers.openai import OpenAIProvider

port, base_url = int(sys.argv[1]), sys.argv[2]
model = OpenAIChatModel("scripted", provider=OpenAIProvider(base_url=base_url, api_key="unused"))
uvicorn.run(agent_to_a2a(Agent(model, name="Assistant"), url=f"http://127.0.0.1:{port}"), port=port)
