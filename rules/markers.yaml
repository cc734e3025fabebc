# Patterns that tell what a text is, without making it a fault. docs/rules.md explains the roles.
format_version: 1
markers:
  - id: bot-chat
    role: chat
    pattern: '^(?:OneBot V1\d \d+ \| \[message|\[\w+(?:\([\w-]+\))?\] [^\s/]*/\w+: |Prepare to send - |(?i:(?:received |incoming )?(?:user|chat) (?:message|input|said|says|asked|prompt|query))(?:\b[^:\n]{0,60}: |$))'
    examples: ['OneBot V11 3 | [message.private.friend]: Message 7 from 1 hi', '[aiocqhttp] Ann/100: hi', 'user message: hi', 'chat message']
    counterexamples: ['user lookup failed: no']
  - id: model-chat
    role: chat
    pattern: '^(?:(?i:(?:received|incoming|got) (?:a |new )?message|(?:llm|ai|bot|assistant) (?:reply|replied|answer|said)|(?:llm|ai|assistant) response)(?: (?:from|to|in) [^:\n]{1,60})?: |(?:收到|接收到?)[^:：\n]{0,20}消息[^:：\n]{0,40}[:：]|Request options: \{''method'')'
    examples: ['Received message from user 12: hi', '收到群消息: 你好', 'LLM response: hi']
    counterexamples: ['LLM response failed: no']
  - id: stream-event
    role: chat
    pattern: '^\[stream\] event '
    examples: ['[stream] event token']
    counterexamples: ['[stream] error: overloaded']
  - id: asyncio-report
    role: opener
    pattern: '^(?:(?:Task|Future) exception was never retrieved|Task was destroyed but|Unclosed (?:client session|connect|response)|Exception (?:in (?:thread|callback)|ignored|occurred during processing)|Unhandled exception in|Process [\w:-]+:$)'
    examples: ['Task exception was never retrieved', 'Exception in thread poller:', 'Process SpawnProcess-1:']
    counterexamples: ['Exception: no']
  - id: logging-error
    role: opener
    pattern: '^--- Logging error ---$'
    examples: ['--- Logging error ---']
    counterexamples: ['Logging error rates']
  - id: sanic-uncaught
    role: opener
    pattern: '^⚠\S* +Uncaught [\w.]+$'
    examples: ['⚠️  Uncaught KeyError']
    counterexamples: ['⚠ Port 3000 is in use']
  - id: python-warning
    role: opener
    pattern: '^[^\s].*?:\d+: \w*(?:Warning|Deprecat\w+): '
    examples: ['/app/a.py:1: RuntimeWarning: late']
    counterexamples: ['RuntimeWarning: Enable tracemalloc to get the object allocation traceback']
  - id: crash
    role: opener
    pattern: '^(?:Fatal Python error|Windows fatal exception|Timeout \(\d+:[\d:.]+\)!|(?:\S+: (?:line )?\d+: +(?:\d+ +)?)?(?:Segmentation fault|Killed|Aborted|Bus error|Illegal instruction)(?:$|  | \(core|: \d)|[\w.-]+ exited with code \d|terminate called |DAMN ! worker |\S*python[\d.]*(?:\.exe)?: )'
    examples: ['Fatal Python error: Aborted', 'Killed', 'start.sh: line 3:  41 Segmentation fault      (core dumped) python a.py']
    counterexamples: ['Killed 3 idle workers']
  - id: failed-start
    role: opener
    pattern: '^(?:\S*/)?(?:ba|z)?sh: .*not found$|^Error loading ASGI app'
    examples: ['sh: 1: vite: not found']
    counterexamples: ['the file was not found']
  - id: killed-outright
    role: kill
    pattern: 'SIGKILL|signal 9\b|status=9/|code 137\b'
    examples: ['Worker (pid:8) was sent SIGKILL!', 'web-1 exited with code 137']
    counterexamples: ['web-1 exited with code 1']
  - id: tries-again
    role: retry
    pattern: '(?i)\bretrying\b|\bwill (?:retry|try again)|\b(?:attempt|retry|try) #?\d|\breconnecting\b|重试中|正在重试|后重试[^。]|次重试'
    examples: ['Attempt 1/3 failed', '超时，重试中(0)']
    counterexamples: ['giving up after 3 attempts']
  - id: retry-succeeded
    role: recovery
    pattern: '^.{0,80}(?:(?i:\b(?:retry|attempt)(?: #?[\d/]+)? (?:succeeded|(?:was )?successful)|(?:succe(?:eded|ssful)|recovered) (?:on|after) (?:\w+ )?(?:retr|attempt))|重试成功)'
    examples: ['Attempt 2/3 succeeded', 'Request succeeded after 1 retry', '重试成功']
    counterexamples: ['retry failed']
  - id: captured-exit
    role: opener
    pattern: '^\[lbs\] The process (?:was killed|exited|could not)'
    examples: ['[lbs] The process was killed by signal SIGKILL.']
    counterexamples: ['[lbs] Output is captured from here on.']
  - id: private-key
    role: opener
    pattern: '-----BEGIN [A-Z ]*PRIVATE KEY'
    examples: ['-----BEGIN PRIVATE KEY-----']
    counterexamples: ['-----BEGIN CERTIFICATE-----']
  - id: node-report
    role: opener
    pattern: '^(?:error when starting dev server|error during build|Failed to compile|npm (?:ERR!|error) (?:code|Lifecycle))|^✘ \[ERROR\]'
    examples: ['error when starting dev server:']
    counterexamples: ['no error when starting']
  - id: error-word-first
    role: error-label
    pattern: '^(?:\[[^\]]{1,40}\] *|[\w./-]+(?::\d+)*: |[^\x00-\x7f]{1,2} ){0,3}(?:(?i:(?:fatal |critical )?error|fatal|panic)(?:\[\w+\]| [A-Z]+\d+)?[:!]|Error (?:\d+ )?(?:while|when|during|in|on|from|occurred|[a-z]+ing)\b|npm (?:ERR!|error) code |error Command failed|thread ''[^'']*'' panicked at )'
    examples: ['error: could not open the lock file', 'git: fatal: not a repository', 'panic: index out of range', 'Error while saving the cart', 'Error 111 connecting to localhost:6379', '❌ Error: no db']
    counterexamples: ['errors: 0', 'last error: none', 'Error pages are enabled']
  - id: no-error-after-all
    role: no-error
    pattern: '^.{0,40}?(?:(?i:error): *(?i:null|none|nil|false|undefined|0),?\s*$|Error (?:track|handl|report|logg|monitor)ing:? (?:is |was )?(?:(?:en|dis)abled|initiali[sz]ed|configured|on|off|set up|active|ready)\b)|^.*\b(?:0 ERROR\b|ERROR[:=]? ?0\b(?:$|[ ,]))'
    examples: ['error: null', 'Error tracking initialised', 'Tests: 5 OK 0 ERROR 0 FAIL']
    counterexamples: ['Error handling request', 'error: 0 rows were saved']
  - id: error-level-in-unknown-header
    role: error-label
    pattern: '^(?:{header_words})?(?:(?:\S*[\[(<|:;,/-])?(?:ERROR|ERR|CRITICAL|FATAL|SEVERE|PANIC|EMERG|ALERT)(?:[\])>|:;,/\t-]| +\S)|\S*[\[<](?i:error|err|crit|critical|fatal|alert|emerg) *[\]>]|[EF]\d{4} \d\d:\d\d)|^(?:.*[\s{,])?"?(?:level|levelname|severity|lvl)"?(?:=|: ?)"?(?i:error|critical|fatal)"?(?:,| \w+=|\})'
    examples: ['shop#7 <10h00> ERROR the cart is gone', '10h00|shop|CRITICAL|down', '2026/03/01 10:00:01 [alert] 7#7: down', '{"level":"error","msg":"down","score":NaN}']
    counterexamples: ['the user typed ERROR twice', 'LOG_LEVEL=ERROR', '[10h00] log level set to ERROR now', 'ERRORS=0']
  # Ids. The first marker of a role that finds one counts. The group's name says where it is tried; see docs/rules.md.
  - id: request-id-field
    role: request-id
    pattern: '[{,]"(?:_|http\.|extra\.|context\.)?{request_id_name}":(?P<field>{json_id})'
    examples: ['{"requestId":"r-1"}', '{"a":1,"http.request.id":17}']
    counterexamples: ['{"upstream_request_id":"r-1"}', '{"request_id":"-"}', '{"request_id":null}']
  - id: request-object-id
    role: request-id
    pattern: '[{,]"req(?:uest)?":\{(?:[^{}]*,)?"id":(?P<field>{json_id})'
    examples: ['{"req":{"id":1,"method":"GET"}}', '{"http":{"request":{"method":"GET","id":"r-1"}}}']
    counterexamples: ['{"req":{"user":{"id":1}}}']
  - id: request-header-field
    role: request-id
    pattern: '[{,]"(?:(?:sent_|upstream_)?http_|request_|http\.request\.header\.)?{request_id_header}":\[?(?P<field>{json_id})'
    examples: ['{"http_x_request_id":"r-1"}', '{"headers":{"X-Request-Id":["r-1"]}}']
    counterexamples: ['{"http_x_request_id":""}']
  - id: correlation-id-field
    role: request-id
    pattern: '[{,]"(?i-u:correlation[_.]?id|(?:aws|function)_?request_?id|rid)":(?P<field>{json_id})'
    examples: ['{"correlation_id":"r-1"}', '{"function_request_id":"r-1"}']
    counterexamples: ['{"grid":"r-1"}']
  - id: request-id
    role: request-id
    pattern: '{before_label}(?:{request_id_name}|(?:http_)?{request_id_header}|(?i-u:correlation_?id|aws_request_id|rid))=["'']?(?P<text>{id_value})'
    examples: ['request_id=7c1e5a90', 'done rid=''r-1''']
    counterexamples: ['request id is missing', 'GET /a?request_id=7', 'upstream_request_id=7', 'grid=7']
  - id: request-id-after-colon
    role: request-id
    pattern: '(?:{before_label}(?:{request_id_name}|(?:http_)?{request_id_header}|(?i-u:correlation_?id|aws_request_id|rid))["'']?|\[(?i-u:request id)): ?["'']?(?P<text>{id_with_digit})'
    examples: ['X-Request-ID: 7c1e5a90', '{"requestId": "r-1"}', 'START RequestId: 8f5c0a52-1111-4222-8333-444455556666', '[Request ID: 7c1e]']
    counterexamples: ['request_id: missing', '(Status Code: 403; Request ID: 7C1E)']
  # OpenStack starts the bracket with the first caller's id, or with None if the request has only its own.
  - id: req-prefix
    role: request-id
    pattern: '\[(?:None |- )?(?P<header>req[-_][A-Za-z-]*\d[\w-]*)[\] ]'
    examples: ['[req-8f5c0a52-1111-4222-8333-444455556666 admin shop]', '[None req-7c1e - -]']
    counterexamples: ['[req-handler]']
  - id: id-in-header
    role: request-id
    pattern: '(?:^|[\s|\]]|:\[)[\[(]?(?P<header>{long_id})(?:[\])\s|]|: |$)'
    examples: ['INFO [4bf92f3577b34da6a3ce929d0e0e4736] shop ', '10:00:00 | 8f5c0a52-1111-4222-8333-444455556666 | ']
    counterexamples: ['shop.mail[8f5c0a52-1111-4222-8333-444455556666]: ', 'user_id=8f5c0a52-1111-4222-8333-444455556666 ']
  - id: short-id-in-header
    role: request-id
    pattern: '(?:^|[\s|:\]])\[(?P<header>[0-9a-f]{8,31})\]'
    examples: ['INFO [773fa6885] shop ']
    counterexamples: ['INFO [7731] ', 'INFO 773fa6885 ', 'shop[773fa6885]: ']
  - id: id-after-access-line
    role: request-id
    pattern: '["\d\]-] (?P<access>"{long_id}"|{long_id})(?: [\d.]+)* *$'
    examples: ['"GET /a HTTP/1.1" 200 2 "-" "curl/8" 4bf92f3577b34da6a3ce929d0e0e4736', '"GET /a HTTP/1.1" 200 2 "8f5c0a52-1111-4222-8333-444455556666" 0.003']
    counterexamples: ['"GET /a HTTP/1.1" 200 2 "-" "shop/1 8f5c0a52-1111-4222-8333-444455556666"', 'GET /a 200 for user 8f5c0a52-1111-4222-8333-444455556666']
  - id: trace-id-field
    role: trace-id
    pattern: '[{,]"(?:_?{trace_id_name}|@tr|trace":\{"id)":(?P<field>{json_id})'
    examples: ['{"otelTraceID":"4bf92f3577b34da6a3ce929d0e0e4736"}', '{"dd.trace_id":17}', '{"trace":{"id":"4bf92f3577b34da6a3ce929d0e0e4736"}}']
    counterexamples: ['{"span_id":"00f067aa0ba902b7"}']
  - id: trace-context-field
    role: trace-id
    pattern: '(?:(?i-u:traceparent)":\[?"[0-9a-f]{2}-|[/"]trace":"projects/[^/"]+/traces/)(?P<field>[0-9a-f]{32})'
    examples: ['{"traceparent":"00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"}', '{"trace":"projects/shop/traces/4bf92f3577b34da6a3ce929d0e0e4736"}']
    counterexamples: ['{"traceparent":"-"}']
  - id: trace-id
    role: trace-id
    pattern: '{before_label}{trace_id_name}(?:=|["'']?: ?)["'']?(?P<text>{id_with_digit})'
    examples: ['[trace_id=4bf92f3577b34da6a3ce929d0e0e4736 span_id=00f067aa0ba902b7]', 'dd.trace_id=17']
    counterexamples: ['span_id=00f067aa0ba902b7', 'GET /a?trace_id=17']
  - id: traceparent
    role: trace-id
    pattern: '(?:^|[\s\[("'']|traceparent[=:])00-(?P<text>[0-9a-f]{32})-[0-9a-f]{16}-[0-9a-f]{2}\b'
    examples: ['traceparent: 00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01', '200 2 "00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01"']
    counterexamples: ['GET /traces/00-4bf92f3577b34da6a3ce929d0e0e4736-00f067aa0ba902b7-01']
  - id: task-id-field
    role: task-id
    pattern: '[{,]"(?:{task_id_name}|(?:task|job)":\{"id)":(?P<field>{json_id})'
    examples: ['{"task_id":"t-1"}', '{"jobId":17}']
    counterexamples: ['{"parent_task_id":"t-1"}']
  - id: celery-task
    role: task-id
    pattern: '(?:(?:^|\] |: )[A-Za-z_]\w*(?:\.\w+)+|(?:\b[Tt]ask(?: accepted)?:?|exceeded for) [\w.-]+|Worker-\d+\] [\w.-]+)\[(?P<text>{long_id})\]'
    examples: ['Task shop.mail[8f5c0a52-1111-4222-8333-444455556666] raised unexpected', '[10:00:00: ERROR/ForkPoolWorker-1] mail[8f5c0a52-1111-4222-8333-444455556666]: down', 'Hard time limit (3s) exceeded for shop.mail[8f5c0a52-1111-4222-8333-444455556666]']
    counterexamples: ['gunicorn[81]: up', 'no orders[8f5c0a52-1111-4222-8333-444455556666]']
  # RQ, huey, arq and Dramatiq.
  - id: job-or-task
    role: task-id
    pattern: '\b(?:(?:[Jj]ob|[Tt]ask)(?: ID)? |(?:Retrying|Retries exceeded for) message ''|(?:Executing|[Tt]ask) [\w.]+: )(?P<text>{long_id})\b'
    examples: ['Work horse killed for job 8f5c0a52-1111-4222-8333-444455556666: retpid=7', '[Job 8f5c0a52-1111-4222-8333-444455556666]: exception raised', 'Unhandled exception in task 8f5c0a52-1111-4222-8333-444455556666.', 'Executing shop.mail: 8f5c0a52-1111-4222-8333-444455556666', 'Retries exceeded for message ''8f5c0a52-1111-4222-8333-444455556666''.']
    counterexamples: ['Worker 4bf92f3577b34da6a3ce929d0e0e4736: started', 'sent message 8f5c0a52-1111-4222-8333-444455556666']
  - id: rq-job
    role: task-id
    pattern: ': (?:Job OK|[\w.]+\(.*\)) \((?P<text>{long_id})\)$'
    examples: ['default: shop.mail(1) (8f5c0a52-1111-4222-8333-444455556666)', 'default: Job OK (8f5c0a52-1111-4222-8333-444455556666)']
    counterexamples: ['no such user (8f5c0a52-1111-4222-8333-444455556666)']
  - id: arq-job
    role: task-id
    pattern: '\ds [!→←↻⊘] (?P<text>[\w-]+):[\w.]'
    examples: ['  0.01s ! 4bf92f3577b34da6a3ce929d0e0e4736:mail failed, KeyError: 1']
    counterexamples: ['0.01s ! cron failed']
  - id: task-id
    role: task-id
    pattern: '{before_label}{task_id_name}(?:=|["'']?: ?)["'']?(?P<text>{id_with_digit})'
    examples: ['done task_id=t-1', 'job_id: 17']
    counterexamples: ['parent_task_id=t-1', 'GET /a?job_id=17']
  - id: announces-a-traceback
    role: introducer
    pattern: '(?i)^.*(?:\b(?:error|exception|failed|failure|crashed|unhandled)\b|失败|出错|异常|错误|:\s*$)'
    examples: ['job 3 failed', 'while saving:']
    counterexamples: ['import finished: 0 errors']
  - id: access-line
    role: request
    pattern: '(?P<method>{method}) (?P<url>{url}) (?:HTTP/)?\d(?:\.\d)?\\?"? (?P<status>{status})\b|"(?P<method_2>[A-Z]+) (?P<url_2>/[^"\n]*) HTTP/[\d.]+" (?P<status_2>{status})\b'
    examples: ['127.0.0.1:5 GET /a 1.1 500 12 34', '"PROPFIND /a b HTTP/1.1" 500', '127.0.0.1:5 - "GET /a?b=1 HTTP/1.1" 404 Not Found']
    counterexamples: ['GET /items/500']
  - id: short-access-line
    role: request
    pattern: '(?:^|[ |"])(?P<method>{method}) +(?P<url>{url})"? +(?:(?:->|-|→|=>|status[=:]|status_code=) ?|\(?[\d.]+ ?m?s\)? )?(?P<status>{status})(?: (?:[^mbBKM]|Bad)|$|,)'
    examples: [' GET /a 500 in 12ms', 'GET http://localhost:5300/a 502 (Bad Gateway)', 'POST /a -> 503', '"GET /a" 500 145', 'GET /a 12ms 500', 'GET http://localhost/a  500 144']
    counterexamples: ['GET /a took 500 ms', 'GET /a 500 ms', 'GET /a 512 bytes', 'POST /a 503 KB', 'POST /a - 500 MB']
  - id: status-first-access-line
    role: request
    pattern: '^(?P<status>{status}) (?P<method>{method}) (?P<url>/\S*) \(|^\[(?P<status_2>{status})\] (?P<method_2>{method}) (?P<url_2>/\S*)|\| (?P<status_3>{status}) \|[^|]*\|[^|]*\| (?P<method_3>{method}) +"?(?P<url_3>/[^\s"]*)'
    examples: ['500 GET /a (127.0.0.1) 3.07ms', '[500] GET /a', '| 500 | 1ms | 127.0.0.1 | POST "/a"']
    counterexamples: ['500 GET /a requests were sent']
  - id: uwsgi-access-line
    role: request
    pattern: '\] (?P<method>{method}) (?P<url>/\S*) => generated [\w ]+\(HTTP/[\d.]+ (?P<status>{status})\)'
    examples: ['[pid: 7] GET /a => generated 21 bytes in 3 msecs (HTTP/1.1 500)']
    counterexamples: ['GET /a => generated 500 bytes']
  # Before the next entry, so that a request's own status outranks a `cache_status` beside it.
  - id: own-status-access-line
    role: request
    pattern: '{path_key}(?P<url>/[^\s"'',]*).*[ ,|]{status_name}[=:] ?["'']?(?P<status>{status})\b|(?:^|[ ,|]){status_name}[=:] ?["'']?(?P<status_2>{status})\b.*{path_key}(?P<url_2>/[^\s"'',]*)'
    examples: ['done path=/a status=500 cache_status=200', 'http.status_code=502 path=/a']
    counterexamples: ['done path=/a cache_status=200']
  - id: keyed-access-line
    role: request
    pattern: '{path_key}(?P<url>/[^\s"'',]*).*{status_key}(?P<status>{status})\b|{status_key}(?P<status_2>{status})\b.*{path_key}(?P<url_2>/[^\s"'',]*)'
    examples: ['request finished method=GET path=/a status=500', 'status_code=502 path=/a', '{"path": "/a", "status": 500}']
    counterexamples: ['path=/a bytes=500']
  - id: request-in-words
    role: request
    pattern: '\b(?P<method>{method}) (?P<url>/[^\s"'',]*)[ ,|"''-]+(?:(?:completed|finished|failed|responded|returned)(?: with)? )?(?:HTTP |[Ss]tatus(?:[ _][Cc]ode)?[:=]? ?)?[\[(]?(?P<status>{status})(?:$|[\]),\n]| [|(-]| (?:in|after|Internal|Bad|Service|Gateway) )|(?:<-+|[Rr]esponse:?) (?P<status_2>{status}) (?:for )?(?P<method_2>{method}) (?P<url_2>/\S*)'
    examples: ['done: POST /a | Status: 500 | 1ms', 'GET /a completed with status 500 in 3ms', 'GET /a returned 500', 'POST /a [500] 12ms', '<-- 500 GET /a (12ms)', 'Response 503 for GET /a']
    counterexamples: ['GET /a returned 500 rows', 'GET /a - 512 ms', 'GET /a (512 bytes)']
  - id: listed-request
    role: request
    pattern: '^\[(?P<method>{method})\] (?P<url>\S+) => \[(?:(?P<status>{status})|FAILED)\]|^(?:<< )?(?P<status_2>{status}) (?:(?P<method_2>{method}) )?(?P<url_2>https?://\S+)|"WebSocket (?P<url_3>/\S*)" (?P<status_3>{status})\b'
    examples: ['[GET] http://localhost:5300/a => [500] Internal Server Error', '<< 502 http://localhost:5300/a', '500 GET http://localhost:5300/a', '127.0.0.1:5 - "WebSocket /ws" 500']
    counterexamples: ['500 links such as http://example.com']
  - id: request-as-json
    role: request
    pattern: '^\{.*"url": ?"(?P<url>{url})".*"status": ?(?P<status>{status})\b|^\{.*"status": ?(?P<status_2>{status})\b.*"url": ?"(?P<url_2>{url})"'
    examples: ['{"url": "http://localhost:5300/a", "status": 500}', '{"status": 500, "url": "http://localhost:5300/a"}']
    counterexamples: ['{"url": "http://localhost:5300/a", "size": 500}']
  - id: request-without-path-key
    role: request
    pattern: '\b(?:status(?:_code)?|code)=(?P<status>{status})\b.* request=["''](?P<method>{method}) (?P<url>/[^\s"'']*)|method=(?P<method_2>{method}) .*(?:\b|http_){status_key}(?P<status_2>{status})\b'
    examples: ['request_finished code=500 ip=::1 request=''GET /a''', 'done method=GET ms=3 status=502']
    counterexamples: ['job code=500 request=17', 'method=card status=500', 'method=GET retry_on_status=500']
  - id: qa-response
    role: request
    pattern: '\[response\] (?P<status>{status}) (?:(?P<method>{method}) )?(?P<url>\S+)'
    examples: ['[response] 502 http://localhost:5300/a']
    counterexamples: ['[response] 5020 bytes']
  - id: browser-resource
    role: request
    pattern: '(?:^(?P<url>\S+?)(?::\d+)? +)?Failed to load resource: the server responded with a status of (?P<status>{status})(?:.* @ (?P<url_2>\S+):\d+$)?'
    examples: ['Failed to load resource: the server responded with a status of 500 () @ http://localhost:5300/a:0', 'Failed to load resource: the server responded with a status of 500 ()']
    counterexamples: ['Failed to load resource: net::ERR_FAILED']
  - id: unanswered-request
    role: request
    pattern: '^(?:\[requestfailed\] )?(?P<method>{method}) (?P<url>\S+) (?:net::|NS_|Could not connect|The network connection)|^(?:\[JavaScript Error: ")?(?:Firefox can.t establish a connection to the server at|Cross-Origin Request Blocked: .* remote resource at|(?:Fetch API|XMLHttpRequest|EventSource) cannot load) (?P<url_4>{url}[^\s."])|^WebSocket connection to .(?P<url_2>{url}). failed|^Access to \w+ at ''(?P<url_3>{url})'' from origin'
    examples: ['[requestfailed] GET http://localhost:5300/a net::ERR_FAILED']
    counterexamples: ['GET /a']
  - id: failed-handler
    role: request
    pattern: 'method=(?P<method>{method}) path=(?P<url>/\S*)|^(?:Exception on request|Uncaught exception|Error handling request) (?:(?P<method_2>{method}) )?(?P<url_2>/\S*)|^Exception on (?P<url_3>/\S*) \[(?P<method_3>{method})\]|(?:^Internal Server Error|http proxy error): (?P<url_4>/\S*)|(?:Service Unavailable|Bad Gateway|Gateway Timeout): (?P<url_5>/\S*)'
    examples: ['Unhandled HTTP error method=GET path=/a', 'Exception on /a [GET]', 'Error handling request /a', '[vite] http proxy error: /api/a']
    counterexamples: ['Exception on startup']
  - id: proxy-error
    role: request
    pattern: ', request: "(?P<method>{method}) (?P<url>/\S*) HTTP/'
    examples: ['*8 upstream timed out, client: ::1, server: , request: "GET /a HTTP/1.1"']
    counterexamples: ['bad request: "hello"']
  - id: rejected-request
    role: follow-up
    pattern: '(?i)\b(?:status(?: code| of)?|HTTP(?: error)?)\W{1,3}(?P<status>[45]\d\d)\b|Failed to fetch$|Network ?Error|^(?:.*TypeError: )?Load failed|^Failed to load resource: (?:net::|Could not connect|The network connection was lost)'
    examples: ['Uncaught (in promise) AxiosError: Request failed with status code 500', 'Error: HTTP 502', 'Failed to load resource: net::ERR_CONNECTION_REFUSED']
    counterexamples: ['TypeError: Cannot read properties of undefined']
  - id: failed-fetch
    role: fetch-error
    pattern: '(?i)\b(?:(?:failed|unable) to|could not|error) (?:fetch|load|get|post|send|sav|submit)|\b(?:fetch|request|api|server|http|websocket|response)\W?(?:\w+ )?(?:error|fail|错误|连接失败)|请求失败'
    examples: ['Failed to fetch bots: {code: -1}', 'Server error: Internal server error', 'Error loading the cart']
    counterexamples: ['Cart total is out of sync']
  - id: own-address
    role: listening
    pattern: '(?:[Rr]unning on|Local Address:|Listening at:|development server at) (https?://[\w.:\[\]-]+)'
    examples: ['Running on http://0.0.0.0:5300', 'Listening at: http://127.0.0.1:8000 (7)']
    counterexamples: ['Running on Linux']
