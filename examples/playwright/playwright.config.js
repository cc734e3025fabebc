// Nothing here is for lbs, except that traces make its blame exact.
const { defineConfig } = require('@playwright/test');
const { execFileSync } = require('child_process');
const fs = require('fs');
const path = require('path');

const freePort = "import socket; s = socket.socket(); s.bind(('127.0.0.1', 0)); print(s.getsockname()[1])";
// The workers read this file too, and inherit the port.
process.env.SHOP_PORT ??= String(execFileSync('python3', ['-c', freePort])).trim();
const baseURL = `http://127.0.0.1:${process.env.SHOP_PORT}`;

const executablePath = ['chromium', 'chromium-browser', 'google-chrome']
  .flatMap(name => process.env.PATH.split(path.delimiter).map(folder => path.join(folder, name)))
  .find(file => fs.existsSync(file));
const offline = '--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1';

module.exports = defineConfig({
  testDir: 'tests',
  fullyParallel: true,
  workers: 4,
  timeout: 90_000,
  expect: { timeout: 30_000 },
  use: { baseURL, trace: 'on', launchOptions: { executablePath, args: ['--disable-quic', offline] } },
  webServer: { command: 'python3 server.py', url: baseURL },
});
