"""An AG2 agent, served by its A2AServer. Arguments: PORT MODEL_BASE_URL [stream]."""

import sys

import uvicorn
from ag2 import Agent
from ag2.a2a import A2AServer
from ag2.config import OpenAIConfig

port, base_url = int(sys.argv[1]), sys.argv[2]
options = {"streaming": True} if "stream" in sys.argv else {}
agent = Agent("Assistant", config=OpenAIConfig("scripted", base_url=base_url, api_key="unused", **options))
uvicorn.run(A2AServer(agent).build_jsonrpc(url=f"http://127.0.0.1:{port}"), port=port)
