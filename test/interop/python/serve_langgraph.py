"""A LangGraph graph that interrupts to ask a question, served by the A2A SDK. Argument: PORT."""

import sys
from typing import TypedDict

import uvicorn
from a2a.helpers import new_task_from_user_message, new_text_part
from a2a.server.agent_execution import AgentExecutor
from a2a.server.request_handlers import DefaultRequestHandler
from a2a.server.routes import create_agent_card_routes, create_jsonrpc_routes
from a2a.server.tasks import InMemoryTaskStore, TaskUpdater
from a2a.types import AgentCapabilities, AgentCard, AgentInterface, AgentSkill
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.graph import START, StateGraph
from langgraph.types import Command, StreamWriter, interrupt
from starlette.applications import Starlette


class Trip(TypedDict):
    city: str


def ask(_: Trip):
    return {"city": interrupt("Which city?")}


def plan(trip: Trip, writer: StreamWriter):
    for words in ["Two days ", "in ", trip["city"]]:
        writer(words)


graph = StateGraph(Trip).add_sequence([ask, plan]).add_edge(START, "ask").compile(InMemorySaver())


class Planner(AgentExecutor):
    async def execute(self, context, event_queue):
        if not context.current_task:
            await event_queue.enqueue_event(new_task_from_user_message(context.message))
        updater = TaskUpdater(event_queue, context.task_id, context.context_id)
        await updater.start_work()

        thread = {"configurable": {"thread_id": context.task_id}}
        start = Command(resume=context.get_user_input()) if context.current_task else {"city": ""}
        append = False
        async for words in graph.astream(start, thread, stream_mode="custom"):
            await updater.add_artifact([new_text_part(words)], artifact_id="plan", append=append)
            append = True

        if interrupts := graph.get_state(thread).interrupts:
            await updater.requires_input(updater.new_agent_message([new_text_part(interrupts[0].value)]))
        else:
            await updater.complete()

    async def cancel(self, context, event_queue):
        await TaskUpdater(event_queue, context.task_id, context.context_id).cancel()


port = int(sys.argv[1])
card = AgentCard(
    name="Trip planner",
    description="Plans a trip.",
    version="1",
    supported_interfaces=[AgentInterface(url=f"http://127.0.0.1:{port}/", protocol_binding="JSONRPC", protocol_version="1.0")],
    capabilities=AgentCapabilities(streaming=True),
    skills=[AgentSkill(id="plan", name="Plan a trip", description="Plans a trip.", tags=["travel"])],
)
handler = DefaultRequestHandler(Planner(), InMemoryTaskStore(), card)
uvicorn.run(Starlette(routes=create_agent_card_routes(card) + create_jsonrpc_routes(handler, "/")), port=port)
