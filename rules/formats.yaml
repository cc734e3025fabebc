# A prefix is peeled off a line. A format's pattern is the header that starts a record; the first match wins.
format_version: 1
prefixes:
  - id: container-runtime
    pattern: '^(?P<stamp>\d{4}-\d\d-\d\dT[\d:.]+(?:Z|[+-]\d\d:\d\d)) (?P<service>stdout|stderr) [FP](?::\S*)?(?: |$)'
    examples: ['2026-03-01T10:00:00.123456789+08:00 stderr F up']
    counterexamples: ['2026-03-01T10:00:00Z stdout is closed']
  - id: docker-timestamps
    pattern: '^(?P<stamp>\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d\.\d{7,9}(?:Z|[+-]\d\d:\d\d))(?: |$)'
    examples: ['2026-03-01T10:00:00.123456789Z up']
    counterexamples: ['2026-03-01T10:00:00.123456Z [info     ] up']
  - id: pm2
    pattern: '^(?P<service>\d{1,4}\|[\w.-]+) *\|(?: |$)(?:(?P<stamp>\d{4}-\d\d-\d\d[T ]\d\d:\d\d(?::[\d.]+)?{zone}?):(?: |$))?'
    examples: ['0|api      | up', '0|api  | 2026-03-01T10:00:00: up']
    counterexamples: ['12 | const a = 1']
  - id: pm2-file
    pattern: '^(?P<stamp>\d{4}-\d\d-\d\d(?:T\d\d:\d\d:\d\d| \d\d:\d\d(?::\d\d)? [+-]\d\d:\d\d)):(?: |$)'
    examples: ['2026-03-01T10:00:00: up', '2026-03-01 10:00 +08:00: up']
    counterexamples: ['2026-03-01 10:00:00,100:INFO:app: up']
  - id: compose
    pattern: '^(?:(?P<stamp>\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?) )?(?P<service>[A-Za-z][\w.-]*)(?: \(std(?:out|err)\))? +\|(?: |$)'
    unless: '^(?:[\d-]+ [\d:.]+ )?(?:{level_word}|[A-Z]) |^[\d-]+ [\d:.]+ {zone_name} '
    examples: ['web-1  | up', '2026-03-01 10:00:00 bot  |  [10:00:00] [Core] [INFO] [a:1]: up']
    counterexamples: ['INFO     | up', '2026-03-01 10:00:00 INFO | up']
  - id: kubectl
    pattern: '^\[(?P<service>pod/[\w.-]+/[\w.-]+)\](?: |$)'
    examples: ['[pod/api-7d9/app] up']
    counterexamples: ['[pod] up']
  - id: concurrently
    pattern: '^\[(?P<service>\d)\](?: |$)'
    examples: ['[0] up']
    counterexamples: ['[500] GET /a']
  - id: journal
    pattern: '^(?P<stamp>{month} +\d\d? \d\d:\d\d:\d\d(?:\.\d+)?|\d{4}-\d\d-\d\dT[\d:.]+[+-]\d\d:?\d\d) [\w.-]+ (?P<service>[\w.@/-]+\[\d+\]):(?: |$)'
    unless: '^[^\[]* {level} '
    examples: ['Mar 01 10:00:00 host gunicorn[81]: up', '2026-03-01T10:00:00+0800 host app[81]: up']
    counterexamples: ['Mar 01 10:00:00 ERROR worker[1]: down']
  # Sanic draws the corner of a traceback's frame before the header of its record.
  - id: traceback-corner
    pattern: '^╭ '
    examples: ['╭ Main  2026-03-01 10:00:01 +0000 ERROR: down']
    counterexamples: ['╭─ Traceback (most recent call last) ─╮']
