"""A WSGI application with preloaded data. A request for /collect runs one full collection."""
import gc
import os

RECORDS = [[number, f"name {number}", [number]]
           for number in range(int(os.environ.get("RECORDS", 450_000)))]

if "REMEDY" in os.environ:
    gc.freeze()


def application(request, start_response):
    if request["PATH_INFO"] == "/collect":
        gc.collect()
    elif request["PATH_INFO"] == "/scan":
        sum(len(record[1]) for record in RECORDS)
    elif request["PATH_INFO"] == "/leak":
        RECORDS.append(b"x" * 60_000_000)
    start_response("200 OK", [("Content-Type", "text/plain")])
    return [str(os.getpid()).encode()]
