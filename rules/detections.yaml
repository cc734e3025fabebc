# A pattern is searched in a record's whole message. The first match names the record.
# A hit fails, unless the rule has `severity: warning` or its `recovered_by` follows in the same file.
# Kind `chat` marks users' words: it clears a record at level info or debug, and no other.
- kind: chat
  pattern: '^(?:Processing request from |处理 \S+ 的请求|(?:Conversation|Command)\(\d+\) |localagent req:|\[\w+\]发送消息:|回复\[)'
  example: 'Processing request from person_1 (0): Unclosed connector?'
- kind: secret_leak
  pattern: '\[lbs-redacted:[\w-]+\]'
  example: 'key [lbs-redacted:jwt]'
- kind: unretrieved_task_exception
  pattern: '(?:Task|Future) exception was never retrieved'
  example: 'Task exception was never retrieved'
- kind: plugin_runtime_timeout
  pattern: 'Action [a-z]\w* call timed out'
  example: 'Action list_tools call timed out'
- kind: optional_service_failure
  pattern: '(?s)^Failed to post telemetry.*telemetry\.py", line [^\n]*(?:\n [^\n]*)*\n[\w.]+:[^\n]*\z'
  example: "Failed to post telemetry\n  File \"telemetry.py\", line 1, in send\nConnectError: no"
  severity: 'warning'
- kind: python_traceback
  pattern: 'Traceback \(most recent call last\)|(?m)^[\w.]+(?:Error|Exception): .*\z|^.*File ".+", line \d+(?s:.*)^[\w.]+Error: '
  example: 'Traceback (most recent call last):'
- kind: unawaited_coroutine
  pattern: 'coroutine .+ was never awaited'
  example: "a.py:1: RuntimeWarning: coroutine 'f' was never awaited"
- kind: unclosed_client_session
  pattern: 'Unclosed client session'
  example: 'Unclosed client session'
- kind: unclosed_connector
  pattern: 'Unclosed connector'
  example: 'Unclosed connector'
- kind: process_crash
  pattern: 'Fatal Python error|Segmentation fault'
  example: 'Fatal Python error: Aborted'
- kind: frontend_uncaught_error
  pattern: '\[pageerror\]|\bUncaught '
  example: '[pageerror] x is not defined'
- kind: frontend_build_error
  pattern: '\[vite\].* Internal server error'
  example: '[vite] Internal server error: bad token'
- kind: backend_unreachable
  pattern: '\[vite\] http proxy error'
  example: '[vite] http proxy error: /api'
- kind: startup_failure
  pattern: 'error when starting dev server|(?i:address already in use)'
  example: 'error when starting dev server:'
- kind: http_5xx
  pattern: '\[response\] 5\d\d |with a status of 5\d\d|[A-Z]+ /\S* (?:HTTP/)?[\d.]+"? 5\d\d\b'
  example: 'GET /api 1.1 500 12 34'
- kind: backend_unreachable
  pattern: '(?:WebSocket connection to .|\[requestfailed\] \w+ )\w+://(?:127\.0\.0\.1|localhost)\b.*ERR_CONNECTION_REFUSED'
  example: '[requestfailed] GET http://localhost:80/a net::ERR_CONNECTION_REFUSED'
- kind: database_failure
  pattern: 'database is locked'
  example: 'query failed: database is locked'
- kind: plugin_runtime_unavailable
  pattern: 'Plugin runtime (?:is not connected|unavailable)|Failed to connect to plugin runtime'
  recovered_by: 'Connected to .*plugin runtime'
  example: 'Plugin runtime is not connected'
- kind: provider_request_failure
  pattern: '模型请求失败|对话\(\d+\)请求失败|Conversation\(\d+\) Request Failed'
  example: '模型请求失败: 401'
- kind: platform_send_failure
  pattern: '消息发送失败'
  example: '消息发送失败: closed'
- kind: platform_connect_failure
  pattern: 'open connection failed'
  example: 'open connection failed, error=401'
- kind: rate_limit
  pattern: 'HTTP Request: .*"HTTP/[\d.]+ 429'
  example: 'HTTP Request: POST /v1 "HTTP/1.1 429 Too Many Requests"'
  recovered_by: 'HTTP Request: POST .*"HTTP/[\d.]+ 200'
- kind: timeout
  pattern: '超时，重试中'
  example: '超时，重试中(0)'
  recovered_by: 'response_code=200|^回复\['
- kind: deprecation
  pattern: 'DeprecationWarning: |\bis deprecated\b'
  example: 'a.py:1: DeprecationWarning: old'
  severity: 'warning'
- kind: slow_request
  pattern: 'Slow request'
  example: 'Slow request: GET /a took 9s'
  severity: 'warning'
- kind: version_check_failure
  pattern: 'Failed to fetch release list'
  example: 'Failed to fetch release list: 502'
  severity: 'warning'
