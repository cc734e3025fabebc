# A pattern is searched in the message of each record that is no chat text and holds one of the keywords.
# Where several rules match, each gives a finding, and the first names the incident.
format_version: 1
detections:
  # Warnings that hold over a traceback, or take a record from a failing rule
  - id: telemetry
    kind: optional_service_failure
    title: Telemetry could not be sent
    effect: warning
    keywords: [telemetry, posthog, sentry]
    pattern: '^(?i:Failed to (?:post|send|upload) (?:\w+ )?telemetry|(?:posthog|sentry)\b.*(?:error|fail))'
    owns_traceback: '(?i)telemetry|posthog|sentry'
    overrides: &side-errand [timeout, rate-limit, provider-auth, key-error, type-error, attribute-error]
    background: true
    examples: ["Failed to post telemetry to http://t: no\nTraceback (most recent call last):\n  File \"telemetry.py\", line 1, in send\nhttpx.ConnectError: no"]
    counterexamples: ['Telemetry is off']
  - id: version-check
    kind: version_check_failure
    title: The check for a new version failed
    effect: warning
    keywords: [release, version, update, 更新, 公告]
    pattern: '^(?i:(?:Failed|Unable|Could not) (?:to )?(?:fetch release|(?:check|fetch|get) (?:for )?(?:the )?(?:latest |new )?(?:version|updates?)\b)|(?:version|update) check (?:failed|error|timed out)|检查(?:版本)?更新(?:时出错|失败)|获取(?:发行列表|公告)(?:时出错|失败))'
    owns_traceback: '(?i)version|updat|release|announce'
    overrides: *side-errand
    background: true
    examples: ['Failed to fetch release list: Read timed out.', '检查更新失败: no']
    counterexamples: ['Failed to update the pipeline']
  - id: missed-heartbeat
    kind: optional_service_failure
    title: A heartbeat was missed
    effect: warning
    keywords: [heartbeat]
    pattern: '^.*(?i:heartbeat (?:failed|blocked|missed|timed out)|missed (?:a )?heartbeat)'
    overrides: [timeout]
    background: true
    examples: ['Plugin runtime heartbeat failed (1/3): Action __ping call timed out']
    counterexamples: ['heartbeat sent']
  - id: optional-langbot-service
    kind: optional_service_failure
    title: An optional service is not available
    effect: warning
    keywords: [LangBot Space, LangBot Box]
    pattern: '^Failed to sync new models from LangBot Space|^LangBot Box backend .*(?:not available|unavailable)'
    overrides: [timeout]
    background: true
    examples: ['LangBot Box backend "local" probed but not available']
    counterexamples: ['LangBot Box backend is ready']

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
    keywords: [Task was destroyed, ResourceWarning]
    pattern: 'Task was destroyed but it is pending|:\d+: ResourceWarning: unclosed'
    examples: ['Task was destroyed but it is pending!']
    counterexamples: ['Task was destroyed']
  - id: crash
    kind: process_crash
    title: A process crashed
    keywords: [fatal, segmentation, killed, aborted, bus error, illegal instr]
    pattern: '^(?:Fatal Python error|Windows fatal exception)|^(?:.*: (?:line )?\d+:? +(?:\d+ +)?)?(?:Segmentation fault|Killed|Aborted|Bus error|Illegal instruction)(?:$|\n|  | \(core|: \d)|Out of memory: Killed process|\bOOMKilled\b|^FATAL ERROR: .*heap'
    unless: 'OOMKilled\W+(?i:false)'
    examples: ['Fatal Python error: Segmentation fault', 'Out of memory: Killed process 8 (python)']
    counterexamples: ['Killed 3 idle workers']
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
    pattern: '^Worker (?:\(pid:\d+\)|with pid \d+) was (?:sent SIG|terminated due to signal )(?:KILL|SEGV|ABRT|BUS|9|11|6)\b|^Child process \[\d+\] died|Main process exited, code=(?:dumped|killed, status=9|exited, status=[1-9]\d?/)|^[\w.-]+ exited with code (?:[1-9]\d?|13[2-9])\b'
    ends_process: true
    examples: ['Worker (pid:8) was sent SIGKILL! Perhaps out of memory?', 'web-1 exited with code 137']
    counterexamples: ['web-1 exited with code 0', 'web-1 exited with code 143', 'Worker (pid:8) was sent SIGTERM!']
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
    unless: '(?i)trying (?:another|the next|port)'
    recovered_by: '^(?:\w+ )?(?:[Rr]unning on|Listening at:) http'
    retries: true
    examples: ['Failed to start HTTP service: [Errno 98] Address already in use']
    counterexamples: ['that name is already in use']
  - id: startup
    kind: startup_failure
    title: The server could not start
    keywords: [start, boot, loading ASGI, 启动失败]
    pattern: '^(?:error when starting dev server|Application startup failed|Worker failed to boot|Error loading ASGI app|(?i:failed to start (?:the )?(?:\w+ )?(?:server|service|application|app)\b)|(?:应用|服务|程序)?启动失败)'
    examples: ['error when starting dev server:', 'Application startup failed. Exiting.']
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
    examples: ['HTTP Request: POST https://llm.example.com/v1/chat/completions "HTTP/1.1 401 Unauthorized"']
    counterexamples: ['HTTP Request: POST https://llm.example.com/v1/chat/completions "HTTP/1.1 200 OK"']
  - id: rate-limit
    kind: rate_limit
    title: A service refused requests as too many
    effect: case-expected
    keywords: [' 429', RateLimit, 请求过于频繁]
    pattern: '^HTTP Request: \w+ (?P<key>[^\s?]+)\S* "HTTP/[\d.]+ 429|\bRateLimitError\b|Error code: 429|请求过于频繁'
    recovered_by: &answered '^HTTP Request: \w+ (?P<key>[^\s?]+)\S* "HTTP/[\d.]+ 2\d\d|^Conversation\(\d+\) (?:Response|Streaming completed)'
    retries: true
    examples: ['HTTP Request: POST https://llm.example.com/v1 "HTTP/1.1 429 Too Many Requests"']
    counterexamples: ['answered in 429 ms']
  - id: outbound-5xx
    kind: http_5xx
    title: A service that the backend called answered 5xx
    keywords: ['HTTP Request: ']
    pattern: '^HTTP Request: \w+ (?P<key>[^\s?]+)\S* "HTTP/[\d.]+ 5\d\d'
    recovered_by: *answered
    retries: true
    examples: ['HTTP Request: POST https://llm.example.com/v1 "HTTP/1.1 503 Service Unavailable"']
    counterexamples: ['HTTP Request: GET https://llm.example.com/500 "HTTP/1.1 200 OK"']
  - id: provider-stream
    kind: provider_stream_failure
    title: The model's stream failed
    keywords: [stream]
    pattern: '^Model \S+ stream failed|All models failed during streaming|(?i:^(?:llm|model|provider) stream\w* (?:failed|error|interrupted))'
    examples: ['Model demo stream failed: closed']
    counterexamples: ['Conversation(1) Streaming completed: 2 chunks']
  - id: provider-request
    kind: provider_request_failure
    title: A request to the model failed
    keywords: [请求失败, Request Failed, models failed]
    pattern: '模型请求失败|^对话\(\d+\)请求失败|^Conversation\(\d+\) Request Failed|All models failed|(?i:^(?:llm|model|provider) request failed)'
    examples: ['模型请求失败: 500', 'Conversation(3) Request Failed: no']
    counterexamples: ['0 request failed']

  # Plugins, platforms and storage
  - id: plugin-timeout
    kind: plugin_runtime_timeout
    title: The plugin runtime did not answer in time
    keywords: [call timed out]
    pattern: 'Action [a-z]\w* call timed out'
    overrides: [timeout]
    examples: ['Action list_tools call timed out']
    counterexamples: ['Action __ping call timed out']
  - id: plugin-runtime-down
    kind: plugin_runtime_unavailable
    title: The plugin runtime is not reachable
    keywords: [plugin runtime]
    pattern: '(?i)Plugin runtime (?:is not connected|unavailable|(?:re)?connection failed)|(?:Failed to connect to|Disconnected from) plugin runtime'
    levels: raised
    recovered_by: '^(?:C|Rec)onnected to .*plugin runtime'
    retries: true
    examples: ['Failed to connect to plugin runtime, trying to reconnect...']
    counterexamples: ['use websocket to connect to plugin runtime']
  - id: plugin-error
    kind: plugin_error
    title: A plugin failed
    effect: case-expected
    keywords: [plugin, 插件]
    levels: raised
    pattern: '\bActionCallError\b|^(?i:(?:Failed to (?:load|launch|initiali[sz]e|install)|Error (?:in|loading|executing)) plugin\b|Plugin \S+ (?:failed|crashed|raised))|^插件 ?\S* ?.{0,30}(?:发生错误|失败|出错)'
    unless: '^Plugin (?:runtime|heartbeat)'
    sources: [backend]
    examples: ['Failed to load plugin demo/dice: no manifest']
    counterexamples: ['Plugin demo/dice is idle']
  - id: webhook
    kind: invalid_webhook_payload
    title: A webhook could not be handled
    effect: case-expected
    keywords: [webhook]
    levels: raised
    pattern: '^Webhook dispatch error|(?i:^.*(?:invalid|malformed) webhook (?:payload|body|signature))'
    examples: ['Webhook dispatch error request_id=1: no']
    counterexamples: ['Webhook registered']
  - id: platform-send
    kind: platform_send_failure
    title: A reply could not be delivered
    keywords: [发送, send, deliver, ActionFailed]
    levels: raised
    pattern: '消息发送失败|发送消息(?:失败|时出错)|stage=SendResponseBackStage|\bActionFailed\b|(?i:^.*(?:failed to|could not|error) (?:send|deliver)(?:ing)? (?:the |a )?(?:\w+ )?(?:message|reply)\b)'
    unless: '(?i)^.*\bretrying\b'
    sources: [backend]
    examples: ['消息发送失败, 不允许发送url', 'Failed to send message to group 1: closed']
    counterexamples: ['Failed to send metrics']
  - id: platform-connect
    kind: platform_connect_failure
    title: A chat platform could not be reached
    keywords: [connect, adapter, 适配器, Improper token]
    levels: raised
    pattern: '^open connection failed|平台适配器运行出错|Improper token has been passed|(?i:^.*(?:failed to|could not|cannot) connect to (?:the )?(?:discord|telegram|slack|lark|feishu|dingtalk|wecom|wechat|qq|onebot|platform)\b|^(?:platform )?adapter \S* ?(?:failed|crashed))'
    recovered_by: '(?i)^(?:endpoint is |(?:re)?connected to (?:wss?:|discord|telegram|slack|lark|feishu|dingtalk|wecom|wechat|qq|onebot|platform|gateway))'
    retries: true
    sources: [backend]
    examples: ['open connection failed, error=401']
    counterexamples: ['open connection, url=https://ding.example.com']
  - id: database
    kind: database_failure
    title: The database failed
    keywords: [database, OperationalError, ProgrammingError, InterfaceError, no such, deadlock, QueuePool, too many, migration]
    levels: raised
    pattern: 'database (?:is locked|disk image is malformed)|unable to open database file|readonly database|\b(?:OperationalError|ProgrammingError|InterfaceError)\b[:)]|no such (?:table|column):|deadlock detected|QueuePool limit|too many clients already|(?i:^.*(?:database (?:connection|migration) failed|(?:failed to|could not) connect to (?:the )?database))'
    recovered_by: '(?i)^(?:(?:re)?connected to (?:the )?database|database (?:connection (?:established|restored)|(?:is )?(?:ready|connected)))'
    examples: ['query failed: (sqlite3.OperationalError) database is locked']
    counterexamples: ['Initializing database type: sqlite']
  - id: timeout
    kind: timeout
    title: An operation timed out
    effect: case-expected
    keywords: [timed out, timeout, 超时]
    levels: raised
    pattern: '^.*(?:请求超时|超时，重试中|(?i:\b(?:request|call|read|connection|operation|query) timed out))|(?m)^[\w.]*(?:Timeout|TimeoutError)(?::|$)'
    recovered_by: 'response_code=200|^回复\[|^Conversation\(\d+\) (?:Response|Streaming completed)|^HTTP Request: POST \S+ "HTTP/[\d.]+ 2|(?i:^.*(?:\bretry succeeded|succeeded (?:on|after) (?:\w+ )?(?:retr|attempt)|\breconnected\b))'
    recovered_kind: recovered_timeout
    retries: true
    sources: [backend]
    examples: ['person_1: 超时，重试中(0)', 'Request timed out.']
    counterexamples: ['timeout is 30 s']

  # Frontend and browser
  - id: build
    kind: frontend_build_error
    title: The frontend did not build
    keywords: [vite, compile, Module not found, error during build, ⨯ ./]
    pattern: '^\[vite\].* (?:Internal server error|Pre-transform error)|^\[plugin:vite|^(?:Failed to compile|error during build|⨯ \./)|^(?:⨯ )?Module not found: '
    sources: [frontend, console]
    examples: ['[vite] Internal server error: Transform failed']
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
    keywords: [module, chunk, Failed to reload, .js, .mjs, .ts]
    pattern: 'Failed to (?:fetch dynamically imported module|load module script)|\bChunkLoadError\b|Loading (?:CSS )?chunk \S+ failed|^\[(?:vite|hmr)\] Failed to reload|^\[response\] 4\d\d (?:[A-Z]+ )?{loopback}/[^\s?]*\.(?:m?js|[jt]sx?)(?:\?|\s|$)|^GET \S+\.(?:m?js|[jt]sx?)(?:\?\S*)? net::ERR_ABORTED 4|^\[requestfailed\] GET {loopback}/[^\s?]*\.(?:m?js|[jt]sx?)(?:\?\S*)? net::ERR_CONN'
    sources: [console, network]
    examples: ['[response] 404 http://localhost:3000/assets/index-1.js', 'TypeError: Failed to fetch dynamically imported module: /a.js']
    counterexamples: ['[response] 404 http://localhost:3000/a.js.map', '[requestfailed] GET http://localhost:3000/a.js net::ERR_ABORTED']
  - id: uncaught
    kind: frontend_uncaught_error
    title: An uncaught error in the page
    keywords: [pageerror, uncaught, unhandled, ⨯, ErrorBoundary]
    pattern: '^\[pageerror\]|^(?:\S+ +)?Uncaught\b|^(?:⨯ )?(?i:unhandled ?(?:promise |runtime )?(?:rejection|error))|^⨯ (?:.*\n ?⨯ )?\w*Error\b|^React Router caught the following error|^Error handled by React Router default ErrorBoundary'
    sources: [frontend, console]
    examples: ['[pageerror] x is not defined', 'Uncaught (in promise) Error: no']
    counterexamples: ['installed the uncaught error handler']
  - id: unreachable
    kind: backend_unreachable
    title: The browser could not reach the backend
    keywords: ['net::ERR_', WebSocket connection]
    pattern: '^(?:(?:\[requestfailed\] )?[A-Z]+ |WebSocket connection to .)(?:http|ws)s?://(?P<key>[^/\s'']+)\S* (?:.*net::ERR_(?:CONNECTION_\w+|EMPTY_RESPONSE|TIMED_OUT|NAME_NOT_RESOLVED|ADDRESS_UNREACHABLE|INCOMPLETE_CHUNKED|SOCKET_NOT|SSL_|CERT_|PROXY_|TUNNEL_|FAILED)|failed: *(?:$|Error during WebSocket handshake))'
    backend_only: true
    sources: [console, network]
    examples: ['[requestfailed] GET http://localhost:5300/a net::ERR_CONNECTION_REFUSED']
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
    keywords: [TypeError]
    levels: raised
    pattern: '\bTypeError(?:: |\(| [''"]|$)'
    unless: 'TypeError: (?:Failed to fetch|NetworkError|Load failed)'
    examples: ["TypeError: 'NoneType' object is not iterable"]
    counterexamples: ['TypeError: Failed to fetch']
  - id: attribute-error
    kind: attribute_error
    title: AttributeError
    keywords: [AttributeError]
    levels: raised
    pattern: '\bAttributeError(?:: |\(| [''"]|$)'
    examples: ["failed: AttributeError 'NoneType' object has no attribute 'a'"]
    counterexamples: ['see AttributeErrors.md']

  # Other warnings
  - id: deprecation
    kind: deprecation
    title: Something deprecated is in use
    effect: warning
    keywords: [deprecat, FutureWarning]
    pattern: '(?:Deprecat\w+|FutureWarning): |^.*\b(?:is|are|been) deprecated\b|^\[Deprecation\]'
    examples: ['a.py:1: DeprecationWarning: old', 'Config key a is deprecated']
    counterexamples: ['GET /docs/deprecated']
  - id: slow
    kind: slow_request
    title: Something was slow
    effect: warning
    keywords: [slow, 'Executing <']
    pattern: '^(?i:slow (?:request|query|response|callback))|^Executing <.* took [\d.]+ seconds'
    examples: ['Slow request: GET /a took 9s']
    counterexamples: ['slow mode is off']
  - id: retry
    kind: recovered_retry
    title: Something had to be tried again
    effect: warning
    keywords: [retrying]
    overrides: [timeout]
    levels: raised
    pattern: '^Retrying \(Retry\(|(?i:^.*\bretrying (?:in|after) \d)'
    examples: ['fetch failed, retrying in 2s']
    counterexamples: ['retrying is off']
