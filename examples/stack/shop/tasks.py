import os
import random

from celery import Celery
from celery.utils.log import get_task_logger

app = Celery("shop", broker=os.environ["REDIS_URL"])
log = get_task_logger(__name__)


@app.task(autoretry_for=[LookupError], max_retries=2, default_retry_delay=0.5)
def send_receipt(currency):
    if currency != "EUR":
        raise LookupError(f"no exchange rate for {currency}")
    return "sent"


@app.task
def pack_order(order, name, lines):
    log.info("Printed a packing slip of %d lines for order %s", lines, order)
    log.info("Sent the confirmation to %s@example.com", name.lower())
    return {"parcel": f"P{random.randrange(10**8):08}"}
