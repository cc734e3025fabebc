# `error_pattern` is a looser wording, which counts only on an ERROR record without a traceback.
# A pattern is searched in the message of each record that is no chat text and holds one of the keywords.
# Where several rules match, each gives a finding, and the first names the incident.
format_version: 1
detections:
  # Warnings that hold over a traceback, or take a record from a failing rule
  - id: telemetry
    kind: optional_service_failure
    title: Telemetry could not be sent
    effect: warning
    harmless_because: No feature depends on telemetry.
    keywords: [telemetry, posthog, sentry, 'Failed to export']
    pattern: '^(?i:Failed to (?:post|send|upload) (?:\w+ )?telemetry|(?:posthog|sentry)\W+(?:sdk\W+)?(?:error (?:upload|send)|fail\w* to (?:send|upload|flush|capture)))|^Failed to export (?:traces|spans?|metrics|logs)\b.* to '
    owns_traceback: '(?i)telemetry|posthog|sentry'
    overrides: &caused-by-optional-work [timeout, rate-limit, provider-auth, provider-request, failed-call, key-error, type-error, attribute-error, unhandled]
    background: true
    examples: ["Failed to post telemetry to http://t: no\nTraceback (most recent call last):\n  File \"telemetry.py\", line 1, in send\nhttpx.ConnectError: no", 'Failed to export traces to localhost:4317, Read timed out']
    counterexamples: ['Telemetry is off']
  - id: version-check
    kind: version_check_failure
    title: The check for a new version failed
    effect: warning
    harmless_because: The installed version keeps working.
    keywords: [release, version, update, 更新, 公告, 'cost map']
    pattern: '^(?i:(?:Failed|Unable|Could not) (?:to )?(?:fetch release|check (?:for )?(?:version|updates?)\s*(?:$|[:.,])|(?:check|fetch|get) (?:for )?(?:the )?(?:latest|new) (?:version|release|update)s?\s*(?:$|[:.,]|info|from))|(?:version|update) check (?:failed|error|timed out)|检查(?:版本)?更新(?:时出错|失败)|获取(?:发行列表|公告)(?:时出错|失败))|^(?i:Error (?:while )?checking (?:for )?(?:the )?(?:latest |new )?(?:version|updates?))\b|^.*Failed to fetch remote model cost map'
    owns_traceback: '(?i)version|updat|release|announce'
    overrides: *caused-by-optional-work
    background: true
    examples: ['Failed to fetch release list: Read timed out.', '检查更新失败: no', 'Error checking for new version: Request timed out']
    counterexamples: ['Failed to update the pipeline', 'Failed to get version of document 7', 'Failed to fetch updates from Telegram']
  - id: missed-heartbeat
    kind: optional_service_failure
    title: A heartbeat was missed
    effect: warning
    harmless_because: A connection that is really lost is logged as a fault of its own.
    keywords: [heartbeat]
    levels: below-error
    pattern: '^.*(?i:heartbeat (?:failed|blocked|missed|timed out)|missed (?:a )?heartbeat)'
    overrides: *caused-by-optional-work
    background: true
    examples: ['Plugin runtime heartbeat failed (1/3): Action __ping call timed out']
    counterexamples: ['heartbeat sent', 'ERROR: Heartbeat failed, shutting down']
  - id: passlib-probe
    kind: library_notice
    title: passlib could not read the version of bcrypt
    effect: warning
    harmless_because: passlib catches the exception and goes on hashing.
    keywords: [(trapped) error]
    pattern: '\(trapped\) error reading bcrypt version'
    owns_traceback: 'bcrypt\.py'
    overrides: *caused-by-optional-work
    background: true
    examples: ['(trapped) error reading bcrypt version']
    counterexamples: ['error reading the password file']

  # What healthy programs log at ERROR or above
  - id: orderly-shutdown
    kind: orderly_shutdown
    title: A process or connection was ended on request
    effect: warning
    harmless_because: It was asked to stop. A crash is logged in other words.
    keywords: [was sent SIG, administrator command, database system is, autovacuum, 标准输出流已关闭, exited with]
    pattern: '^.*(?:Worker \(pid:\d+\) was sent SIG(?:TERM|INT|HUP|QUIT)!|terminating [\w" ]+ due to administrator command|canceling autovacuum task|Error receiving message: 标准输出流已关闭|(?:Worker \(pid:\d+\)|Process \S+ pid:\d+) exited with (?:code (?:130|143)\b|''signal (?:2|15) ))|^(?:.*FATAL: +)?the database system is (?:starting up|shutting down|not yet accepting connections)'
    background: true
    examples: ['ERROR: Worker (pid:8) was sent SIGTERM!', 'FATAL:  terminating connection due to administrator command', 'ERROR: Error receiving message: 标准输出流已关闭。']
    counterexamples: ['ERROR: Worker (pid:8) was sent SIGKILL!', 'FATAL:  the database system is in recovery mode']
  - id: refused-client
    kind: http_4xx
    title: The server refused a client's request
    effect: warning
    harmless_because: The answer was a 4xx, which the server also notes as an error.
    keywords: [', client: ', 'code 40']
    pattern: '^(?:.*\*\d+ )?(?:(?:open\(\) )?"[^"]*" (?:failed|is not found) \(20?: |directory index of "[^"]*" is forbidden|access forbidden by rule|limiting (?:requests|connections)|client intended to send too large|user "[^"]*"(?: was not found|: password mismatch))|^.*\S - - \[[^\]]+\] code 40\d, message '
    examples: ['2026/03/01 10:00:00 [error] 7#7: *1 open() "/srv/favicon.ico" failed (2: No such file or directory), client: ::1', 'ERROR: ::1 - - [01/Mar/2026 10:00:00] code 400, message Bad request version']
    counterexamples: ['ERROR: 7#7: *1 open() "/srv/a.css" failed (13: Permission denied), client: ::1']
  - id: start-up-notice
    kind: library_notice
    title: A notice was logged at a high level
    effect: warning
    harmless_because: The program raises the level so that the notice is always shown.
    keywords: [To access the, running as root, without any HTTP auth, .cc]
    pattern: '^\s*To access the (?:server|notebook), open this file|^.*Supervisor (?:is )?running as root|^.*Server ''\w+'' running without any HTTP authentication|^(?:\w+/)*(?:bus|object_proxy|gpu_\w+|viz_main_impl|command_buffer_\w+)\.cc'
    background: true
    examples: ['CRITICAL: Supervisor is running as root.', '[0301/100000.1:ERROR:dbus/bus.cc:408] Failed to connect to the bus']
    counterexamples: ['CRITICAL: could not write pidfile']
  - id: development-advice
    kind: development_advice
    title: A framework gave advice to developers
    effect: warning
    harmless_because: Only development builds print it, and the page goes on working.
    keywords: ['Warning: ', react.dev/link/, reactjs.org/link/, React does not recognize, 'for a non-boolean attribute', Invalid DOM property, Report Only, runtime.lastError]
    sources: [console, frontend]
    pattern: '^Warning: |^.*https://react(?:\.dev|js\.org)/link/(?:warning-keys|controlled-components|unsafe-component-lifecycles|wrap-tests-with-act|switch-to-createroot|attribute-behavior|special-props)|^React does not recognize the |^Received \S+ for a non-boolean attribute|^Invalid DOM property |^\[Report Only\] |^Unchecked runtime\.lastError'
    unless: '(?i)^.*(?:Maximum update depth|Invalid hook call|type is invalid|An error occurred|change in the order of Hooks)'
    background: true
    examples: ['ERROR: Warning: Each child in a list should have a unique "key" prop.', 'ERROR: Each child in a list should have a unique "key" prop. See https://react.dev/link/warning-keys']
    counterexamples: ['ERROR: Warning: Maximum update depth exceeded.']
  - id: resize-observer
    kind: library_notice
    title: The browser put off a size notification
    effect: warning
    harmless_because: The page gets the notification with the next frame.
    keywords: [ResizeObserver loop]
    sources: [console, frontend]
    pattern: '^.*ResizeObserver loop (?:completed with undelivered notifications|limit exceeded)'
    overrides: [uncaught]
    background: true
    examples: ['[pageerror] ResizeObserver loop completed with undelivered notifications.']
    counterexamples: ['[pageerror] ResizeObserver is not defined']
  - id: dropped-by-the-browser
    kind: cancelled_request
    title: The browser gave a request up
    effect: warning
    harmless_because: Browsers do this when a page is left or closed, or an extension blocks the address.
    keywords: [Failed to load resource, ws proxy, no response]
    sources: [console, frontend, network]
    pattern: '^.*Failed to load resource: {cancelled}|(?s)^\[vite\].* ws proxy (?:socket )?error.*(?:ECONNRESET|EPIPE|ECONNABORTED)|^\[requestfailed\] \S+ \S+ no response$'
    background: true
    examples: ['ERROR: Failed to load resource: net::ERR_BLOCKED_BY_CLIENT', "10:00:00 AM [vite] ws proxy socket error:\nError: write EPIPE"]
    counterexamples: ['ERROR: Failed to load resource: net::ERR_CONNECTION_REFUSED']

  # What lbs makes of an error in a run's result.json or in a saved event stream
  - id: run-error
    kind: run_error
    title: The run reported an error
    keywords: ['] error: ']
    pattern: '^\[(?:result|stream)\] error: (?P<key>.*)'
    background: true
    examples: ['[result] error: the budget ran out', '[stream] error: overloaded']
    counterexamples: ['[stream] event tool_error']

  # asyncio and the interpreter
  - id: lost-task
    kind: unretrieved_task_exception
    title: A background task died unnoticed
    keywords: [never retrieved]
    pattern: '(?:Task|Future) exception was never retrieved'
    background: true
    examples: ['Task exception was never retrieved']
    counterexamples: ['the result was never retrieved']
  - id: background-exception
    kind: python_traceback
    title: An exception outside any request
    keywords: [Exception in thread, Exception in callback, Exception ignored]
    pattern: '^Exception (?:in (?:thread|callback) |ignored )'
    background: true
    examples: ['Exception in thread poller:']
    counterexamples: ['No Exception in thread 3']
  - id: never-awaited
    kind: unawaited_coroutine
    title: A coroutine was never awaited
    keywords: [never awaited]
    pattern: 'coroutine (?:method )?(?P<key>.+?) was never awaited'
    background: true
    examples: ["a.py:1: RuntimeWarning: coroutine 'save' was never awaited"]
    counterexamples: ['the reply was never awaited']
  - id: unclosed-session
    kind: unclosed_client_session
    title: An HTTP client session was never closed
    keywords: [Unclosed client]
    pattern: '(?P<key>Unclosed client session)'
    background: true
    examples: ['Unclosed client session']
    counterexamples: ['Unclosed client sockets: 0']
  - id: unclosed-connector
    kind: unclosed_connector
    title: An HTTP connector was never closed
    keywords: [Unclosed connect]
    pattern: '(?P<key>Unclosed connect(?:or|ion))\b'
    background: true
    examples: ['Unclosed connector']
    counterexamples: ['Unclosed connectors: 0']
  - id: abandoned-work
    kind: error_log
    title: A task or resource was dropped while in use
    effect: warning
    harmless_because: Python says this when it clears up, mostly at exit. No request failed.
    keywords: [Task was destroyed, ResourceWarning]
    pattern: 'Task was destroyed but it is pending|:\d+: ResourceWarning: unclosed'
    examples: ['Task was destroyed but it is pending!']
    counterexamples: ['Task was destroyed']
  - id: crash
    kind: process_crash
    title: A process crashed
    keywords: [fatal, 'terminate called', out of memory]
    pattern: '^(?:Fatal Python error|Windows fatal exception|terminate called )|^(?:(?:FATAL )?ERROR: )?.* - (?:JavaScript heap|process) out of memory'
    leads_to: '^(?:\S+: (?:line )?\d+: +(?:\d+ +)?)?(?:Segmentation fault|Aborted|Bus error|Illegal instruction)'
    examples: ['Fatal Python error: Segmentation fault', 'terminate called without an active exception', 'FATAL ERROR: Reached heap limit Allocation failed - JavaScript heap out of memory']
    counterexamples: ['A fatal error would end the job']
  - id: ended-by-signal
    kind: process_crash
    title: A process crashed
    keywords: [segmentation, killed, aborted, bus error, illegal instr]
    pattern: '^(?:\S+: (?:line )?\d+: +(?:\d+ +)?)?(?:Segmentation fault|Killed|Aborted|Bus error|Illegal instruction)(?:$|\n|  | \(core|: \d)|Out of memory: Killed process|\bOOMKilled\b'
    unless: 'OOMKilled\W+(?i:false)'
    examples: ['Segmentation fault (core dumped)', 'Out of memory: Killed process 8 (python)']
    counterexamples: ['Killed 3 idle workers', 'Upload 12: 3 Aborted']
  - id: worker-timeout
    kind: process_crash
    title: A worker hung and was ended
    keywords: [worker timeout]
    pattern: '^WORKER TIMEOUT'
    leads_to: '(?m)^SystemExit: 1$|^Worker (?:\(pid:\d+\)|with pid \d+) (?:was|exited)'
    examples: ['WORKER TIMEOUT (pid:8)']
    counterexamples: ['Worker timeout is 30 seconds']
  - id: supervised-exit
    kind: process_crash
    title: A process crashed
    keywords: [exited, worker, child process]
    pattern: '^Worker (?:\(pid:\d+\)|with pid \d+) was (?:sent SIG|terminated due to signal )(?:KILL|SEGV|ABRT|BUS|9|11|6)\b|^Child process \[\d+\] died|Main process exited, code=(?:dumped|killed, status=9|exited, status=[1-9]\d?/)|^[\w.-]+ exited with code (?:[1-9]\d?|13[2-9])\b|^(?:exited: )?\S+ \(.*; not expected\)|^Process ''[\w-]+'' pid:\d+ exited with ''(?:signal (?:9|11|6)\b|exitcode [1-9]\d?'')|^App \[\S+\] exited with code \[[1-9]\d?\]'
    ends_process: true
    examples: ['Worker (pid:8) was sent SIGKILL! Perhaps out of memory?', 'web-1 exited with code 137', 'exited: web (exit status 1; not expected)', 'Process ''Worker-2'' pid:31 exited with ''signal 9 (SIGKILL)''', 'App [api:0] exited with code [1] via signal [SIGINT]']
    counterexamples: ['web-1 exited with code 0', 'web-1 exited with code 143', 'Worker (pid:8) was sent SIGTERM!', 'exited: web (exit status 0; expected)']
  - id: worker-lost
    kind: process_crash
    title: A worker was lost
    keywords: ['DAMN ! worker', HARAKIRI, exited prematurely]
    pattern: '^.*DAMN ! worker \d+ \(pid: \d+\) died|^.*\*\*\* HARAKIRI ON WORKER|^.*WorkerLostError\(.Worker exited prematurely: (?:signal (?:9|11|6)\b|exitcode [1-9])'
    error_pattern: 'Worker exited prematurely: (?:signal (?:9|11|6)\b|exitcode [1-9])'
    follows: '^Process ''[\w-]+'' pid:\d+ exited with '
    leads_to: '^.*DAMN ! worker \d+ \(pid: \d+\) died, killed by signal 9'
    examples: ['DAMN ! worker 1 (pid: 8) died, killed by signal 11 :( trying respawn ...', '*** HARAKIRI ON WORKER 1 (pid: 8, try: 1) ***', 'ERROR: WorkerLostError(''Worker exited prematurely: signal 9 (SIGKILL) Job: 1.'')']
    counterexamples: ['setting harakiri to 30 seconds']
  - id: abnormal-exit
    kind: process_crash
    title: A process ended abnormally
    keywords: [exit, return code, returncode, signal, unexpectedly, ' died', core dumped]
    pattern: '(?i)^.*(?:\b(?:exited|exiting|terminated|died|ended|finished|completed|stopped|failed)\b.{0,40}?\b(?:exit|return)[ _]?(?:code|status)\W{0,3}-?[1-9]|\bexited (?:with )?(?:(?:error|status) )?(?:code|status|rc)\W{0,3}-?[1-9]|\bexited (?:with |\()-?[1-9]|\bnon-zero (?:exit|return) (?:code|status)\W{0,3}-?[1-9]|\b(?:exited|terminated|killed|died)\b.{0,30}?(?:\bsignal\W{0,3}(?:[46789]|11)\b|\b(?:SIG)?(?:KILL|SEGV|ABRT)\b)|\b(?:process|worker|child|container|work-horse)\b.{0,40}?\b(?:died\b|(?:exited|terminated|quit) unexpectedly|unexpectedly (?:exited|terminated))|\bunexpected exit from|\(core dumped\))'
    unless: '(?i)^.*(?:(?:code|status|rc|with|exited)\W{0,3}(?:130|143|-2|-15)\b|\b(?:died|killed|terminated)\b.{0,30}(?:SIGTERM|signal 15)\b|; expected\))'
    ends_process: true
    examples: ['Task exited with return code 1', 'web-1 exited with code 127', 'worker process 8 exited on signal 11 (core dumped)', 'job 1 failed (Work-horse terminated unexpectedly)', 'Command failed with exit code 2.', 'shop.service: Main process exited, code=killed, status=11/SEGV']
    counterexamples: ['Task exited with return code 0', 'web-1 exited with code 143', 'request finished with status code 200', 'worker process 8 exited on signal 15']
  - id: lambda-stopped
    kind: process_crash
    title: A Lambda function was stopped
    keywords: [Task timed out after, 'Status: timeout', 'Status: error', 'Error: Runtime exited']
    pattern: '^Task timed out after [\d.]+ seconds|^RequestId: \S+ Error: Runtime exited|^(?:INIT_|RESTORE_)?REPORT .*\sStatus: (?:timeout|error)\b'
    # The runtime has logged these as exceptions.
    unless: 'Error Type: Runtime\.(?:ImportModuleError|HandlerNotFound|UserCodeSyntaxError|MalformedHandlerName)'
    leads_to: '^REPORT .*\sStatus: (?:timeout|error)\b'
    examples: ['Task timed out after 3.00 seconds', 'REPORT RequestId: 1 Duration: 3000.00 ms Status: timeout']
    counterexamples: ['REPORT RequestId: 1 Duration: 3.00 ms']
  - id: node-exit
    kind: process_crash
    title: A process crashed
    keywords: ['Node.js v']
    pattern: '(?m)^Node\.js v\d+\.\d+\.\d+$'
    examples: ["Error: ENOSPC\n\nNode.js v20.11.0"]
    counterexamples: ['Using Node.js v20.11.0']
  - id: captured-exit
    kind: process_crash
    title: The process ended without being asked to
    keywords: ['[lbs] ']
    pattern: '^\[lbs\] The process (?:was killed|exited|could not)'
    background: true
    ends_process: true
    examples: ['[lbs] The process was killed by signal SIGKILL']
    counterexamples: ['[lbs] The process started']
  - id: port-taken
    kind: startup_failure
    title: The server could not start
    keywords: [already in use, EADDRINUSE, only one usage, Connection in use]
    pattern: '(?i:address already in use|only one usage of each socket address)|EADDRINUSE|^Connection in use:'
    unless: '(?i)trying (?:another|the next|port)|(?:e-?mail|wallet) address already'
    recovered_by: '^(?:\w+ )?(?:[Rr]unning on|Listening at:) http'
    follows: '^(?:bind\(\) to |could not bind IPv|Connection in use:|connection to \()'
    retries: true
    examples: ['Failed to start HTTP service: [Errno 98] Address already in use']
    counterexamples: ['that name is already in use', 'email address already in use']
  - id: startup
    kind: startup_failure
    title: The server could not start
    keywords: [start, boot, loading ASGI, 启动失败, 'attempting to bind', 'No module named', 'can''t open file', 'not found']
    pattern: '^(?:error when starting dev server|Application startup failed|Worker failed to boot|Error loading ASGI app|(?i:failed to start (?:the )?(?:\w+ )?(?:server|service|application|app)\b)|(?:应用|服务|程序)?启动失败)|error while attempting to bind on address|^\S*python[\d.]*(?:\.exe)?: (?:No module named|can''t open file)|(?m:^(?:\S*/)?(?:ba|z)?sh: (?:(?:line )?\d+: )?(?:vite|next|node|python3?|uvicorn|gunicorn): (?:command )?not found)'
    ends_process: true
    examples: ['error when starting dev server:', 'Application startup failed. Exiting.', '/usr/bin/python3: No module named shop', 'sh: 1: vite: not found']
    counterexamples: ['Application startup complete.']

  # Model providers
  - id: invalid-key
    kind: invalid_provider_key
    title: The provider rejected the API key
    effect: case-expected
    keywords: [api key, api_key, api-key]
    levels: raised
    pattern: '(?i)Incorrect API key|invalid_api_key|API key 无效|无效的 ?api[ -]key|API key not valid|invalid x-api-key|(?:provider|model|openai|anthropic|llm).*invalid api key'
    examples: ['模型请求失败: API key 无效: no', 'Error code: 401 - Incorrect API key provided']
    counterexamples: ['Authentication failed request_id=1 error_type=ValueError: Invalid API key']
  - id: provider-auth
    kind: provider_auth_failure
    title: The provider refused access
    effect: case-expected
    keywords: [AuthenticationError, PermissionDeniedError, 'HTTP Request: ', 'Error code: 40']
    pattern: '(?:openai|litellm|anthropic)[\w.]*\.(?:AuthenticationError|PermissionDeniedError)|Error code: 40[13]\b|^HTTP Request: POST (?P<key>\S+/(?:completions|messages|embeddings|responses))\S* "HTTP/[\d.]+ 40[13]'
    recovered_by: '^HTTP Request: POST (?P<key>[^\s?]+)\S* "HTTP/[\d.]+ 200'
    retries: true
    leads_to: 'Error code: 40[13]|AuthenticationError|PermissionDeniedError|401 Unauthorized.? for|403 Forbidden.? for'
    examples: ['HTTP Request: POST https://llm.example.com/v1/chat/completions "HTTP/1.1 401 Unauthorized"']
    counterexamples: ['HTTP Request: POST https://llm.example.com/v1/chat/completions "HTTP/1.1 200 OK"']
  - id: rate-limit
    kind: rate_limit
    title: A service refused requests as too many
    effect: case-expected
    keywords: [' 429', RateLimit, 请求过于频繁, 'rate limit', 'rate-limit', 'too many requests', '限流']
    pattern: '^HTTP Request: \w+ (?P<key>[^\s?]+)\S* "HTTP/[\d.]+ 429|\bRateLimitError(?:[:(]|(?m:$)| -)|Error code: 429|请求过于频繁'
    recovered_by: &answered '^HTTP Request: \w+ (?P<key>[^\s?]+)\S* "HTTP/[\d.]+ 2\d\d|^Conversation\(\d+\) (?:Response|Streaming completed)'
    retries: true
    error_pattern: '(?i)^.*(?:rate[ -]limit(?:ed| exceeded| reached)|too many requests|[被发]限流)'
    leads_to: 'Error code: 429|RateLimitError|Too Many Requests.? for'
    examples: ['HTTP Request: POST https://llm.example.com/v1 "HTTP/1.1 429 Too Many Requests"', 'ERROR: Rate limit exceeded, giving up']
    counterexamples: ['answered in 429 ms', 'INFO: Loaded RateLimitError handler', 'WARNING: client 7 was rate limited']
  - id: outbound-5xx
    kind: http_5xx
    title: A service that the backend called answered 5xx
    keywords: ['HTTP Request: ']
    pattern: '^HTTP Request: \w+ (?P<key>[^\s?]+)\S* "HTTP/[\d.]+ 5\d\d'
    recovered_by: *answered
    retries: true
    leads_to: 'Error code: 5\d\d|InternalServerError|ServiceUnavailableError|Server error ''5\d\d'
    examples: ['HTTP Request: POST https://llm.example.com/v1 "HTTP/1.1 503 Service Unavailable"']
    counterexamples: ['HTTP Request: GET https://llm.example.com/500 "HTTP/1.1 200 OK"']
  - id: failed-call
    kind: http_5xx
    title: A request ended in a 5xx
    keywords: ['Server Error', 'Service Unavailable', 'Bad Gateway', 'Gateway Timeout', 'ASGI callable']
    levels: raised
    sources: [backend]
    pattern: '^ASGI callable returned without'
    error_pattern: '^.*(?:\b5\d\d Server Error: |Server error ''5\d\d |(?:Internal Server Error|Service Unavailable|Bad Gateway|Gateway Timeout): /)'
    unless: '(?i)^.*\bretrying (?:in|after) \d'
    examples: ['ERROR: sync failed: 503 Server Error: down for url: http://a.example.com', 'ERROR: Service Unavailable: /a', 'ERROR:    ASGI callable returned without completing response.']
    counterexamples: ['WARNING: Not Found: /a']
  - id: provider-stream
    kind: provider_stream_failure
    title: The model's stream failed
    keywords: [stream, '流式']
    pattern: '^Model \S+ stream failed|All models failed during streaming|(?i:^(?:llm|model|provider) stream\w* (?:failed|error|interrupted))'
    sources: [backend]
    error_pattern: '^.{0,40}(?:(?i:\bstream(?:ing)?(?: \w+)? (?:failed|error|interrupted|aborted|(?:closed|ended) unexpectedly)|error (?:in|during|while) stream)|流式.{0,6}(?:失败|出错|中断|异常))'
    examples: ['Model demo stream failed: closed', 'ERROR: Streaming response interrupted: peer closed connection']
    counterexamples: ['Conversation(1) Streaming completed: 2 chunks']
  - id: provider-request
    kind: provider_request_failure
    title: A request to the model failed
    overrides: [provider-refusal]
    keywords: [请求失败, Request Failed, models failed, 'Error code: ', openai., litellm., anthropic., call failed, call error, request error, invocation, API error, failed to, error calling, error invoking, 失败, 出错, 异常]
    pattern: '模型请求失败(?:[:：,，。]|(?m:$))|^对话\(\d+\)请求失败|^Conversation\(\d+\) Request Failed|All models failed|(?i:^(?:llm|model|provider) request failed)|^AstrBot 请求失败'
    error_pattern: '\bError code: [45]\d\d\b|\b(?:openai|litellm|anthropic)\.[\w.]*Error\b|^.{0,40}(?:{model}(?: API)? (?i:(?:call|request|invocation) (?:failed|error)|API error)|(?i:(?:failed to (?:call|invoke|query)|error (?:calling|invoking)) (?:the )?){model}|(?:调用|请求) ?(?:大?模型|LLM).{0,20}(?:失败|出错)|(?:模型|LLM) ?(?:调用|请求)(?:失败|出错|异常))'
    unless: '(?i)^.*\bretrying (?:in|after) \d'
    examples: ['模型请求失败: 500', 'Conversation(3) Request Failed: no', 'ERROR: Error code: 402 - {''error'': ''Insufficient Balance''}', 'ERROR: LLM call failed: no', 'ERROR: 调用大模型失败']
    counterexamples: ['0 request failed', '模型请求失败 0 次', 'ERROR: model validation failed', 'ERROR: Error code: 503 - busy, retrying in 2s']
  - id: provider-refusal
    kind: provider_request_failure
    title: A request to the model failed
    keywords: ['HTTP Request: ', 'Error code: 4', 'BadRequestError', 'NotFoundError']
    pattern: '^HTTP Request: POST (?P<key>\S+/(?:completions|embeddings|v1/messages|v1/responses))\S* "HTTP/[\d.]+ 4(?:0[024]|13|22)|^.*(?:Error code: 4(?:0[024]|13|22) - \{|\b(?:openai|litellm|anthropic)\.(?:BadRequest|NotFound)Error: )'
    retries: true
    recovered_by: *answered
    leads_to: '(?m)^[\w.]*(?:BadRequest|NotFound|APIStatus|Unprocessable\w+)Error: |Error code: 4(?:0[024]|13|22)\b'
    examples: ['HTTP Request: POST https://llm.example.com/v1/chat/completions "HTTP/1.1 402 Payment Required"', 'WARNING: chat failed: Error code: 404 - {''error'': ''no model''}']
    counterexamples: ['HTTP Request: POST https://shop.example.com/cart "HTTP/1.1 404 Not Found"']

  # Plugins, platforms and storage
  - id: plugin-error
    kind: plugin_error
    title: A plugin failed
    effect: case-expected
    keywords: [plugin, 插件]
    levels: raised
    pattern: '\bActionCallError\b|^(?i:(?:Failed to (?:load|launch|initiali[sz]e|install)|Error (?:in|loading|executing)) plugin\b|Plugin \S+ (?:failed|crashed|raised))|^插件 ?\S* ?.{0,30}(?:发生错误|失败|出错)'
    unless: '^Plugin (?:runtime|heartbeat)|^.*(?i:plugin runtime)'
    sources: [backend]
    error_pattern: '^.{0,30}(?:插件.{0,60}(?:失败|出错|异常|错误)|(?i:\bplugin \S+ (?:\w+ )?(?:failed|error)|(?:failed to|error) \w+ plugin\b))'
    examples: ['Failed to load plugin demo/dice: no manifest', 'ERROR: 加载插件 dice 失败: no']
    counterexamples: ['Plugin demo/dice is idle']
  - id: webhook
    kind: invalid_webhook_payload
    title: A webhook could not be handled
    effect: case-expected
    keywords: [webhook]
    levels: raised
    pattern: '^Webhook dispatch error|(?i:^.*(?:invalid|malformed) webhook (?:payload|body|signature))|(?i:^.*webhook (?:payload|body|signature) (?:\w+ )?(?:failed|mismatch|invalid))'
    examples: ['Webhook dispatch error request_id=1: no', 'Webhook signature verification failed']
    counterexamples: ['Webhook registered']
  - id: platform-send
    kind: platform_send_failure
    title: A reply could not be delivered
    keywords: [发送, send, deliver, ActionFailed, 'reply', '回复']
    levels: raised
    pattern: '消息发送失败|发送消息(?:失败|时出错)|stage=SendResponseBackStage|\bActionFailed\b|(?i:^.*(?:failed to|could not|error) (?:send|deliver)(?:ing)? (?:the |a )?(?:\w+ )?(?:message|reply)\b)'
    unless: '(?i)^.*\bretrying\b'
    sources: [backend]
    error_pattern: '^.{0,60}(?:(?:发送|回复).{0,6}(?:消息|回复).{0,3}(?:失败|出错|异常)|(?:消息|回复)(?:发送|回复)(?:失败|出错|异常)|(?i:(?:send(?:ing)?[ _](?:\w+[ _])?(?:message|msg|reply)|message send(?:ing)?|reply(?:[ _]message)?) (?:failed|error)|failed to (?:reply|send (?:the |a )?response)\b))'
    examples: ['消息发送失败, 不允许发送url', 'Failed to send message to group 1: closed', 'ERROR: 回复消息失败: no', 'ERROR: Send message failed: blocked', 'ERROR: Failed to reply to message 1']
    counterexamples: ['Failed to send metrics']
  - id: platform-connect
    kind: platform_connect_failure
    title: A chat platform could not be reached
    keywords: [connect, adapter, 适配器, Improper token, '连接', 'login', 'log in']
    levels: raised
    pattern: '^open connection failed|平台适配器运行出错|Improper token has been passed|(?i:^.*(?:failed to|could not|cannot) connect to (?:the )?(?:discord|telegram|slack|lark|feishu|dingtalk|wecom|wechat|qq|onebot|platform)\b|^(?:platform )?adapter \S* ?(?:failed|crashed))'
    recovered_by: '(?i)^(?:endpoint is |(?:re)?connected to (?:wss?:|discord|telegram|slack|lark|feishu|dingtalk|wecom|wechat|qq|onebot|platform|gateway))|^.{0,30}has (?:connected to Gateway|successfully RESUMED)|^.{0,20}(?:连接成功|重连成功)'
    retries: true
    sources: [backend]
    error_pattern: '^.{0,40}(?:{platform}.{0,20}(?:(?i:(?:connection|login) (?:failed|error)|failed to (?:connect|log ?in))|连接失败)|连接 ?{platform}.{0,10}失败|(?i:\badapter (?:\S+ )?(?:failed|crashed)|failed to (?:start|run) (?:\w+ )?adapter))'
    examples: ['open connection failed, error=401', 'ERROR: Telegram adapter failed to start', 'ERROR: 连接 Discord 失败']
    counterexamples: ['open connection, url=https://ding.example.com']
  - id: database
    kind: database_failure
    title: The database failed
    keywords: [database, OperationalError, ProgrammingError, InterfaceError, no such, deadlock, QueuePool, too many, migration, 'sqlite3.', 'sqlalchemy.', 'asyncpg.', 'psycopg', 'mysql', '数据库']
    levels: raised
    pattern: 'database (?:is locked|disk image is malformed)|unable to open database file|readonly database|\b(?:OperationalError|ProgrammingError|InterfaceError)\b[:)]|no such (?:table|column):|deadlock detected|QueuePool limit|too many clients already|(?i:^.*(?:database (?:connection|migration) failed|(?:failed to|could not) connect to (?:the )?database))'
    recovered_by: '(?i)^(?:(?:re)?connected to (?:the )?database|database (?:connection (?:established|restored|succe)|(?:is )?(?:ready|connected)))|^数据库(?:连接成功|已连接)'
    error_pattern: '^.*(?:\b(?:sqlite3|sqlalchemy|asyncpg|psycopg2?|pymysql)\.[\w.]*(?:Error|Violation)\b|MySQL server has gone away|(?:Lost connection|connect) to MySQL server|数据库.{0,6}(?:失败|出错|异常)|(?i:\bdatabase (?:\w+ )?(?:error|failed)\b))'
    examples: ['query failed: (sqlite3.OperationalError) database is locked', 'ERROR: save failed: (sqlite3.IntegrityError) UNIQUE constraint failed', 'ERROR: 数据库连接失败']
    counterexamples: ['Initializing database type: sqlite']
  - id: timeout
    kind: timeout
    title: An operation timed out
    effect: case-expected
    keywords: [timed out, timeout, 超时]
    levels: raised
    pattern: '^.*(?:请求超时|超时，重试中|(?i:\b(?:request|call|read|connection|operation|query) timed out))|(?m)^[\w.]*(?:Timeout|TimeoutError)(?::|$)'
    recovered_by: 'response_code=200|^回复\[|^Conversation\(\d+\) (?:Response|Streaming completed)|^HTTP Request: POST \S+ "HTTP/[\d.]+ 2|(?i:^.*\breconnected\b)'
    recovered_kind: recovered_timeout
    retries: true
    sources: [backend]
    error_pattern: '^.*(?:(?i:\btimed out\b|\btimeout (?:waiting|while|after|error|exceeded|occurred|on)\b|\b(?:request|read|connect(?:ion)?) timeout(?:$|[:.,]))|Timeout(?:Error)?[:(]|超时(?:$|[:：，,。]))'
    unless: '(?i)^.*\b(?:idle|keep-?alive) (?:\w+ )?timed out|^WORKER TIMEOUT'
    examples: ['person_1: 超时，重试中(0)', 'Request timed out.', 'ERROR: Tool search timed out after 60 seconds', 'ERROR: job failed: TimeoutError()']
    counterexamples: ['timeout is 30 s', 'WARNING: Idle connection timed out, closing', 'ERROR: timeout must be a number']

  # Frontend and browser
  - id: build
    kind: frontend_build_error
    title: The frontend did not build
    keywords: [vite, compile, Module not found, error during build, ⨯ ./, '✘']
    pattern: '^\[vite\].* (?:Internal server error|Pre-transform error)(?:: (?P<key>.*))?|^\[plugin:vite|^(?:Failed to compile|error during build|⨯ \./)|^(?:⨯ )?Module not found: |^✘ \[ERROR\]'
    sources: [frontend, console]
    retries: true
    examples: ['[vite] Internal server error: Transform failed', '✘ [ERROR] Could not resolve "left-pad"']
    counterexamples: ['[vite] connected.']
  - id: proxy
    kind: backend_unreachable
    title: The dev server could not reach the backend
    keywords: [proxy]
    pattern: '^\[vite\].* (?:http|ws) proxy error|^Failed to proxy '
    unless: '(?s)ws proxy error.*(?:ECONNRESET|EPIPE|ECONNABORTED)'
    sources: [frontend]
    examples: ['[vite] http proxy error: /api/a']
    counterexamples: ['[vite] proxy is ready']
  - id: module-load
    kind: frontend_load_failure
    title: A script or module did not load
    keywords: [module, ChunkLoad, Loading chunk, CSS chunk, Failed to reload, .js, .mjs, .ts]
    pattern: 'Failed to (?:fetch dynamically imported module|load module script)|\bChunkLoadError\b|Loading (?:CSS )?chunk \S+ failed|^\[(?:vite|hmr)\] Failed to reload|^\[response\] 4\d\d (?:[A-Z]+ )?{loopback}/[^\s?]*\.(?:m?js|[jt]sx?)(?:\?|\s|$)|^GET \S+\.(?:m?js|[jt]sx?)(?:\?\S*)? net::ERR_ABORTED 4|^\[requestfailed\] GET {loopback}/[^\s?]*\.(?:m?js|[jt]sx?)(?:\?\S*)? net::ERR_CONN'
    sources: [console, network]
    examples: ['[response] 404 http://localhost:3000/assets/index-1.js', 'TypeError: Failed to fetch dynamically imported module: /a.js']
    counterexamples: ['[response] 404 http://localhost:3000/a.js.map', '[requestfailed] GET http://localhost:3000/a.js net::ERR_ABORTED']
  - id: uncaught
    kind: frontend_uncaught_error
    title: An uncaught error in the page
    keywords: [pageerror, uncaught, unhandled, ⨯, ErrorBoundary, 'ReferenceError', 'React error']
    pattern: '^\[pageerror\]|"(?:type|method)": ?"page[eE]rror"|^(?:\S+ +)?Uncaught\b|^(?:⨯ |\[Vue warn\]: )?(?i:unhandled ?(?:promise |runtime )?(?:rejection|error))|^⨯ (?:.*\n ?⨯ )?\w*Error\b|^React Router caught the following error|^Error handled by React Router default ErrorBoundary'
    sources: [frontend, console]
    unless: '^Uncaught (?:errors|exceptions) '
    error_pattern: '^ReferenceError: |Minified React error #'
    examples: ['[pageerror] x is not defined', '{"type": "pageerror", "text": "x is not defined"}', 'Uncaught (in promise) Error: no', '[Vue warn]: Unhandled error during execution of render function', 'ERROR: ReferenceError: a is not defined']
    counterexamples: ['installed the uncaught error handler', '[2026-03-01T10:00:00.000+08:00] [log] Uncaught errors will be reported']
  - id: unreachable
    kind: backend_unreachable
    title: The browser could not reach the backend
    keywords: ['net::ERR_', WebSocket connection, establish a connection, Cross-Origin Request, access control checks, Failed to load resource, 'CORS policy', '[requestfailed]', '[FAILED]']
    pattern: '^(?:\[requestfailed\] (?:[A-Z]+ )?|\[[A-Z]+\] )(?:http|ws)s?://(?P<key>[^/\s'']+)\S*(?:$| => \[FAILED\]| [^=])|^(?:[A-Z]+ |WebSocket connection to .)(?:http|ws)s?://(?P<key_2>[^/\s'']+)\S* (?:.*net::ERR_|failed: *(?:$|Error during WebSocket handshake|Could not connect|The network connection was lost|There was a bad response|The operation couldn))|^Access to \w+ at ''https?://(?P<key_3>[^/\s'']+).* has been blocked by CORS policy|^Failed to load resource: (?:net::ERR_\w+|Could not connect.*|The network connection was lost.*) @ https?://(?P<key_4>[^/\s]+)|^(?:\[JavaScript Error: ")?(?:Firefox can.t establish a connection to the server at|Cross-Origin Request Blocked: .* remote resource at|(?:Fetch API|XMLHttpRequest|EventSource) cannot load) (?:http|ws)s?://(?P<key_5>[^/\s]+)'
    unless: '^.* (?:{cancelled}|no response$)'
    backend_only: true
    sources: [console, network]
    examples: ['[requestfailed] GET http://localhost:5300/a net::ERR_CONNECTION_REFUSED', 'Firefox can’t establish a connection to the server at ws://localhost:5300/ws.', 'Fetch API cannot load http://localhost:5300/a due to access control checks.', '[requestfailed] GET http://localhost:5300/a NS_ERROR_NET_RESET', '[GET] http://localhost:5300/a => [FAILED] net::ERR_CONNECTION_REFUSED', 'Access to fetch at ''http://localhost:5300/a'' from origin ''http://localhost:3000'' has been blocked by CORS policy: no']
    counterexamples: ['[requestfailed] GET http://localhost:5300/a net::ERR_ABORTED']

  # Exceptions that nearly always are bugs, also where no traceback was logged
  - id: key-error
    kind: key_error
    title: KeyError
    keywords: [KeyError]
    levels: raised
    pattern: '\bKeyError(?:: |\(| [''"]|$)'
    examples: ["could not render: KeyError: 'name'"]
    counterexamples: ['KeyError is now handled']
  - id: type-error
    kind: type_error
    title: TypeError
    keywords: [TypeError, 'object is not', 'unexpected keyword', 'required positional', 'unsupported operand']
    levels: raised
    pattern: '\bTypeError(?:: |\(| [''"]|$)'
    unless: 'TypeError: (?:Failed to fetch|NetworkError|Load failed)|^.*:\d+: \w*Warning: '
    error_pattern: '^.*(?:'' object is not (?:subscriptable|iterable|callable)|\(\) got an unexpected keyword argument|\(\) missing \d+ required positional|unsupported operand type\(s\))'
    examples: ["TypeError: 'NoneType' object is not iterable", 'ERROR: failed: ''NoneType'' object is not subscriptable']
    counterexamples: ['TypeError: Failed to fetch', "a.py:3: UserWarning: old\n  warn(\"TypeError: soon\")"]
  - id: attribute-error
    kind: attribute_error
    title: AttributeError
    keywords: [AttributeError, 'has no attribute']
    levels: raised
    pattern: '\bAttributeError(?:: |\(| [''"]|$)'
    error_pattern: '^.*'' (?:object )?has no attribute '''
    examples: ["failed: AttributeError 'NoneType' object has no attribute 'a'", 'ERROR: failed: ''NoneType'' object has no attribute ''a''']
    counterexamples: ['see AttributeErrors.md']
  - id: unhandled
    kind: python_traceback
    title: An exception was logged without its traceback
    keywords: ['unhandled', 'uncaught', 'NameError', 'UnboundLocalError', 'IndexError', 'ZeroDivisionError', 'RecursionError', 'MemoryError', 'stage=']
    levels: raised
    sources: [backend]
    error_pattern: '^.*(?:\b(?:Name|UnboundLocal|Index|ZeroDivision|Recursion|Memory)Error[:(]|(?i:\b(?:unhandled|uncaught) exception\b).*: \S)|^(?:Error processing query |处理请求时出错 query_id=)\d+ stage='
    examples: ['ERROR: job failed: NameError: name ''a'' is not defined', 'ERROR: Unhandled exception in worker: no', 'ERROR: Error processing query 52 stage=MessageProcessor : list index out of range']
    counterexamples: ['WARNING: IndexError: is handled here']

  # Other warnings
  - id: deprecation
    kind: deprecation
    title: Something deprecated is in use
    effect: warning
    harmless_because: It still works in this version.
    keywords: [deprecat, FutureWarning]
    pattern: '(?:Deprecat\w+|FutureWarning): |^.*\b(?:is|are|been) deprecated\b|^\[Deprecation\]'
    levels: below-error
    error_pattern: '^.*(?:Deprecat\w*Warning|FutureWarning): |^\[Deprecation\]'
    examples: ['a.py:1: DeprecationWarning: old', 'Config key a is deprecated']
    counterexamples: ['GET /docs/deprecated', 'ERROR: Could not charge: this card type is deprecated']
  - id: slow
    kind: slow_request
    title: Something was slow
    effect: warning
    harmless_because: It did finish.
    keywords: [slow, 'Executing <']
    levels: below-error
    pattern: '^(?i:slow (?:request|query|response|callback))|^Executing <.* took [\d.]+ seconds'
    examples: ['Slow request: GET /a took 9s']
    counterexamples: ['slow mode is off', 'ERROR: Slow query killed after 30s']
  - id: retry
    kind: recovered_retry
    title: Something had to be tried again
    effect: warning
    harmless_because: If the last try fails too, that is logged as a fault of its own.
    keywords: [retrying]
    overrides: [timeout]
    levels: raised
    pattern: '^Retrying \(Retry\(|(?i:^.*\bretrying (?:in|after) \d)|^Retrying \S+ in [\d.]+ seconds as it '
    examples: ['fetch failed, retrying in 2s', 'Retrying app.call in 1 seconds as it raised TimeoutError: Request timed out.']
    counterexamples: ['retrying is off']
