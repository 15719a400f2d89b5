"""Serves fakesnow on a free loopback port, with our sessions running its statements.

Prints the port, and stops when its standard input closes.
"""

import asyncio
import contextlib
import logging
import os
import socket
import sys
import threading
import time
import uuid
import warnings
from typing import Any

import uvicorn
from fakesnow.types import QueryResult
from fakesnow.wire.codec import columns_to_connector_rowtype, to_json_rows
from fakesnow.wire.connector_api import ConnectorApi
from starlette.applications import Starlette
from starlette.requests import Request
from starlette.responses import JSONResponse
from starlette.routing import Route

from session import Blocked, Session, start_engine

LOCK_TIMEOUT_SECONDS = 60
api = ConnectorApi(start_engine())
sessions: dict[str, Session] = {}


def wire(result: QueryResult) -> dict[str, Any]:
    rows = to_json_rows(result.table, result.columns, bool_as_int=True)
    rowtype = columns_to_connector_rowtype(result.columns)
    return {"queryResultFormat": "json", "rowtype": rowtype, "rowset": rows, "total": len(rows), "returned": len(rows)}


async def run(session: Session, text: str) -> QueryResult:
    """Runs on the event loop, so statements take turns."""
    deadline = time.monotonic() + LOCK_TIMEOUT_SECONDS
    while time.monotonic() < deadline:
        with contextlib.suppress(Blocked):
            return session.run(text)
        await asyncio.sleep(0.02)
    return session.run(text)


async def query(request: Request) -> JSONResponse:
    token, text = request.headers["Authorization"].split('"')[1], (await request.json())["sqlText"]
    session = sessions.get(token) or sessions.setdefault(token, Session(api.sessions[token].session))
    data = {"queryId": str(uuid.uuid4())}
    try:
        return JSONResponse({"success": True, "data": data | wire(await run(session, text))})
    except Exception as error:  # noqa: BLE001 (whatever the emulator cannot run is the statement's failure)
        # The only checks are those that stand in for text lengths.
        message = "String is too long and would be truncated" if "CHECK constraint failed" in str(error) else str(error)
        return JSONResponse({"success": False, "code": "001003", "message": message, "data": data})


def exit_with_parent() -> None:
    sys.stdin.read()
    os._exit(0)


def main() -> None:
    logging.disable(logging.WARNING)
    warnings.simplefilter("ignore")
    listener = socket.create_server(("127.0.0.1", 0))
    print(listener.getsockname()[1], flush=True)
    threading.Thread(target=exit_with_parent, daemon=True).start()
    app = Starlette(routes=[Route("/queries/v1/query-request", query, methods=["POST"]), *api.routes])
    uvicorn.Server(uvicorn.Config(app, log_level="error")).run([listener])


if __name__ == "__main__":
    main()
