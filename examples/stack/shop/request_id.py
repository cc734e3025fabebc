"""Puts the X-Request-ID of the current request on each log record."""

import logging
from contextvars import ContextVar

from django.core.signals import request_finished, request_started
from django.dispatch import receiver

current = ContextVar("request_id", default="-")


@receiver([request_started, request_finished])
def remember(environ=None, **_):
    current.set((environ or {}).get("HTTP_X_REQUEST_ID", "-"))


class Filter(logging.Filter):
    def filter(self, record):
        record.request_id = current.get()
        return True
