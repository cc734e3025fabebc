// Runs inside Playwright's runner. It writes the parts of the JSON report that lbs reads, and sends on what
// the web servers print. The built-in JSON reporter would write to the project's own file or to stdout.
const fs = require('fs');
const path = require('path');

const folder = process.env.LBS_CHECK_FOLDER;
const quietMs = Number(process.env.LBS_CHECK_QUIET_SECONDS) * 1000;
const MAX_PERIODS = 4;
const POLL_MS = 50;
const PREFIX = /^(?:\x1b\[2m)?\[([^\]\n]*)\] (?:\x1b\[22m)?/;
const STDOUT_NOTE =
  "Playwright passes on only a web server's stderr. For its stdout too, set `stdout: 'pipe'` in `webServer`.";

class LbsReporter {
  constructor(options = {}) {
    // Listing tests and merging reports run nothing.
    this.on = Boolean(folder) && fs.existsSync(folder) && (options._mode ?? 'test') === 'test';
    this.errors = [];
    this.servers = new Set();
    this.unfinishedLines = new Map();
    this.pending = new Set();
  }

  // Under the first version, a server's start-up output would come only once the tests begin.
  version() {
    return 'v2';
  }

  printsToStdio() {
    return false;
  }

  onConfigure(config) {
    if (!this.on) return;
    this.config = config;
    this.started = new Date();
    const servers = webServers(config);
    this.servers = new Set(['WebServer', ...servers.map(server => server.name ?? 'WebServer')]);
    if (servers.some(server => server.stdout !== 'pipe')) write('server-stdout.note', STDOUT_NOTE);
    this.pipe = fs.openSync(path.join(folder, 'server-output'), 'a');
    write('playwright-started', '');
  }

  onBegin(suite) {
    this.suite = suite;
    this.pending = new Set(suite.allTests());
  }

  onStdOut(chunk, test) {
    this.receive('stdout', chunk, test);
  }

  onStdErr(chunk, test) {
    this.receive('stderr', chunk, test);
  }

  onError(error) {
    this.errors.push({ message: error.message ?? error.value });
  }

  onTestBegin(test) {
    this.pending.add(test);
  }

  onTestEnd(test, result) {
    const settled = [test.expectedStatus, 'skipped'].includes(result.status) || result.retry >= test.retries;
    if (this.on && settled && this.pending.delete(test) && !this.pending.size) this.holdTeardown();
  }

  onEnd() {
    if (!this.on) return;
    for (const { name, stream, text } of this.unfinishedLines.values()) if (text) this.send(name, stream, [text]);
    const { rootDir, configFile, version, workers, projects } = this.config;
    const report = {
      config: {
        rootDir,
        configFile,
        version,
        workers,
        projects: projects.map(({ name, outputDir, testDir }) => ({ id: name, name, outputDir, testDir })),
      },
      suites: (this.suite?.suites ?? []).flatMap(project => project.suites.map(file => this.describe(file))),
      errors: this.errors,
      stats: { startTime: this.started, duration: Date.now() - this.started },
    };
    write(`playwright-${Number(this.started)}-${process.pid}.json`, JSON.stringify(report));
  }

  // Playwright kills its web servers right after the last test, and with them any fault that is still to come.
  // No hook before that is awaited, so this one blocks.
  holdTeardown() {
    const activity = () => fs.statSync(path.join(folder, 'activity'), { throwIfNoEntry: false })?.size;
    const began = Date.now();
    let [last, changed] = [activity(), began];
    while (Date.now() < Math.min(changed + quietMs, began + quietMs * MAX_PERIODS)) {
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, POLL_MS);
      if (activity() !== last) [last, changed] = [activity(), Date.now()];
    }
    // What was printed meanwhile arrives now. Its earliest possible time leaves no suspect out.
    this.heldSince = began;
    setTimeout(() => (this.heldSince = undefined), POLL_MS);
  }

  receive(stream, chunk, test) {
    const name = PREFIX.exec(String(chunk))?.[1];
    if (test || !this.servers.has(name)) return;
    // Each chunk gets a prefix, also in the middle of a line. A secret could hide in the two halves.
    const lines = String(chunk).split('\n').map(line => line.replace(PREFIX, ''));
    const key = `${stream} ${name}`;
    lines[0] = (this.unfinishedLines.get(key)?.text ?? '') + lines[0];
    this.unfinishedLines.set(key, { name, stream, text: lines.pop() });
    if (lines.length) this.send(name, stream, lines);
  }

  send(name, stream, lines) {
    const time = (this.heldSince ?? Date.now()) / 1000;
    try {
      fs.writeFileSync(this.pipe, JSON.stringify({ name, stream, time, lines }) + '\n');
    } catch (error) {
      if (error.code !== 'EPIPE') throw error; // With EPIPE, lbs has gone.
    }
  }

  describe(suite) {
    const place = ({ file, line, column } = { file: this.config.rootDir }) => ({
      file: path.relative(this.config.rootDir, file).split(path.sep).join('/'),
      line,
      column,
    });
    const projectName = suite.project().name;
    const spec = test => ({
      title: test.title,
      id: test.id,
      ok: test.ok(),
      ...place(test.location),
      tests: [
        {
          projectId: projectName,
          projectName,
          annotations: test.annotations,
          expectedStatus: test.expectedStatus,
          status: test.outcome(),
          results: test.results.map(attempt),
        },
      ],
    });
    return {
      title: suite.title,
      ...place(suite.location),
      specs: suite.tests.map(spec),
      suites: suite.suites.map(inner => this.describe(inner)),
    };
  }
}

function attempt({ status, startTime, duration, retry, workerIndex, parallelIndex, annotations, attachments }) {
  const files = attachments.filter(each => each.path).map(({ name, contentType, path }) => ({ name, contentType, path }));
  return { status, startTime, duration, retry, workerIndex, parallelIndex, annotations, attachments: files };
}

// The public config has `webServer` only where there is one. A list of them is in the internal config.
function webServers(config) {
  const internal = Object.getOwnPropertySymbols(config).map(symbol => config[symbol]?.webServers);
  return internal.find(Array.isArray) ?? (config.webServer ? [config.webServer] : []);
}

function write(name, text) {
  fs.writeFileSync(path.join(folder, name), text);
}

module.exports = LbsReporter;
