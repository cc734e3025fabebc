# `secret` is redacted where it stands between `before` and `after`, unless all of it is `harmless`.
# These patterns run in both polars and Python's re. In examples, FILL stands for 24 random characters.
format_version: 1
secrets:
  - id: authorization
    before: '(?i:\bbearer(?: +|%20)|authorization\W{1,8}(?:basic|token|bot|apikey|qqbot) +)'
    secret: '[\w.~+/=*$<>{}-]{8,}'
    harmless: '{placeholder}|[A-Za-z][a-z_-]{0,18}(?:\.|=|=[^=][^\n]*)?'
    examples: ['Authorization: Bearer FILL', "{'authorization': 'Basic FILL'}"]
    counterexamples: ['token_type=Bearer expires_in=3600', 'Bearer error_description="old"', 'Bearer authentication failed', 'Authorization: Bearer ********', 'Bearer ${TOKEN}']
  - id: url-password
    before: '://[^\s/:"''\[]*:'
    secret: '(?:[^\s/"'']|["'']\w)+|\d*[^\s/"''\d<{](?:[^\s"''@:]|:[^\s"''@/])*'
    after: '@'
    harmless: '{placeholder}|\d+[?#,][^\n]*'
    harmless_after: '(?:docker|oci|docker-pullable)://[\w.-]+:'
    examples: ['postgres://app:FILL@db/main', 'redis://:p@FILL@cache:6379', 'postgres://app:FILL/x@db/main', 'smtp://me@example.com:FILL@smtp.example.com']
    counterexamples: ['postgres://app:***@db/main', 'http://127.0.0.1:3000/@vite/client', 'http://localhost:8080?email=a@example.com', 'docker://python:3.12@sha256:0a1b']
  - id: url-token
    shape: url-password
    before: 'https?://'
    secret: '[\w-]{20,}'
    after: '@'
    harmless: '{placeholder}|{readable}'
    examples: ['https://FILL@git.example.com/a.git']
    counterexamples: ['https://continuous-integration-bot@git.example.com']
  - id: dsn-password
    shape: url-password
    before: 'jdbc:oracle:\w+:\w+/|[\s"''=]\w+:'
    secret: '[^\s"'':/]+'
    after: '@(?:tcp\(|unix\(|//)'
    harmless: '{placeholder}'
    examples: ['dial app:FILL@tcp(db:3306)/shop', 'jdbc:oracle:thin:app/FILL@//db:1521/shop']
    counterexamples: ['dial app:***@tcp(db:3306)/shop']
  - id: braced-password
    shape: named
    before: '(?i:; ?(?:pwd|password))=\{'
    secret: '(?:[^{}\n]|\}\})+'
    after: '\}'
    harmless: '{masked}|[a-z_.]+|\d'
    examples: ['UID=sa;PWD={a;FILL};']
    counterexamples: ['UID={user};PWD={password};']
  - id: connection-password
    shape: named
    before: ';(?:(?i:pwd|password)| Password| Pwd| PWD)='
    secret: '[^\s;"''\\{](?:[^\s;"\\'']|''\w)*(?: [^\s;"''\\=]+)*?'
    after: ';|\\*["'']|(?m:$)'
    harmless: '{placeholder}|{about_secret}|{reference}|(?:{masked}|\*+) [^\n]*'
    examples: ['Server=db;Uid=sa;Pwd=a FILL;Encrypt=yes']
    counterexamples: ['Server=db;Uid=sa;Pwd=;Encrypt=yes', 'USER=app;PWD=/home/app/src']
  - id: sql-password
    shape: named
    before: '(?i:(?:create|alter) (?:role|user|login) \S+\s+(?:\w+\s+)*password(?: ?=)?|user \S+\s+identified (?:with \S+ )?by|[''`] identified by|set password (?:for \S+ )?=(?: password\()?) ?[EN]?\\*'''
    secret: '(?:[^''\n\\]|''''|\\+[^''\n\\]|\\''\w)+'
    after: '\\*'''
    harmless: '{placeholder}'
    examples: ["ALTER ROLE app WITH LOGIN PASSWORD 'a''FILL'", "CREATE USER 'app'@'%' IDENTIFIED BY 'FILL'"]
    counterexamples: ["ALTER ROLE app PASSWORD '********'", 'ALTER ROLE app PASSWORD NULL']
  - id: sql-bare-password
    shape: named
    before: '(?:USER|user) \w+ (?:IDENTIFIED BY|identified by) "?'
    secret: '[^\s"'';\\]+'
    harmless: '{placeholder}|VALUES|PASSWORD|RANDOM|[a-z]+'
    examples: ['CREATE USER app IDENTIFIED BY FILL;']
    counterexamples: ['user ann identified by cookie']
  - id: sql-parameter
    shape: named
    before: '(?:(?:INTO|into) \S+ \(|\b(?:SET|set|WHERE|where) )(?:{sql_secret}|{sql_column}(?:{sql_secret}|{sql_column}(?:{sql_secret}|{sql_column}(?:{sql_secret}|{sql_column}(?:{sql_secret}|{sql_column}(?:{sql_secret}|{sql_column}{sql_secret}{sql_parameter}){sql_parameter}){sql_parameter}){sql_parameter}){sql_parameter}){sql_parameter})'''
    secret: '(?:[^''\n\\]|\\.)+'
    after: ''''
    harmless: '{placeholder}|[0-9a-f]{64}|![A-Za-z\d]{40}'
    examples: ["[SQL: INSERT INTO users (name, password) VALUES (?, ?)]\n[parameters: ('ann', 'FILL')]"]
    counterexamples: ["[SQL: INSERT INTO users (name, password) VALUES (?, ?)]\n[parameters: ('ann', None)]"]
  # Pydantic names the field first, and prints its value further on.
  - id: rejected-input
    shape: named
    before: '{secret_name}(?:(?:\n|\\n)  (?:[^\n\\]|\\[^n\n])*?input_value=b?\\*["'']?|\\*["''],?[)\]], ?\\*["'']msg\\*["'']: ?\\*["''][^\n{]*?["'']input\\*["'']: ?\\*["''])'
    secret: '[^\s"''\\{\[](?:[^\n"''\\]|\\+[^\n"''\\]|\\*["''][^\n"'',}])*?'
    after: '\\*["'']?, input_type|\\*["''][,}]'
    harmless: '{masked}|None|True|False|<[^\n]*|\w+\([^\n]*\)'
    harmless_after: '{harmless_name}\n[^\n]*'
    examples: ["password\n  String should have at most 9 characters [type=string_too_long, input_value='FILL', input_type=str]", "{'loc': ('body', 'password'), 'msg': 'Too long', 'input': 'FILL'}"]
    counterexamples: ["password\n  Field required [type=missing, input_value={'user': 'ann'}, input_type=dict]"]
  # Pydantic cuts the middle out of a long dict. That can leave both ends of a secret, its start, or its end.
  - id: shortened-input
    shape: named
    before: 'input_value=\{(?:''\w*'': [^\s,]*, )*''\w*{secret_name}'': '''
    secret: '[^''\n.]*\.\.\.[^''\n]*'
    after: '''\}'
    harmless: '{masked}'
    examples: ["input_value={'token': 'aZ3kQ9xLm2P...FILL'}, input_type=dict"]
    counterexamples: ["input_value={'title': 'A very long s...ry about nothing'}, input_type=dict"]
  - id: shortened-input-start
    shape: named
    before: 'input_value=\{(?:''\w*'': [^\s,]*, )*''\w*{secret_name}'': '''
    secret: '[^''\n]+?'
    after: '\.\.\.'
    harmless: '{masked}'
    examples: ["input_value={'token': 'FILL...t': 5432}, input_type=dict"]
    counterexamples: ["input_value={'token': '***...t': 5432}, input_type=dict"]
  - id: shortened-input-value
    shape: named
    before: '\.\.\.(?:(?:(?:(?:a?s)?s)?w)?o?rd|(?:o?k)?en|(?:e?c)?ret|(?:p?i)?_?key|ey)'': '''
    secret: '[^''\n]+'
    after: '''\}, input_type'
    harmless: '{placeholder}|[A-Za-z _.-]+'
    examples: ["input_value={'user': 'ann', 'ho...word': 'FILL'}, input_type=dict"]
    counterexamples: ["input_value={'user': 'ann', 'ho...word': 'holidays'}, input_type=dict"]
  - id: shortened-input-end
    shape: named
    before: '\.\.\.(?:''?:? ?'')?'
    secret: '[\w+/=-]{16,}'
    after: '''\}, input_type'
    harmless: '{placeholder}|{readable}|[0-9a-f-]+|[0-9A-Z]+'
    examples: ["input_value={'user': 'ann', 'ho...FILL'}, input_type=dict"]
    counterexamples: ["input_value={'user': 'ann', 'ho...4222-8333-444455556666'}, input_type=dict"]
  # Rich and loguru cut a long value, and its closing quote with it.
  - id: cut-value
    shape: named
    before: '{secret_name}{holds}b?["'']'
    secret: '[^"''\n…│]{6,}?'
    after: '(?:…|\.\.\.) *(?:│|(?m:$))'
    harmless: '{masked}|{reference}|[A-Za-z]+ [A-Za-z ]*'
    harmless_after: '{harmless_name}b?.?'
    examples: ["│ api_key = 'FILL… │", "└ {'token': 'FILL..."]
    counterexamples: ["api_key='sk-abcdef...'"]
  - id: command-password
    shape: named
    before: '\b(?:mysql\w*|mariadb)(?:{next_argument}[^\s"'']+){0,8}?{next_argument}-p["'']?|\b(?:(?:docker|podman){next_argument}login|mongo(?:sh|dump|restore)?)(?:{next_argument}[^\s"'']+){0,6}?{next_argument}-p{next_argument}|\bredis-cli(?:{next_argument}[^\s"'']+){0,6}?{next_argument}-a{next_argument}|\bsshpass{next_argument}-p{next_argument}'
    secret: '[^\s"''\\,](?:[^\s"''\\]|["'']\w)*'
    harmless: '{placeholder}|-[^\n]*|\]\W*|\d+:\d+|assword\w*|ort\W?'
    harmless_after: '(?:docker|podman) run [^\n]*'
    examples: ['mysql -u root -pFILL shop', "['redis-cli', '-h', 'cache', '-a', 'FILL']", 'sshpass -p FILL ssh db']
    counterexamples: ['mysql -u root -p shop', 'docker run --name mongo -p 27017:27017']
  - id: user-password
    shape: named
    before: '(?:\bcurl(?:{next_argument}[^\s"'']+){0,8}?["'',\\]* ?["''\\]*-u|--(?:[a-z]+-)*(?:auth|creds|credentials)|--(?:proxy-)?user)(?:=|{next_argument})[\w.@-]+:|(?:\bauth=|(?:Basic|Digest)Auth)\(["''][\w.@-]+["''], ["'']'
    secret: '[^\s"''\\](?:[^\s"''\\]|["'']\w)*'
    harmless: '{placeholder}|/[^\n]*|\d{1,5}|(?i:pass(?:word)?|group)\W?'
    harmless_after: '--user[ =](?:root|nobody|www-data):'
    examples: ['curl -u admin:FILL https://example.com', "auth=('admin', 'FILL')", 'launch --web-auth qa:FILL']
    counterexamples: ['docker run --user 1000:1000 app', 'curl -u admin:$PASSWORD']
  - id: tagged
    shape: named
    before: '\bpwd=|[?&]p(?:ass|w)=|["'']p(?:ass|wd)["'']: ?["'']|<(?i:password|secret|token|api_?key)>(?:<!\[CDATA\[)?'
    secret: '[^\s"''<\]]{8,}'
    harmless: '{placeholder}|[~/][^\n]*|[A-Z]:[^\n]*|[A-Za-z_.-]+\W*'
    examples: ['{"pass": "FILL"}', '<password>FILL</password>', '<Token><![CDATA[FILL]]></Token>']
    counterexamples: ['pwd=/home/app/src', '{"pass": "vectorize"}']
  - id: cookie
    before: '(?i:\b(?:session(?:_?id)?|sid|auth)=)'
    secret: '[\w.%+/=-]{20,}'
    after: '; *(?i:path|httponly|secure|expires|max-age|samesite|domain)'
    examples: ['Set-Cookie: session=FILL; HttpOnly']
    counterexamples: ['opened session=FILL for user 1']
  # From the first long value to the last one, because any of them may be the session's.
  - id: cookie-header
    shape: cookie
    before: '(?i:\bcookie)[\\"'']*[:,] *b?[\\"'']*(?:[\w.-]+=[^\s;"''\\]*; *)*?[\w.-]+=(?:\\*")?'
    secret: '[\w.%+/=|:-]{20,}(?:(?:\\*")?(?:; *[\w.-]+=[^\s;"''\\]*)*; *[\w.-]+=(?:\\*")?[\w.%+/=|:-]{20,})*'
    harmless: '{masked}|GA\d[\d.]+'
    examples: ['Cookie: theme=dark; sessionid=FILL', '{''Cookie'': ''user="2|1:0|FILL"; _xsrf=2|FILL''}']
    counterexamples: ['Cookie: theme=dark']
  - id: session-cookie
    shape: cookie
    before: '(?i:\bcookies?)[\\"'']*[:,= ] *b?[\\"''{]*(?:[\w.-]+(?:=[^\s;"''\\]*; *|["'']: ?["''][^"''\n]*["''], ?["'']))*[\w.-]*(?i:sess(?:ion)?_?(?:id)?|sid|auth|remember_me)(?:=|["'']: ?["''])'
    secret: '[\w.%+/=|:-]{8,}'
    harmless: '{placeholder}|[a-z]+'
    examples: ['Cookie: PHPSESSID=FILL', "cookies={'theme': 'dark', 'session': 'FILL'}"]
    counterexamples: ['Set-Cookie: session=deleted; Max-Age=0']
  - id: query-key
    before: '[?&](?i:key|sig|signature|x-amz-signature|auth|ticket)='
    secret: '[\w%.+/=-]{20,}'
    harmless: '{placeholder}|[a-z_./-]+|[a-z]+(?:[_.-]{word})+'
    examples: ['POST https://llm.example.com/v1?key=FILL']
    counterexamples: ['GET /settings?key=notifications_enabled_by_default', 'GET /cache?key=user_1234_profile_settings_v2']
  - id: query-code
    shape: query-key
    before: '[?&](?:(?:auth|authorization|device|reset|invite|verification|confirmation|activation|login|oob)_?)?[Cc]ode(?:_verifier)?=|[?&](?:invite|reset|otp)='
    secret: '[\w%.+/=~-]{16,}'
    harmless: '{placeholder}|{word}(?:[_.+-]{word})*|[^\n]*%(?:20|0A|28)[^\n]*'
    examples: ['GET /oauth/callback?code=FILL&state=1']
    counterexamples: ['GET /error?code=ERR_CONNECTION_REFUSED', 'GET /cart?code=SUMMER24']
  - id: link-token
    shape: named
    before: '/(?:[a-z]+[_-])?(?:reset|verify|verification|confirm|activate|invite|invitation|magic|unsubscribe|recover)(?:[_-][a-z]+)?/(?:[\w-]{1,15}/){0,2}'
    secret: '[\w-][\w.:=-]{14,}[\w=]'
    harmless: '{placeholder}|{readable}|[0-9a-f]{24}|[\w.-]+\.[a-z]{2,4}(?::\d+)*'
    examples: ['GET /reset-password/FILL', 'GET /accounts/reset/MQ/FILL/', 'POST /invite/FILL/accept']
    counterexamples: ['GET /verify/email-address-of-user', 'GET /invite/3f2a1c9e-1111-4222-8333-444455556666']
  - id: listed
    shape: named
    before: '(?:{secret_name}|\bkey)s?\\*["'']?\s?[:=]\s*(?:\[\s*\\*["'']|\n *- ["'']?)'
    secret: '[\w.+/=\[\]:-]{20,}(?:(?:\\*["''],\s*\\*["'']|["'']?\n *- ["'']?)[\w.+/=\[\]:-]{8,})*'
    harmless: '{placeholder}|(?:{readable}|[0-9a-f]{40,}|\[lbs-redacted:[a-z-]+\])(?:[\\"'',\s]+(?:- ["'']?)?(?:{readable}|\[lbs-redacted:[a-z-]+\]))*'
    harmless_after: '{harmless_name}\[\s*\\*["'']'
    examples: ['{''api_keys'': [''FILL'', ''FILL'', ''FILL'']}', "keys:\n  - FILL\n  - FILL"]
    counterexamples: ['{''keys'': [''notifications_enabled_by_default'', ''theme_name'']}']
  - id: single-quoted
    shape: named
    before: '(?:{before_quote}"?b?|{secret_name}["''], ?b)'''
    secret: '(?:[^''\n\\]|\\.|''''){8,}'
    after: '''|(?m:$)'
    harmless: &harmless-value '{placeholder}|{about_secret}|{reference}|{string_end}|[A-Z][a-z]{7,12}|(?i:bearer|basic|token|bot) [^\n]*|[A-Z]?[a-z]+,? (?:(?:[A-Z]?[a-z]+|\d+),? )+[a-z]+\.?|(?i:(?:[a-z]+ )?(?:password|token|secret|key))|[^\x00-\x7f]{4}[^\n]*|(?:b?\\*["'']|[A-Z][A-Za-z]+\((?:\w+=|''))[^\n]*[)"''\d]'
    harmless_after: '{harmless_name}|\btokens\W+\[.'
    examples: ["{'api_key': 'FILL'}", "{'api_keys': ['FILL']}", "Settings(db_password='a b&FILL')", "[(b'x-api-key', b'FILL')]", '{"password": "''FILL''"}', "['app', '--client-secret', 'FILL']"]
    counterexamples: ["{'api_key': 'OPENAI_API_KEY'}", "{'password': 'This field is required'}", "pad_token='[PAD]_______'", "tokens: ['internationalization']"]
  - id: escaped-quoted
    shape: named
    before: '{before_quote}"?b?\\+["'']'
    secret: '(?:[^"\n\\]|\\+[^"''\n\\]|\\{3}["'']){8,}'
    after: '\\+["'']|(?m:$)'
    harmless: *harmless-value
    harmless_after: '{harmless_name}'
    examples: ['{\"accessToken\":\"FILL\"}', '{"password": "\"FILL\""}']
    counterexamples: ['{\"nextPageToken\":\"FILL\"}']
  - id: double-quoted
    shape: named
    before: '{before_quote}b?"'
    secret: '(?:[^"\n\\]|\\.){8,}'
    after: '"|(?m:$)'
    harmless: *harmless-value
    harmless_after: '{harmless_name}|\btokens\W+\[.'
    examples: ['{"client_secret": "FILL"}', 'PASSWORD="FILL"', '{"password": "a\"FILL"}']
    counterexamples: ['{"api_key": "${OPENAI_API_KEY}"}', '{"secret": "<redacted>"}', '{"token": "/run/secrets/token"}', '{"nextPageToken": "FILL"}', '{"password": "Password", "secret": "应用密钥，请在后台获取"}']
  # A password may be short, or a few plain words.
  - id: quoted-password
    shape: named
    before: '(?:{password_name}{holds}|--password(?: |\\*["''], ?))(?:"?b?''|(?:"?b?\\+)?"|b"|\\+'')'
    secret: '(?:[^"''\n\\]|\\+[^"''\n\\])(?:[^"''\n\\]|\\+[^"''\n\\]|["'']\w)*'
    after: '\\*["'']'
    harmless: '{placeholder}|{about_secret}|{reference}|{string_end}|\s+|-[^\n]*|[^\x00-\x7f]{2}[^\n]*|\w+\(|\w+\(\w+=[^\n]*|[^\n]*(?:Password|\b(?i:password|passwords|is|must|should|field|cannot|not|enter|least|characters|required|invalid)\b)[^\n]*'
    harmless_after: '{harmless_name}'
    examples: ["{'password': 'abc'}", 'password="correct horse battery"']
    counterexamples: ["{'password': ''}", '{"password": "Too short"}', 'input("Password: ") or ask("again")', '{"has_password": "maybe"}']
  # An environment variable's value may hold any sign. It ends at a space, or at the next variable.
  - id: variable
    shape: named
    before: '(?:PASSW(?:OR)?D|_PASS|_PWD|PASSPHRASE|SECRET|SECRET_KEY)='
    secret: '[^\s"''\\,;&](?:[^\s"''\\,;&)]|\)*[,;&)]+[^\s"''\\,;&)A-Z]|[,;&)]+[A-Z]+[^\s"''\\,;&)=A-Z_]|["'']\w|\\+[^\s"''\\nrt])*(?:[,;&]+[A-Z_]+)?'
    after: '{bare_end}'
    harmless: '{placeholder}|{about_secret}|{reference}|{expression}|[01]|<[^\n]*|PASSWORD'
    harmless_after: '{harmless_name}|{in_source_line}'
    examples: ['DB_PASSWORD=ab&FILL', 'SECRET_KEY=a(b&c=FILL', 'PGPASSWORD=app psql']
    counterexamples: ['DB_PASSWORD= DB_USER=app', 'DB_PASSWORD=$DB_PASSWORD']
  - id: assigned
    shape: named
    before: '{secret_name}(?:=|%3[dD])|{secret_flag} '
    secret: '{bare_value}'
    after: '{bare_end}'
    harmless: '{placeholder}|{about_secret}|{reference}|{expression}|[^\n]{1,7}|[<{][^\n]*[>}]\W*|<(?:[A-Z]?[a-z_]+\.?)+|--[^\n]*|[\d.]+m?s|\d+[/,][\d,]+|[A-Z]{1,12}\]?'
    harmless_after: '{harmless_name}|{in_source_line}'
    examples: ['GET /send?access_token=FILL&debug=0', 'passwd=a;b,FILL', 'run --token FILL', 'DB_PASS=FILL']
    counterexamples: ['max_tokens=40960000', 'Client(api_key=self.api_key)', 'token=get_token()', 'first_token=1234.567ms', 'PWD=/home/app/src', 'next_page_token=FILL', 'SET api_key=:api_key_1', 'authorization=disabled', 'CREDENTIALS=creds/gcp.json', 'quality_pass=excellent']
  - id: short-password
    shape: named
    before: '{password_name}=|--password '
    secret: '{bare_value}'
    after: '{bare_end}'
    harmless: '{placeholder}|{about_secret}|{expression}|[^\n]{8,}|[^\n]{1,3}|[A-Za-z_]+\W?|[<-][^\n]*|[\d.]+m?s'
    harmless_after: '{harmless_name}|{in_source_line}'
    examples: ['login user=ann password=pw123']
    counterexamples: ['connect(password=pw)', 'password=True']
  # In a connection string, even a short word is the password.
  - id: connection-word
    shape: named
    before: '\b(?:dbname|host|port|user)=[^\s,=]+ password=|(?:jdbc:|://)[^\s?/]*/[^\s?/]*\?(?:\w+=[^\s&]*&)*password='
    secret: '[\w!@#%^+-]+'
    after: '{bare_end}'
    harmless: '{placeholder}|{about_secret}'
    examples: ['host=db user=app password=app', 'jdbc:mysql://db/shop?user=app&password=app']
    counterexamples: ['user=ann password=missing']
  - id: labelled
    shape: named
    before: '{secret_name}(?: *[:：] *| +=>? +)|(?i:api key|密码|密钥|令牌)(?: ?[:：] *| = )'
    secret: '[A-Za-z0-9_!#%+/@^~$*-](?:[!#-&(-+\--:<-\[\]-~]|[,;"'']+[A-Za-z0-9!#$%&@]){7,}'
    harmless: '{placeholder}|{reference}\)*|[\w.]+[(\[][^\n]*|[bfru]["''][^\n]*|[A-Z]?[a-z]+(?:(?:[_.,'':-][A-Z]?|[A-Z])[a-z]+)*[_.:-]?\)*|(?:[a-z_]+\.)+[A-Za-z_]+|[\d.,/]+(?:m?s)?\)?|\d{4}-\d\d-\d\d[^\n]*|[a-z_]+=[\w.,=-]*\w|[\w.+-]+@[a-z\d-]+(?:\.[a-z]+)+|[a-z]+(?:[_-][a-z]+)+[_-]v?\d{1,3}'
    harmless_after: '{harmless_name}|{in_source_line}|{level}[\]:| -]+\[?(?:(?:\w+\.)+(?:token|jwt|credentials?)|(?:\w+\.)*authorization)[: ]+'
    examples: ['X-Api-Key: FILL', 'password: a,b;FILL', '密码：FILL', 'api_key    = FILL']
    counterexamples: ['token: expired-signature', 'Invalid token: SignatureExpired', 'token = request.headers.get("x")', 'secret_key = settings.SECRET_KEY', 'refresh token: expires_in=3600', 'Reset password: ann@example.com asked', 'secret: db-credentials-v2', 'INFO app.authorization: user42 may read']
  - id: spoken-password
    shape: named
    before: '(?i:password) (?:(?:for \S+ )?is:? ["'']?|["'']|=> ["''])|(?i:password)["''] => ["'']|密码[是为] ?'
    secret: '[!#-&(-+\--~]{8,}'
    harmless: '{placeholder}|[A-Za-z_.:-]+'
    examples: ['Your password is FILL', 'login with password ''FILL''']
    counterexamples: ['the password is incorrect.']
  - id: random-near-name
    shape: named
    before: '(?:{secret_name}(?:[_-](?i:\d+|value|base))?|(?i:api key|recovery key|session_?key)|密钥|令牌)(?: is| provided|[是为]|["''], ["'']value|=SecretStr)?(?:[ \t"''`:=>|,(\[]|%22|%3[aA]|&quot;|\\n|\\["'']){1,12}|(?:密钥|令牌)[是为]|[A-Z]_(?:KEY|PAT) ?[:=] ?["'']?|["'']sessionid["'']: ?["'']'
    secret: '[\w+/-][\w+/.-]{19,}=*'
    after: '[^\w+/.(\[-]|$'
    harmless: '{placeholder}|{readable}|(?i:req|request|trace|span|corr)(?:_?id)?[_-][\w-]+'
    harmless_after: '{harmless_name}|(?:CACHE|PUBLIC|GPG|IDEMPOTENCY|PARTITION|ROUTING|SITE)_KEY\W+|\w, |authorization[ |]+[(\[]?|\.(?:token|jwt|credentials?) +(?:[(\[]|\| +)'
    examples: ['token is FILL', 'Using API key FILL', 'Incorrect API key provided: FILL.', 'OPENAI_KEY=FILL', 'GITLAB_PAT=FILL', 'SECRET_KEY_BASE=FILL', '[(''x-api-key'', ''FILL'')]', '{"name": "API_KEY", "value": "FILL"}', '%22api_key%22%3A%22FILL%22', 'api_key=SecretStr(''FILL'')', '密钥为 FILL']
    counterexamples: ['token 3f2a1c9e-1111-4222-8333-444455556666 was revoked', 'secret projects/shop/secrets/database-v2', 'GPG_KEY=FILL', 'INFO gate.authorization [FILL] granted', 'Invalid token, FILL', 'secret = base64.urlsafe_b64decode(x)']
  # A form's fields as pairs, a variable as a name and a value, and a field of an HTML form.
  - id: paired-password
    shape: named
    before: '\(["'']\w*{password_name}["''], ["'']|["'']name["'']: ?["'']\w*{password_name}["''], ?["'']value["'']: ?["'']|<input [^>]{0,80}type="password"[^>]{0,80} value="'
    secret: '[^"''\n]{6,}'
    after: '["'']'
    harmless: '{placeholder}|{about_secret}|{reference}|[A-Za-z_ ]+\.?'
    examples: ["ImmutableMultiDict([('user', 'ann'), ('password', '<12:base62>7')])", '{"name":"DB_PASSWORD","value":"<12:base62>7"}', '<input type="password" name="p" value="FILL">']
    counterexamples: ["fields = ('password', 'first_name')", '{"name":"DB_PASSWORD","value":""}']
  - id: numeric-password
    shape: named
    before: '{password_name}["'']: ?'
    secret: '\d{6,}'
    harmless_after: '{harmless_name}'
    examples: ['{"password": <9:digits>}']
    counterexamples: ['{"password": 8}']
  - id: protocol-login
    shape: named
    before: '\bAUTH (?:PLAIN|LOGIN|XOAUTH2) |(?:<- |\*cmd\* '')PASS '
    secret: '[^\s"''\\]{8,}'
    harmless: '{placeholder}|[A-Z\d-]+'
    examples: ["send: 'AUTH PLAIN FILL'", '<- PASS FILL']
    counterexamples: ['250-AUTH PLAIN CRAM-MD5', '<- PASS ******']
  - id: plain-key
    shape: named
    before: '["'']key["'']: ?["'']'
    secret: '[A-Za-z0-9]{24,}'
    harmless: '{placeholder}|{readable}|[0-9a-f]+|[0-9A-Z]+'
    examples: ['{"key": "FILL", "provider": "a"}']
    counterexamples: ['{"key": "0123456789abcdef0123456789abcdef"}']
