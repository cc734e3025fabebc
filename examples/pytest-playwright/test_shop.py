"""Every assertion here holds, with and without the shop's faults."""

import httpx
import pytest
from playwright.sync_api import Page, expect


def press(page: Page, shop: str, action: str) -> None:
    page.goto(shop)
    page.get_by_role("button", name=action).click()
    expect(page.get_by_role("status")).to_have_text(f"{action} done", timeout=30_000)


def test_title(page: Page, shop: str) -> None:
    page.goto(shop)
    assert page.title() == "Tea shop"


def test_menu(page: Page, shop: str) -> None:
    press(page, shop, "menu")


def test_order(page: Page, shop: str) -> None:
    press(page, shop, "order")


def test_search(page: Page, shop: str) -> None:
    press(page, shop, "search")


def test_reviews(page: Page, shop: str) -> None:
    press(page, shop, "reviews")


def test_cart(page: Page, shop: str) -> None:
    press(page, shop, "cart")


def test_checkout(page: Page, shop: str) -> None:
    press(page, shop, "checkout")


def test_stock(page: Page, shop: str) -> None:
    press(page, shop, "stock")


def test_coupon(page: Page, shop: str) -> None:
    press(page, shop, "coupon")


def test_wishlist(page: Page, shop: str) -> None:
    press(page, shop, "wishlist")


def test_menu_api(shop: str) -> None:
    assert httpx.get(f"{shop}/api/menu", trust_env=False).status_code == 200


@pytest.mark.lbs_expect("no gift wrap left")
def test_gift_api(shop: str) -> None:
    assert httpx.get(f"{shop}/api/gift", trust_env=False).status_code == 200
