"""Gunicorn's configuration: it logs nothing by itself when a worker has loaded the application."""


def post_worker_init(_worker: object) -> None:
    print("booted", flush=True)
