"""A customer's way from sign-up to a paid order, with the INFO lines that a shop would write."""

import logging
import random
import secrets
import time
import uuid

from django.core.cache import cache
from django.http import JsonResponse

from .database import query
from .tasks import pack_order

log = logging.getLogger(__name__)


def setting(name):
    """Faults are switched on in the database, so that no request gives them away."""
    return query("SELECT value FROM setting WHERE name = %s", name)[0][0]


def sign_up(request):
    name, country = request.GET["name"], request.GET["country"]
    session = secrets.token_hex(8)
    cache.set(session, {"name": name, "country": country, "items": {}})
    log.info("Created an account for %s <%s@example.com> in %s", name, name.lower(), country)
    return JsonResponse(session, safe=False, status=201)


def search(request):
    words = request.GET["q"]
    found = query("SELECT name FROM product WHERE name LIKE %s", f"%{words}%")
    log.info("Search for %r found %d products", words, len(found))
    return JsonResponse(found, safe=False)


def add_item(request, cart):
    basket, item, amount = cache.get(cart), request.GET["item"], int(request.GET["amount"])
    basket["items"][item] = amount
    cache.set(cart, basket)
    log.info("%s put %d x %s in cart %s", basket["name"], amount, item, cart)
    return JsonResponse(basket["items"])


def reserve_stock(order, items):
    query("UPDATE product SET stock = stock - 1 WHERE name = ANY(%s) RETURNING stock", list(items))
    log.info("Reserved %d items for order %s", sum(items.values()), order)


def shipping(order, country):
    rates = query("SELECT carrier, price FROM rate WHERE country = %s AND valid", country)
    if not rates:
        log.info("Using the flat shipping rate for order %s to %s", order, country)
        return 9.9
    carrier, price = random.choice(rates)
    log.info("Shipping order %s to %s with %s for %.2f EUR", order, country, carrier, price)
    return price


def charge(order, total):
    # Stands in for a payment provider, which turns calls away while it is busy.
    busy_for = setting("provider_busy_calls")
    for attempt in range(1, 11):
        log.info("Charging %.2f EUR for order %s (attempt %d)", total, order, attempt)
        if attempt > busy_for:
            log.info("Payment pay_%s accepted for order %s", secrets.token_urlsafe(9), order)
            return
        time.sleep(0.002 * attempt)
    raise RuntimeError("the payment provider stayed busy")


def check_out(request, cart):
    basket, order = cache.get(cart), str(uuid.uuid4())
    prices = dict(query("SELECT name, price FROM product"))
    total = sum(prices[item] * amount for item, amount in basket["items"].items())
    log.info("Checkout of cart %s by %s started as order %s", cart, basket["name"], order)
    if coupon := request.GET.get("coupon"):
        total *= 0.9
        log.info("Applied coupon %s to order %s", coupon, order)
    if setting("track_stock"):
        reserve_stock(order, basket["items"])
    total += shipping(order, basket["country"])
    charge(order, total)
    task = pack_order.delay(order, basket["name"], len(basket["items"]))
    log.info("Order %s placed: total=%.2f lines=%d", order, total, len(basket["items"]))
    return JsonResponse(task.id, safe=False, status=201)
