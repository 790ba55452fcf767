"""An ADK agent, served by ADK's own to_a2a. Argument: PORT."""

import sys

import uvicorn
from google.adk.a2a.utils.agent_to_a2a import to_a2a
from google.adk.agents import LlmAgent
from google.adk.models import BaseLlm, LlmResponse
from google.genai.types import ModelContent


class Recaller(BaseLlm):
    """Stands in for a model, and repeats all that the user has said in the session."""

    async def generate_content_async(self, llm_request, stream=False):
        said = [content.parts[0].text for content in llm_request.contents if content.role == "user"]
        yield LlmResponse(content=ModelContent(f"Heard: {', '.join(said)}"))


port = int(sys.argv[1])
agent = LlmAgent(name="recaller", description="Repeats what it was told.", model=Recaller(model="scripted"))
uvicorn.run(to_a2a(agent, host="127.0.0.1", port=port), port=port)
