"""A contract-review agent in plain FastAPI.

It has no keys, no streaming and no storage, and speaks only A2A's first two methods.
Berth adds the rest. Run it alone with: uvicorn agent:app
"""

import asyncio

from fastapi import BackgroundTasks, FastAPI

REQUIRED = {
    "force majeure": "Add a force majeure clause that says which events excuse performance.",
    "dispute": "Name the court or arbitration body that settles disputes.",
    "governed by": "Name the law that governs the contract.",
}
RISKY = {
    "penalty": "Tie the penalty to the likely loss, and cap it.",
    "unlimited liability": "Cap liability, at a year's fees for example.",
}

app = FastAPI()
tasks: dict[str, dict] = {}


@app.get("/.well-known/agent.json")
def card():
    return {
        "name": "Contract reviewer",
        "description": "Finds missing and risky clauses in a contract.",
        "protocolVersion": "0.1",
        "skills": [{"id": "review", "name": "Review a contract"}],
    }


async def review(task: dict, contract: str):
    await asyncio.sleep(1)  # Stands for slow work, so that there is something to poll.
    text = contract.lower()
    missing = [clause for clause in REQUIRED if clause not in text]
    risky = [clause for clause in RISKY if clause in text]
    advice = [REQUIRED[clause] for clause in missing] + [RISKY[clause] for clause in risky]
    task["artifacts"] = [
        {"type": "data", "data": {"missing": missing, "risky": risky}},
        {"type": "text", "text": "\n".join(advice) or "Nothing to change."},
    ]
    task["status"] = "completed"


@app.post("/")
def rpc(request: dict, background: BackgroundTasks):
    method, params = request.get("method"), request.get("params", {})
    reply = {"jsonrpc": "2.0", "id": request.get("id")}

    if method == "tasks/send":
        task = tasks[params["id"]] = {"id": params["id"], "status": "working"}
        contract = "\n".join(part.get("text", "") for part in params["message"]["parts"])
        background.add_task(review, task, contract)
    elif method != "tasks/get":
        return reply | {"error": {"code": -32601, "message": "Method not found"}}

    if params["id"] not in tasks:
        return reply | {"error": {"code": -32001, "message": "Task not found"}}
    return reply | {"result": tasks[params["id"]]}
