# The entries that only LangBot's logs match. Entries that mix its wording with other programs' are in the other files.
format_version: 1
# Order decides which format or detection wins. These entries are tried just before the one named, and the rest last.
place_before:
  langbot: server-access
  langbot-chat: bot-chat
  optional-langbot-service: passlib-probe
  plugin-timeout: plugin-error
  plugin-runtime-down: plugin-error
  plugin-runtime-timeout: proxy-env-mismatch
formats:
  - id: langbot
    pattern: '^\[(?P<stamp>[\d-]{5,10} [\d:.]{8,15})\] (?P<logger>[^ ]+) \(\d+\) - \[(?P<level>[A-Z]+)\] : ?'
    glued: '\[[\d-]{5,10} [\d:.]{12}\] [\w.]+ \(\d+\) - \['
    examples: ['[03-01 10:00:00.000] app.py (1) - [INFO] : up', '[2026-03-01 10:00:00.000] app.py (1) - [INFO] : up']
    counterexamples: ['[03-01] app.py - up']
markers:
  - id: plugin-runtime-outage
    role: outage
    dependency: the plugin runtime
    pattern: '(?i)Plugin runtime (?:is not connected|unavailable|(?:re)?connection failed)|(?:Failed to connect to|Disconnected from) plugin runtime'
    examples: ['Plugin runtime is not connected']
    counterexamples: ['Connected to plugin runtime.']
  - id: langbot-chat
    role: chat
    pattern: '^(?:Processing request from \S+ \(\d+\):|处理 \S+ 的请求\(\d+\):|(?:Conversation|Command)\(\d+\) (?:Streaming (?:started|chunk)|Response)|(?:对话|命令)\(\d+\)(?:流式)?(?:响应|返回)|命令返回|localagent req:|\[\w+\]发送消息:|回复\[)'
    examples: ['Processing request from person_1 (0): hi', 'Conversation(3) Response: assistant: hi', '[person_1]发送消息:你好']
    counterexamples: ['Conversation(3) Request Failed: no']
  - id: langbot-packages
    role: application
    pattern: '(?:^|/)(?:langbot|langbot_plugin)/'
    examples: ['langbot/pkg/core/app.py']
    counterexamples: ['httpx/_client.py']
detections:
  - id: optional-langbot-service
    kind: optional_service_failure
    title: An optional service is not available
    effect: warning
    harmless_because: LangBot is built to run without it.
    keywords: [LangBot Space, LangBot Box]
    pattern: '^Failed to sync new models from LangBot Space|^LangBot Box backend .*(?:not available|unavailable)'
    overrides: [timeout, rate-limit, provider-auth, provider-request, failed-call, key-error, type-error, attribute-error, unhandled]
    background: true
    examples: ['LangBot Box backend "local" probed but not available']
    counterexamples: ['LangBot Box backend is ready']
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
troubleshooting:
  - id: plugin-runtime-timeout
    title: The plugin runtime does not answer in time
    keywords: [call timed out]
    pattern: 'Action [a-z]\w* call timed out'
    # A provider that refuses the request also ends in a timed-out action, and needs another fix.
    unless: '(?i)model_not_found|no available channel for model|invalid api key|当前分组上游负载已饱和'
    likely_causes:
      - The plugin runtime is stopped, hung, or busy with a plugin that blocks.
      - An old runtime process still holds the ports, and LangBot talks to that one.
    fix_steps:
      - Stop LangBot and its plugin runtime, and check that no old runtime still listens (5400 and 5401 by default).
      - Start both again, and wait for the backend to log that it is connected to the runtime.
    verification: GET /api/v1/plugins answers 200 at once, and a Debug Chat message gets its reply.
    examples: ['Action list_plugins call timed out']
    counterexamples: ['Action __ping call timed out', 'Action invoke_llm call timed out: model_not_found']
# An example is a small log that breaks the rule; a counterexample is one that keeps it.
sequences:
  - id: langbot-request
    check: pairing
    kind: unfinished_request
    title: A request never ended
    effect: warning
    always: true
    per_file: true
    grace: 10
    # A command's answer is logged without its number.
    records: {pattern: '^Processing request from [^ ]+ \((?P<key>\d+)\): (?:[^!！/]|$)'}
    then: {pattern: '^(?:Conversation\(|Command\(|Error processing query |Dropped query )(?P<key>\d+)(?:\) (?:Streaming co|Re|error)| )'}
    examples:
      - |
        [03-01 10:00:00.000] process.py (1) - [INFO] : Processing request from person_1 (0): hi
        [03-01 10:00:01.000] chat.py (1) - [INFO] : Conversation(0) Streaming started
        [03-01 10:00:20.000] app.py (1) - [INFO] : Shutting down
      - |
        [03-01 10:00:00.000] process.py (1) - [INFO] : Processing request from person_1 (0): before a restart
        [03-01 10:00:05.000] process.py (1) - [INFO] : Processing request from person_1 (0): after it
        [03-01 10:00:06.000] chat.py (1) - [INFO] : Conversation(0) Response: assistant: hi
    counterexamples:
      - |
        [03-01 10:00:00.000] process.py (1) - [INFO] : Processing request from person_1 (0): hi
        [03-01 10:00:01.000] process.py (1) - [INFO] : Processing request from person_2 (1): !help
        [03-01 10:00:30.000] chat.py (1) - [INFO] : Conversation(0) Streaming completed: 1 chunks, 2 chars
        [03-01 10:00:31.000] process.py (1) - [INFO] : Processing request from person_1 (2): just before the end
