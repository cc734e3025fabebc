"""Secrets that are known by their name or place. The tracebacks and errors are in the libraries' own layout."""

import re

from support.logs import entry, invented, kinds, scanned, write

from lbs import read_logs
from lbs.secrets.variables import secret_variables

KEY = invented(22)
PASSWORDS = [
    shape.replace("#", invented(9, shape))
    for shape in ("#", "ab&#", "$#", "#@x7", "a;#", "a,#", "#'s1", "(#!", "Ab(#9", "7#%s")
]
# In each place, § stands for the secret.
BARE_PLACES = [
    "DB_PASSWORD=§ DB_USER=app",
    "MYSQL_PASSWD=§",
    "login passwd=§ failed",
    "POST /login?password=§&next=home",
    "cannot reach smtp://me@example.com:§@smtp.example.com:587",
    "amqp://guest:§@mq:5672/",
    "redis://:§@cache:6379/0",
    "host=db user=app password=§ dbname=shop",
    "run --password § --port 1",
    "launch --web-auth qa:§ --port 1",
    "curl -s https://example.com -u ann:§ -v",
    "mysql -h db -u root -p§ shop",
    "redis-cli -h cache -a § ping",
]
QUOTED_PLACES = [
    '{"password": "§", "user": "ann"}',
    r'{"body": "{\"password\": \"§\"}"}',
    r'{"locals": {"password": "\"§\"", "user": "None"}}',
    '│ │ password = "§"      │ │',
    '["app", "--password", "§"]',
    "Driver={ODBC Driver 18};UID=sa;PWD={§};Encrypt=yes",
    'password\n  String should have at least 30 characters [type=string_too_short, input_value="§", input_type=str]',
]
SHORT_PLACES = [
    "connect(host='db', passwd='§')",
    """{"locals": {"password": "'§'"}}""",
    "postgresql://app:§@db/shop",
    "host=db user=app password=§ dbname=shop",
    "Server=db;User Id=sa;Password=§;Initial Catalog=shop",
    "jdbc:mysql://db/shop?user=app&password=§&ssl=true",
    "PGPASSWORD=§ psql",
    "ALTER ROLE app WITH LOGIN PASSWORD '§';",
    "CREATE USER 'app'@'%' IDENTIFIED WITH caching_sha2_password BY '§'",
    "['sshpass', '-p', '§', 'ssh']",
    "[SQL: INSERT INTO users (id, name, password, age) VALUES (?, ?, ?, ?)]\n[parameters: (1, 'ann', '§', 3)]",
    "[SQL: UPDATE users SET password=? WHERE users.id = ?]\n[parameters: ('§', 1)]",
    "[parameters: {'name_1': 'ann', 'password_1': '§'}]",
    '[{"type":"string_too_short","loc":["body","password"],"msg":"Too short","input":"§","ctx":{}}]',
]
KEY_PLACES = [
    '"GET /auth/callback?code=§&state=1 HTTP/1.1" 302',
    '"GET /accounts/reset/MQ/§/ HTTP/1.1" 302',
    '"GET /verify-email/§ HTTP/1.1" 200',
    "Cookie: theme=dark; sessionid=§; lang=en",
    "Set-Cookie: shop=§; Path=/; HttpOnly",
    "cookies={'theme': 'dark', 'session': '§'}",
    "AccountName=shop;AccountKey=§;EndpointSuffix=core.windows.net",
    "Endpoint=sb://bus/;SharedAccessKeyName=root;SharedAccessKey=§",
    "│ │  api_key = '§… │ │",
    "│ │   secret = b'§'   │ │",
    "│ │   │   'api_key':      │ │\n│ │   '§… │ │",
    """{"locals": {"api_key": "'§'+46"}}""",
    "[type=missing, input_value={'password': '§...rt': 5432}, input_type=dict]",
    "[type=missing, input_value={'user': 'annabelle', 'ho...word': '§'}, input_type=dict]",
    "[type=missing, input_value={'user': 'annabelle', 'ho...§'}, input_type=dict]",
]
CASES = [
    *((place, secret) for place in BARE_PLACES for secret in PASSWORDS),
    *((place, secret) for place in QUOTED_PLACES for secret in [*PASSWORDS, "tall green horse", "q7z"]),
    *((place, secret) for place in SHORT_PLACES for secret in ("qzv", KEY)),
    *((place, KEY) for place in KEY_PLACES),
]
FRAME = 'Traceback (most recent call last):\n  File "/srv/app.py", line 3, in run\n    '
HARMLESS = [
    "DEBUG gate.authorization [req-9be41c07-2f3d-4a68-8c11-6d0e5a7b3c42 - -] granted",
    "INFO:authorization:user42/orders allowed",
    "INFO app.auth.token: user1234 signed in",
    "prompt_tokens=12345678 total_token=12345678 token: 1,234,567 token=1200/128000",
    "password= user=ann token='' {'password': '', 'secret': None} password=&next=1",
    "password=*** DB_PASSWORD=******** {'password': '[redacted]'} password=[FILTERED] password=<hidden>",
    "password=SecretStr('**********') has_password=True password=unset",
    """{"locals": {"password": "''", "token": "None", "secret": "SecretStr('**********')"}}""",
    f"{{'password': '$2b$12${invented(53)}'}} password=pbkdf2_sha256$600000${KEY}",
    "{'password': ['This field is required.']} {'password': 'String should have at least 8 characters'}",
    "usage: app [--password PASSWORD] [--token TOKEN]; --password is required",
    "required fields: ['password', 'email']",
    "GET /reset-password/done GET /static/verify/index-Bx7Kq2Lm9a.js GET /pay?code=INSUFFICIENT_FUNDS_2",
    "UPDATE users SET password=%(password)s, token=$1, secret=? WHERE id=%s",
    "[SQL: INSERT INTO users (name, password) VALUES (?, ?)]\n[parameters: ('ann', '$2b$12$" + KEY + "')]",
    FRAME + 'connect("db", password=stored_pw2, port=port)',
    FRAME + "token = b64decode_v2",
    FRAME + 'password = getpass("Password: ") or read("fallback")',
    FRAME + 'url = f"postgresql://{user}:{password}@{host}/db?password={password}"',
    FRAME + 'print("token:", token, "password: " + password + "!")',
    "│ ❱ 24 │   connect(user, password=stored_pw2)      │",
]


