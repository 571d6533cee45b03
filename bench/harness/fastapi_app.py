"""Serves the functions of workloads/handlers in FastAPI's quickest way.

Each route is async, so it needs no thread, and returns its own response, so that FastAPI neither
validates nor converts anything.
"""

import os
from contextlib import asynccontextmanager

import asyncpg
from fastapi import FastAPI, Request
from fastapi.responses import JSONResponse

import history
import invoice
import quote

LATEST = history.LATEST.replace(":customer", "$1")


@asynccontextmanager
async def lifespan(app):
    async with asyncpg.create_pool(os.environ["DATABASE_URL"]) as app.state.pool:
        yield


app = FastAPI(lifespan=lifespan)


@app.post("/quote/{id}")
async def post_quote(request: Request):
    return JSONResponse(quote.quote(await request.json()))


@app.post("/invoice/{id}")
async def post_invoice(request: Request):
    return JSONResponse(invoice.invoice(await request.json()))


@app.get("/history/{id}")
async def get_history(id: int):
    return JSONResponse(history.summarize(await app.state.pool.fetch(LATEST, id)))