formats:
  - id: server-access
    pattern: '^\[(?P<stamp>{stamp})\] \[\d+\] \[(?P<level>INFO)\] '
    lines: one
    examples: ['[2026-03-01 10:00:00 +0800] [7] [INFO] 127.0.0.1:5 GET /a 1.1 200 2 3']
    counterexamples: ['[2026-03-01 10:00:00 +0800] [7] [ERROR] down']
  - id: nginx-error
    pattern: '^(?:(?P<stamp>\d{4}/\d\d/\d\d \d\d:\d\d:\d\d)|nginx:) \[(?P<level>debug|info|notice|warn|error|crit|alert|emerg)\] (?:\d+#\d+: (?:\*\d+ )?)?'
    examples: ['2026/03/01 10:00:00 [error] 7#7: *1 no live upstreams', 'nginx: [emerg] unknown directive "sever"']
    counterexamples: ['nginx: configuration file nginx.conf test is successful']
  - id: redis
    pattern: '^(?:(?P<stamp>\d{4}-\d\d-\d\d \d\d:\d\d:\d\d(?:\.\d+)?) )?\d+:(?:[MCSX] (?P<stamp_2>\d\d {month} \d{4} \d\d:\d\d:\d\d\.\d{3}) (?P<level>[-.*#])|signal-handler \((?P<stamp_3>\d{10})\)) '
    examples: ['1:M 01 Mar 2026 10:00:00.123 * Ready to accept connections']
    counterexamples: ['1:M is the main process']
  - id: postgres
    pattern: '^(?P<stamp>{postgres_stamp}){postgres_session}(?P<level>DEBUG|INFO|NOTICE|LOG|WARNING|ERROR|FATAL|PANIC):  '
    examples: ['2026-03-01 10:00:00.123 UTC [7] shop@shop ERROR:  deadlock detected', '2026-03-01 10:00:00 UTC:10.0.0.1(5):shop@shop:[7]:LOG:  checkpoint starting']
    counterexamples: ['2026-03-01 10:00:00.123 UTC [7] payment ERROR:  declined']
  - id: postgres-detail
    pattern: '^{postgres_stamp}{postgres_session}(?P<message>(?:DETAIL|HINT|QUERY|CONTEXT|LOCATION|STATEMENT|BACKTRACE):  )'
    lines: continuation
    examples: ['2026-03-01 10:00:00.123 UTC [7] STATEMENT:  SELECT 1']
    counterexamples: ['2026-03-01 10:00:00.123 UTC [7] [ERROR] not saved. DETAIL:  Key (id)=(1) already exists.']
  - id: qa-browser
    pattern: '^\[(?P<stamp>\d{4}-\d\d-\d\dT[^\] ]+)\] \[(?P<level>log|debug|info|warning|error|verbose|assert|trace)\] ?'
    # Playwright gives the format of `console.error("%o", error)` before its arguments. React logs so.
    rewrite: [['^(\[[^\]]+\] \[\w+\] )(?:%[osO]\s+)+', '${1}']]
    examples: ['[2026-03-01T10:00:00.000+08:00] [log] up']
    counterexamples: ['[2026-03-01T10:00:00.000+08:00] [response] 404 http://localhost/a']
  - id: qa-event
    pattern: '^\[(?P<stamp>\d{4}-\d\d-\d\dT[^\] ]+)\] (?P<message>\[(?:pageerror|response|requestfailed|setup [^\]]*)\])'
    examples: ['[2026-03-01T10:00:00.000+08:00] [response] 404 http://localhost/a']
    counterexamples: ['[2026-03-01T10:00:00.000+08:00] [log] up']
  - id: uvicorn-and-stdlib-default
    pattern: '^(?P<level>{level}):(?: +|(?P<logger>[\w.-]+):|$)'
    examples: ['INFO:     Started', 'WARNING:app.db:late']
    counterexamples: ['INFORMATION: up']
  - id: rich
    pattern: '^(?:\[(?P<stamp>[\d/.-]{8,10} \d\d:\d\d:\d\d|\d\d:\d\d:\d\d)\] | {11}| {20}| {22})(?P<level>DEBUG   |INFO    |WARNING |ERROR   |CRITICAL) '
    rewrite:
      - ['^(.*?\S) +[\w.-]+\.py:\d+ *(\n|$)', '${1}${2}']
      - ['(?m)^ {31}| +$', '']
      - ['\n {29}|\n {20}', "\n"]
      # Rich breaks a long word at the column's edge. Joining it again keeps a key whole for redaction.
      - ['([!-~]{24,})\n([!-~]{24,})\n?', '${1}${2}']
      - ['([!-~]{24,})\n([\w-])', '${1}${2}']
      - ['(?m)^([!-~]{15,}[\w-])\n([\w-]*\d|[\w-]+[''"])', '${1}${2}']
    examples: ['[03/01/26 10:00:00] INFO     up          app.py:3', '                    WARNING  late        app.py:4']
    counterexamples: ['    ERROR    = 40']
  - id: tornado
    pattern: '^\[(?P<level>[DIWEC] )(?P<stamp>\d{6} \d\d:\d\d:\d\d) (?P<logger>[\w.]+):\d+\] ?'
    rewrite: [['\n {4}', "\n"]]
    examples: ['[I 260301 10:00:00 web:2595] up']
    counterexamples: ['[I 10:00:00 web] up']
  - id: lambda
    pattern: '^\[(?P<level>{level})\]\t(?P<stamp>\d{4}-[\d-]+T[\d:.]+Z)\t(?:[0-9a-f-]{36})?\t|^(?P<stamp_2>\d{4}-[\d-]+T[\d:.]+Z)\t(?:[0-9a-f-]{36}|undefined)\t(?P<level_2>{level})\t|^(?P<message>RequestId: [0-9a-f-]{36} Error: )'
    # Node's runtime logs an uncaught error as JSON after a few words.
    rewrite:
      - ['\t\{"errorType":.*"stack":\["(.*)"\]\}$', "\n${1}"]
      - ['","( {4}at )', "\n${1}"]
    examples: ["[INFO]\t2026-03-01T10:00:00.000Z\t8f5c0a52-1111-4222-8333-444455556666\tup", "2026-03-01T10:00:00.000Z\tundefined\tINFO\tup"]
    counterexamples: ['[INFO] up']
  - id: lambda-platform
    pattern: '^(?P<message>(?:START|END|REPORT) RequestId: |(?:INIT|RESTORE)_(?:START|REPORT) )|^(?P<stamp>\d{4}-[\d-]+T[\d:.]+Z) [0-9a-f-]{36} (?P<message_2>Task timed out )'
    lines: one
    examples: ['START RequestId: 8f5c0a52-1111-4222-8333-444455556666 Version: $LATEST']
    counterexamples: ['START the job']
  - id: common-access-log
    pattern: '^(?P<message>\S+ \S+ \S+ \[(?P<stamp>{stamp})\] ")'
    lines: one
    examples: ['127.0.0.1 - - [01/Mar/2026:10:00:00 +0800] "GET /a HTTP/1.1" 200 2']
    counterexamples: ['a - - [b] "c"']
  - id: bare-access-log
    pattern: '^(?P<message>\[GIN\] |HTTP {method} /|\[pid: \d+\|app: |\[{status}\] {method} /|(?:[\d.:]+ (?:- )*)?"{method} /\S*(?: HTTP/[\d.]+)?" {status})'
    lines: one
    examples: ['HTTP GET /a 500 [0.05, 127.0.0.1:5]', '127.0.0.1:5 - "GET /a HTTP/1.1" 500', '[GIN] 2026/03/01 - 10:00:00 | 500 | 1ms | ::1 | GET "/a"']
    counterexamples: ['HTTP GET is a method']
  # The source file stays in the message, because it tells a browser's harmless complaints from the rest.
  - id: chromium
    pattern: '^\[(?:\d+:\d+:)?(?P<stamp>\d{4}/\d{6}\.\d+):(?P<level>{level}):'
    examples: ['[12:34:0301/100000.123456:ERROR:dbus/bus.cc:408] Failed to connect to the bus']
    counterexamples: ['[0301:ERROR:app] down']
  - id: request-list
    pattern: '^(?P<message>(?:\[{method}\] |(?:<< )?{status} (?:{method} )?)https?://)'
    sources: [network]
    lines: one
    examples: ['[GET] http://localhost:5300/a => [200] OK', '<< 200 http://localhost:5300/a']
    counterexamples: ['[GET] is a method']
  - id: dev-server
    pattern: '^(?P<message> *(?:VITE v\d|[▲✓○] |{method} /\S* \d{3} in \d))'
    examples: ['  VITE v8.0.0  ready in 1 ms', ' GET /a 200 in 12ms', ' ✓ Compiled in 1s']
    counterexamples: ['GET the idea']
  - id: next-problem
    pattern: '^ ?(?P<message>(?P<level>[⨯⚠]) )'
    examples: [' ⚠ Port 3000 is in use']
    counterexamples: ['a ⨯ b']
  - id: chrome-console
    pattern: '^(?:(?P<stamp>\d\d:\d\d:\d\d\.\d{3}) )?(?:(?P<logger>[^\s:]+\.(?:m?js|[jt]sx?|vue|html)(?:\?\S*)?|VM\d+|\(index\)|[\w-]+):\d+ +|(?P<message>Navigated to |Uncaught ))'
    sources: [console]
    # Chrome saves a failed request some blank lines below its place.
    rewrite: [['^(.*:\d+ ) *\n\s*', '${1}']]
    examples: ['index-Ab12.js:40 list loaded', 'Navigated to http://localhost:3000/']
    counterexamples: ['Qx @ index-Ab12.js:2210']
  - id: stamp
    pattern: '^\[?(?P<stamp>{stamp})(?:\]:?|:|,| -| \||)(?: |\t|$)'
    lines: stamp-only
    examples: ['1:00:00 PM [vite] ready', '[01/Mar/2026 10:00:00] "GET /a HTTP/1.1" 200 2', 'Sun Mar  1 10:00:00 up']
    counterexamples: ['10 items at 10:00:00']
