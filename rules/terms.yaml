# Pieces that any pattern can name as {term}. The examples of the entries that use them test them.
month: 'Jan|Feb|Mar|Apr|May|Jun|Jul|Aug|Sep|Oct|Nov|Dec'
clock: '\d\d?:\d\d:\d\d(?:[.,]\d{1,9})?(?:[ \x{202f}]?[AP]M)?'
zone: 'Z| ?[+-]\d\d:?\d\d| UTC| GMT'
date: '\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[/.-]\d\d?[/.-]\d\d(?:\d\d)?|\d\d[-/]\d\d|\d\d?[/ -]{month}[/ -]\d{4}|(?:[A-Z][a-z][a-z],? )?{month} +\d\d?(?:,? \d{4})?'
stamp: '(?:{date}(?:[T:_]|,? +))?(?:[上下]午 ?)?{clock}{zone}?'
level: 'TRACE|DEBUG|DBUG|INFO|NOTICE|SUCCESS|WARNING|WARN|ERROR|ERRO|EXCEPTION|SEVERE|CRITICAL|CRIT|FATAL'
any_level: '(?i-u:{level})'
logger: '(?:[a-z_]\w*\.)*[a-z_][\w-]*'
method: 'GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS'
url: '(?:(?:https?|wss?)://|/)[^\s"'']*'
secret_name: '(?i:api[_-]?key|apikey|access[_-]?key|private[_-]?key|secret(?:[_-]?(?:access[_-]?)?key)?|pass(?:wor)?d|passphrase|[_-]pwd|token|credentials?|jwt|authorization|(?:aes|encrypt|encryption|signing|auth|app|master|license)[_-]?key)'
# What stands in a secret's place without being one.
placeholder: '[^\n]*(?:\*\*\*|\.\.\.|…|•••|[xX]{6})[^\n]*|\$[A-Z_{(][^\n]*|[<{][^\n]*[>}]|\{\{[^\n]*|%[(s][^\n]*|\[(?i:lbs-)?(?i:redacted|masked|hidden|filtered|provided)[^\n]*|(?i:(?:sk-)?(?:your|my|example|placeholder|dummy)[_-][a-z_-]+|redacted|changeme|undefined|none|null|true|false)'