def messages(texts):
    log = write("places.log", "".join(entry(text) for text in texts))
    return read_logs(backend=log)["message"].to_pylist()


def test_the_whole_secret_is_hidden_and_nothing_around_it():
    found = messages(place.replace("§", secret) for place, secret in CASES)
    wrong = [
        (secret, message)
        for (place, secret), message in zip(CASES, found, strict=True)
        if re.sub(r"\[lbs-redacted:[a-z-]+\]", "§", message) != place
    ]
    assert wrong == []
    assert messages(found) == found


def test_what_only_looks_like_a_secret_is_no_leak():
    assert messages(HARMLESS) == HARMLESS
    assert "secret_leak" not in kinds(scanned("".join(entry(text) for text in HARMLESS)))


LOGURU = """\
    connect("名字", user, password, cfg.api_key, token=v, salt=secret, secret=empty)
    │             │     │         │   │              │       │              └ ''
    │             │     │         │   │              │       └ b'bytes'
    │             │     │         │   │              └ 'passed on and cut...
    │             │     │         │   └ 'attribute'
    │             │     │         └ Config(
    │             │     │             host='db')
    │             │     └ "it's mine"
    │             └ 'ann'
    └ <function connect at 0x7f1f5a8b5f80>
"""


def test_a_loguru_value_belongs_to_the_variable_in_its_column():
    in_ascii = LOGURU.replace("│", "|").replace("└", "->")
    in_group = "".join(f"    | {line}\n" for line in LOGURU.splitlines())
    for text in (LOGURU, in_ascii, in_group):
        spans = secret_variables(text, {"password", "api_key", "token", "secret"}.__contains__)
        assert [text[start:end] for start, end in spans] == [
            "bytes",
            "passed on and cut",
            "attribute",
            "it's mine",
        ]
