"""Gives each user a key of their own: USER_KEYS=name:key,name:key"""
import hmac
import os

import scriptling.runtime.http as http


@http.middleware
def identify(request):
    sent = request.header("authorization", "").removeprefix("Bearer ")
    for entry in os.getenv("USER_KEYS", "").split(","):
        name, _, key = entry.partition(":")
        if key and hmac.compare_digest(sent, key):
            request.context["user"] = name
            return None
    return http.json(401, {"error": "Send your key as a bearer token."})


@http.get("/whoami")
def whoami(request):
    return http.json(200, request.context)
