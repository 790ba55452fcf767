"""A crew whose agent delegates to a Berth agent. Arguments: CARD_URL KEY."""

import json
import sys

from crewai import Agent, BaseLLM, Crew, Task
from crewai.a2a import A2AClientConfig
from crewai.a2a.auth import BearerTokenAuth
from crewai.a2a.updates import PollingConfig

card_url, key = sys.argv[1:]


class Delegator(BaseLLM):
    """Stands in for the crew's own model, and always hands the task over."""

    def call(self, messages, *args, **kwargs):
        return json.dumps({"a2a_ids": [card_url], "message": "Weather in Oslo?", "is_a2a": True})

    def supports_function_calling(self):
        return False


berth = A2AClientConfig(
    endpoint=card_url,
    auth=BearerTokenAuth(token=key),
    accepted_output_modes=["text/plain"],
    updates=PollingConfig(interval=0.2),  # When it streams, CrewAI puts a space between any two chunks.
    trust_remote_completion_status=True,
)
agent = Agent(role="Planner", goal="Plan a trip", backstory="Delegates.", llm=Delegator(model="scripted"), a2a=berth)
task = Task(description="Find the weather in Oslo.", expected_output="The weather.", agent=agent)
print("\nRESULT", json.dumps({"text": Crew(agents=[agent], tasks=[task]).kickoff().raw}))
