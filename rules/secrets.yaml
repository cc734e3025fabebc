# `secret` is redacted where it stands between `before` and `after`, unless all of it is `harmless`.
# These patterns run in both polars and Python's re. In examples, FILL stands for 24 random characters.
format_version: 1
secrets:
  - id: private-key
    before: '-----BEGIN [A-Z ]*PRIVATE KEY(?: BLOCK)?-----'
    secret: '(?:\s|\\+[nr]|(?:Proc-Type|DEK-Info): [\w,-]+)*[A-Za-z0-9+/=]{16,}(?:(?:\s|\\+[nr])+[A-Za-z0-9+/=]+)*'
    examples: ["-----BEGIN PRIVATE KEY-----\nFILL\nFILL\n-----END PRIVATE KEY-----", '"-----BEGIN RSA PRIVATE KEY-----\nFILL\n"']
    counterexamples: ['expected a file that starts with -----BEGIN PRIVATE KEY----- here']
  - id: jwt
    secret: 'eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*'
    examples: ['session eyJFILL.FILL.FILL']
    counterexamples: ['cursor eyJFILL']
  - id: api-key
    before: '\b|\\[nt]|%20|%3[dD]'
    secret: '(?:sk-|[sr]k_(?:live|test)_|gsk_|xai-|hf_|lbk_|pypi-|npm_|AIza)[\w-]{16,}'
    harmless: '{placeholder}|[a-z]+[_-][a-z]{1,14}(?:[_-][a-z]{1,14})+(?:[_-]v?\d{1,4})?|[a-z_-]+'
    examples: ['using sk-FILL', '密钥sk-proj-FILL', 'charge with sk_live_FILL']
    counterexamples: ['key sk-proj-************3333', 'task-FILL done', 'model sk-learn-pipeline-default-v2', 'calling hf_hub_download_with_retry']
  - id: github
    secret: '(?:gh[pousr]_|github_pat_|glpat-)[\w-]{20,}'
    harmless: '{placeholder}|[a-z_-]+'
    examples: ['clone with ghp_FILL']
    counterexamples: ['ghp_xxxxxxxxxxxxxxxxxxxxxxxx']
  - id: aws
    before: '\b'
    secret: '(?:AKIA|ASIA)[A-Z0-9]{16}'
    after: '\b'
    examples: ['id AKIACAPS']
    counterexamples: ['region ASIA']
  - id: telegram
    secret: '\d{8,10}(?::|%3[aA])A[\w-]{34,}'
    examples: ['POST /bot123456789:AAFILLFILL/getMe']
    counterexamples: ['chat 123456789:hello']
  - id: slack
    secret: '(?:xox[abeprs]|xapp)-[\w-]{16,}'
    harmless: '{placeholder}|[a-z_-]+'
    examples: ['bot xoxb-FILL']
    counterexamples: ['xoxb-your-token-goes-here']
  - id: webhook
    before: 'hooks\.slack\.com/services/|discord(?:app)?\.com/api/webhooks/|/bot/v2/hook/'
    secret: '[\w/-]{20,}'
    examples: ['POST https://hooks.slack.com/services/T0/B0/FILL']
    counterexamples: ['POST https://hooks.slack.com/services/***']
  - id: authorization
    before: '(?i:\bbearer(?: +|%20)|authorization\W{1,8}(?:basic|token|bot|apikey|qqbot) +)'
    secret: '[\w.~+/=*$<>{}-]{8,}'
    harmless: '{placeholder}|[A-Za-z][a-z_-]{0,18}\.?'
    examples: ['Authorization: Bearer FILL', "{'authorization': 'Basic FILL'}"]
    counterexamples: ['Bearer authentication failed', 'Authorization: Bearer ********', 'Bearer ${TOKEN}']
  - id: url-password
    before: '://[^\s/:@"'']*:'
    secret: '[^\s/"'']+'
    after: '@'
    harmless: '{placeholder}'
    examples: ['postgres://app:FILL@db/main', 'redis://:p@FILL@cache:6379']
    counterexamples: ['postgres://app:***@db/main', 'http://127.0.0.1:3000/@vite/client']
  - id: cookie
    before: '(?i:\b(?:session(?:_?id)?|sid|auth)=)'
    secret: '[\w.%+/=-]{20,}'
    after: '; *(?i:path|httponly|secure|expires|max-age|samesite|domain)'
    examples: ['Set-Cookie: session=FILL; HttpOnly']
    counterexamples: ['opened session=FILL for user 1']
  - id: cookie-header
    shape: cookie
    before: '(?i:\bcookie[\\"'']*[:,] *b?[\\"'']*)'
    secret: '(?:[\w.-]+=[^\s;"''\\]*; *)*[\w.-]+=[\w.%+/=-]{20,}(?:; *[\w.-]+=[^\s;"''\\]*)*'
    examples: ['Cookie: theme=dark; sessionid=FILL']
    counterexamples: ['Cookie: theme=dark']
  - id: query-key
    before: '[?&](?i:key|sig|signature|x-amz-signature|auth|ticket)='
    secret: '[\w%.+/=-]{20,}'
    harmless: '{placeholder}|[a-z_./-]+'
    examples: ['POST https://llm.example.com/v1?key=FILL']
    counterexamples: ['GET /settings?key=notifications_enabled_by_default']
  - id: single-quoted
    shape: named
    before: '{secret_name}(?:s?\\*["'']?\]?\s?[:=]\s*\[?\s*|\\*["''], ?b)b?\\*'''
    secret: '[^''\n\\]{8,}'
    harmless: &harmless-value '{placeholder}|(?i:bearer|basic|token|bot) [^\n]*|[A-Z]+(?:_[A-Z]+)+|(?:https?://|[.~]{0,2}/[a-z]+[/.]|[A-Z]:)[^\n]*|(?:[A-Z]?[a-z]+,? ){2,}[a-z]+\.?|(?i:not.set|required|same-origin)'
    examples: ["{'api_key': 'FILL'}", "{'api_keys': ['FILL']}", "Settings(db_password='a b&FILL')", "[(b'x-api-key', b'FILL')]"]
    counterexamples: ["{'api_key': 'OPENAI_API_KEY'}", "{'password': 'This field is required'}"]
  - id: double-quoted
    shape: named
    before: '{secret_name}s?\\*["'']?\]?\s?[:=]\s*\[?\s*\\*"'
    secret: '[^"\n\\]{8,}'
    harmless: *harmless-value
    examples: ['{"client_secret": "FILL"}', '{\"accessToken\":\"FILL\"}', 'PASSWORD="FILL"']
    counterexamples: ['{"api_key": "${OPENAI_API_KEY}"}', '{"secret": "<redacted>"}', '{"token": "/run/secrets/token"}']
  - id: assigned
    shape: named
    before: '{secret_name}(?:=|%3[dD])|--(?:password|token|api-key|secret) '
    secret: '[^\s"''\\&,;]{8,}'
    harmless: '{placeholder}|[A-Z]+(?:_[A-Z]+)+\)?|(?:https?://|[.~]{0,2}/[a-z]+[/.]|[A-Z]:|<)[^\n]*|[A-Za-z_.]+[(\[][^\n]*|(?:[a-z_]+\.)+[A-Za-z_]+\)*|[a-z_]*(?:key|token|secret|password)\)*|[\d.]+m?s\)?|(?:None|True|False)\W*'
    examples: ['GET /send?access_token=FILL&debug=0', 'DB_PASSWORD=FILL', 'run --token FILL']
    counterexamples: ['max_tokens=40960000', 'Client(api_key=self.api_key)', 'token=get_token()', 'first_token=1234.567ms', 'PWD=/home/app/src']
  - id: labelled
    shape: named
    before: '{secret_name}(?: ?[:：] *| = )|(?i:api key|密码|密钥|令牌)(?: ?[:：] *| = )'
    secret: '[A-Za-z0-9_!#%+/@^~$*-][!#-&(-+\--:<-\[\]-~]{7,}'
    harmless: '{placeholder}|[A-Z]+(?:_[A-Z]+)+|(?:https?://|/[a-z]+[/.])[^\n]*|[\w.]+[(\[][^\n]*|(?:[A-Z]?[a-z]+[_.:-]?)+\)*|(?:[a-z_]+\.)+[A-Za-z_]+|[\d.]+(?:m?s)?\)?|\d{4}-\d\d-\d\d[^\n]*'
    examples: ['X-Api-Key: FILL', 'password: FILL', '密码：FILL']
    counterexamples: ['token: expired-signature', 'Invalid token: SignatureExpired', 'token = request.headers.get("x")', 'secret_key = settings.SECRET_KEY']
