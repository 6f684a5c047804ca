"""A refund that waits for finance, outlives its process, and is paid once. See README.md."""

import os
import sys
from pathlib import Path

import httpx2
from langchain.agents import create_agent
from langgraph.checkpoint.sqlite import SqliteSaver
from langgraph.types import Command
from scripted import ScriptedModel

from esclusa.langchain import EsclusaMiddleware

FOLDER = Path(sys.argv[1] if len(sys.argv) > 1 else ".")
THREAD = {"configurable": {"thread_id": "ticket-7"}}


def get_order(order_id: str) -> dict:
    """Looks an order up."""
    return {"total": 300}


def issue_refund(order_id: str, amount: float) -> str:
    """Pays money back."""
    with (FOLDER / "refunds.txt").open("a") as ledger:
        print(order_id, amount, file=ledger)
    return f"Refunded {amount} for {order_id}."


def build(checkpointer):
    esclusa = EsclusaMiddleware(
        lambda runtime: {"run_id": runtime.execution_info.thread_id, "user": "user:42"},
        idempotency_keys={"issue_refund": "refund:{order_id}"},
    )
    tools = [get_order, issue_refund]
    return create_agent(ScriptedModel(), tools, middleware=[esclusa], checkpointer=checkpointer)


def wait_for(approval):
    """Returns at any decision, or after five minutes. Resuming is what asks for the refund."""
    print(f"Waiting for {approval['role']} to decide {approval['id']}", flush=True)
    httpx2.get(
        f"{os.environ['ESCLUSA_URL']}/approvals/{approval['id']}?wait=300",
        headers={"Authorization": f"Bearer {os.environ['ESCLUSA_KEY']}"},
        timeout=315,
        trust_env=False,
    ).raise_for_status()


def finish(agent):
    """Goes on from the last checkpoint, if there is one."""
    started = agent.get_state(THREAD).values
    given = None if started else {"messages": ["Order A-1 arrived broken."]}
    while "__interrupt__" in (state := agent.invoke(given, THREAD, durability="sync")):
        wait_for(state["__interrupt__"][0].value["approval"])
        given = Command(resume=True)
    return state["messages"][-1].text


if __name__ == "__main__":
    FOLDER.mkdir(parents=True, exist_ok=True)
    with SqliteSaver.from_conn_string(str(FOLDER / "checkpoints.db")) as saver:
        print(finish(build(saver)))
