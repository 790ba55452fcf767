"""Sends a message, answers the question that comes back, and reads the task. Arguments: CARD_URL KEY BINDING."""

import asyncio
import json
import sys

import httpx
from a2a.client import A2ACardResolver, ClientConfig, ClientFactory, create_text_message_object
from a2a.types import TaskArtifactUpdateEvent, TaskQueryParams, TaskState
from a2a.utils import get_artifact_text, get_message_text


async def main(card_url, key, binding):
    http = httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60)
    card = await A2ACardResolver(http, card_url).get_agent_card()
    client = ClientFactory(ClientConfig(httpx_client=http, supported_transports=[binding])).create(card)

    async def send(text, task_id=None):
        message = create_text_message_object(content=text)
        message.task_id = task_id
        # The client goes on changing what it has yielded, so each update is copied.
        return [(task.id, update and update.model_copy(deep=True)) async for task, update in client.send_message(message)]

    task_id, asked = (await send("Weather?"))[-1]
    chunks = [update for _, update in await send("Oslo", task_id) if isinstance(update, TaskArtifactUpdateEvent)]
    task = await client.get_task(TaskQueryParams(id=task_id))
    result = {
        "question": get_message_text(asked.status.message),
        "streamed": "".join(get_artifact_text(chunk.artifact) for chunk in chunks),
        "stored": get_artifact_text(task.artifacts[0]),
        "completed": task.status.state == TaskState.completed,
    }
    print("RESULT", json.dumps(result))


asyncio.run(main(*sys.argv[1:]))
