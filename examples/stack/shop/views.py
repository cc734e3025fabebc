import logging
import os
import time

from django.core.cache import cache
from django.http import HttpResponse, JsonResponse
from django.urls import path

from . import checkout
from .database import query
from .tasks import send_receipt

log = logging.getLogger(__name__)


def home(request):
    return HttpResponse(cache.get_or_set("banner", "Welcome"))


def cart(request):
    return JsonResponse({"items": cache.get("cart", [])})


def product(request, number):
    cache.set("last_seen", number)
    return JsonResponse({"product": number})


def products(request):
    return JsonResponse(dict(query("SELECT name, price FROM product")))


def offers(request):
    """The table has no such column."""
    return JsonResponse(dict(query("SELECT name, discount FROM product")))


def order(request):
    task = send_receipt.delay(request.GET.get("currency", "EUR"))
    log.info("Queued receipt %s", task.id)
    return HttpResponse(task.id, status=202)


def export(request):
    """Takes long enough to be killed, and says which worker to kill."""
    log.info("Export started in process %d", os.getpid())
    time.sleep(20)
    return HttpResponse("done")


urlpatterns = [
    path("", home),
    path("cart/", cart),
    path("products/", products),
    path("products/<int:number>/", product),
    path("offers/", offers),
    path("orders/", order),
    path("export/", export),
    path("accounts/", checkout.sign_up),
    path("search/", checkout.search),
    path("carts/<cart>/items/", checkout.add_item),
    path("carts/<cart>/checkout/", checkout.check_out),
]
