"""A Strands agent, served by its A2AServer. Arguments: PORT MODEL_BASE_URL [stream]."""

import sys

from strands import Agent
from strands.models.openai import OpenAIModel
from strands.multiagent.a2a import A2AServer

port, base_url = int(sys.argv[1]), sys.argv[2]


def create_agent(_context_id):
    model = OpenAIModel(model_id="scripted", client_args={"base_url": base_url, "api_key": "unused"})
    return Agent(model=model, name="Assistant", description="Answers questions.")


options = {"enable_a2a_compliant_streaming": True} if "stream" in sys.argv else {}
A2AServer(agent_factory=create_agent, port=port, **options).serve()
