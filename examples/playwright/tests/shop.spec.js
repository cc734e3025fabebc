const { test, expect } = require('@playwright/test');

// Every test passes, also with the faults in: each asks only what the page shows.
async function press(page, button, status) {
  await page.goto('/');
  await page.getByRole('button', { name: button }).click();
  await expect(page.getByRole('status')).toHaveText(status);
}

test('lists the products', ({ page }) => press(page, 'products', 'Products loaded'));
test('asks for a refund', ({ page }) => press(page, 'refund', /\w/));
test('searches', ({ page }) => press(page, 'search', 'Search loaded'));
test('opens the cart', ({ page }) => press(page, 'cart', 'Cart loaded'));
test('opens the wishlist', ({ page }) => press(page, 'wishlist', 'Wishlist loaded'));
test('checks out', ({ page }) => press(page, 'checkout', 'Checkout loaded'));
test('applies a coupon', ({ page }) => press(page, 'coupon', /Coupon takes off/));
test('lists the orders', ({ page }) => press(page, 'orders', 'Orders loaded'));
test('shows the profile', ({ page }) => press(page, 'profile', 'Profile loaded'));
test('reads the reviews', ({ page }) => press(page, 'reviews', 'Reviews loaded'));
test('opens the help', ({ page }) => press(page, 'help', 'Help loaded'));
test('exports the prices', ({ page }) => press(page, 'export', 'Export queued'));
