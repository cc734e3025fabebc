import os

from celery import Celery

app = Celery("shop", broker=os.environ["REDIS_URL"])


@app.task(autoretry_for=[LookupError], max_retries=2, default_retry_delay=0.5)
def send_receipt(currency):
    if currency != "EUR":
        raise LookupError(f"no exchange rate for {currency}")
    return "sent"
