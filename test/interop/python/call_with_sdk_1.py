"""Sends a message, answers the question that comes back, and reads the task. Arguments: CARD_URL KEY BINDING."""

import asyncio
import json
import sys

import httpx
from a2a.client import ClientConfig, create_client
from a2a.helpers import get_artifact_text, get_message_text, new_text_message
from a2a.types import GetTaskRequest, Role, SendMessageRequest, TaskState


async def main(card_url, key, binding):
    http = httpx.AsyncClient(headers={"Authorization": f"Bearer {key}"}, timeout=60)
    client = await create_client(card_url, ClientConfig(httpx_client=http, supported_protocol_bindings=[binding]))

    async def send(text, task_id=None):
        message = new_text_message(text, role=Role.ROLE_USER, task_id=task_id)
        return [event async for event in client.send_message(SendMessageRequest(message=message))]

    asked = await send("Weather?")
    answered = await send("Oslo", asked[0].task.id)
    task = await client.get_task(GetTaskRequest(id=asked[0].task.id))
    result = {
        "question": get_message_text(asked[-1].status_update.status.message),
        "streamed": "".join(get_artifact_text(event.artifact_update.artifact) for event in answered),
        "stored": get_artifact_text(task.artifacts[0]),
        "completed": task.status.state == TaskState.TASK_STATE_COMPLETED,
    }
    print("RESULT", json.dumps(result))


asyncio.run(main(*sys.argv[1:]))
