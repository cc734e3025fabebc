# How the programs around a Python service say that they are in trouble. detections.yaml has the general rules for
# crashes, exits and databases, which are tried first. Most rules here with `follows` are a fault's later messages.
format_version: 1
place_before:
  unregistered-task: key-error
markers:
  - id: server-notice
    role: opener
    pattern: '^(?:unable to load app \d|\*\*\* no app loaded|--- no python application found|!!! uWSGI process \d+ got |\*\*\* uWSGI listen queue of |Failed to (?:find attribute|parse) ''.*'' (?:in ''|as an attribute)|=== \w+ BUG REPORT START|\*\*\* FATAL CONFIG FILE ERROR)'
    examples: ['*** no app loaded. GAME OVER ***', 'Failed to find attribute ''app'' in ''shop''.', '=== REDIS BUG REPORT START: Cut & paste starting from here ===']
    counterexamples: ['*** Operational MODE: single process ***']
  # A dependency that cannot be reached. Its name is part of the outage's fingerprint.
  - id: redis-outage
    role: outage
    dependency: Redis
    pattern: '(?m)^(?:redis|valkey|aioredis)[\w.]*\.(?:Connection|Timeout|BusyLoading)Error\b|\bError (?:-?\d+ )?(?:connecting to|while (?:reading from|writing to socket)) ?\S*:\d+|Cannot connect to (?:redis|valkey)|Connection to Redis lost|[Cc]ould not connect to Redis|Redis connection timeout|Redis is loading the dataset|reconnect to the Celery (?:redis )?result store|(?i:^(?:redis|valkey)\S*(?: \S+ crashed by signal| exited with code [1-9]|: Main process exited, code=[kd]))'
    examples:
      - 'redis.exceptions.ConnectionError: Connection closed by server.'
      - 'kombu.exceptions.OperationalError: Error 111 connecting to 127.0.0.1:6379. Connection refused.'
      - 'redis-1 exited with code 137'
    counterexamples: ['redis.exceptions.ResponseError: WRONGTYPE Operation against a key']
  - id: postgresql-outage
    role: outage
    dependency: PostgreSQL
    pattern: 'connection to server (?:at "[^"]*"|on socket "[^"]*")[^\n]* failed: (?:Connection refused|No such file|FATAL: +the database system is)|could not connect to server: (?:Connection refused|No such file)|server closed the connection unexpectedly|the database system is (?:shutting down|starting up|in recovery mode|not yet accepting)|(?:Error|Shutdown): terminating connection due to administrator command|(?im:^postgres\S*(?: exited with code [1-9]|: Main process exited, code=[kd]))'
    examples:
      - 'django.db.utils.OperationalError: connection failed: connection to server at "127.0.0.1", port 5432 failed: Connection refused'
      - 'the database system is starting up'
    counterexamples: ['connection to server at "db", port 5432 failed: FATAL:  password authentication failed']
  - id: mysql-outage
    role: outage
    dependency: MySQL
    pattern: 'Can''t connect to (?:local )?(?:MySQL )?server (?:on|through)|MySQL server has gone away|Lost connection to MySQL server'
    examples: ['(2003, "Can''t connect to MySQL server on ''db'' ([Errno 111] Connection refused)")']
    counterexamples: ['Access denied for user ''shop''']
  - id: rabbitmq-outage
    role: outage
    dependency: RabbitMQ
    pattern: 'Cannot connect to (?:py)?amqps?://|\bAMQPConnectionError\b|CONNECTION_FORCED - broker forced|\bpika\.exceptions\.StreamLostError'
    examples: ['consumer: Cannot connect to amqp://guest:**@127.0.0.1:5672//: [Errno 111] Connection refused.']
    counterexamples: ['Connected to amqp://guest:**@127.0.0.1:5672//']
  - id: mongodb-outage
    role: outage
    dependency: MongoDB
    pattern: '\bpymongo\.errors\.(?:ServerSelectionTimeoutError|AutoReconnect|ConnectionFailure)\b'
    examples: ['pymongo.errors.AutoReconnect: db:27017: connection closed']
    counterexamples: ['pymongo.errors.DuplicateKeyError: E11000']
  - id: upstream-outage
    role: outage
    dependency: the backend
    pattern: 'connect\(\) (?:to \S+ )?failed \([^)]*\) while connecting to upstream|no live upstreams while|upstream server temporarily disabled|(?m:^\[vite\].* http proxy error(?s:.*)ECONNREFUSED)'
    examples: ['connect() failed (111: Connection refused) while connecting to upstream, client: 127.0.0.1']
    counterexamples: ['upstream timed out (110: Connection timed out) while reading response header from upstream']
  - id: lost-broker
    role: lost-connection
    pattern: 'Connection to broker lost|beat: Connection error'
    examples: ['consumer: Connection to broker lost. Trying to re-establish the connection...']
    counterexamples: ['Connected to the broker']
  - id: refused-address
    role: refused-address
    pattern: '\bError -?\d+ connecting to (?P<host>[\w.-]+):(?P<port>\d+)|Connect call failed \(''(?P<host_2>[^'']+)'', (?P<port_2>\d+)|Cannot connect to host (?P<host_3>[\w.-]+):(?P<port_3>\d+)|ConnectionPool\(host=''(?P<host_4>[^'']+)'', port=(?P<port_4>\d+)\)[^\n]*(?:NewConnectionError|NameResolutionError|ConnectTimeoutError)|connection to server at "(?P<host_5>[^"]+)"[^\n,]*, port (?P<port_5>\d+) failed: Connection refused|ECONNREFUSED (?P<host_6>[\w.:-]+):(?P<port_6>\d+)|while connecting to upstream, [^\n]*upstream: "\w+://(?P<host_7>[\w.-]+):(?P<port_7>\d+)'
    examples:
      - "[Errno 111] Connect call failed ('127.0.0.1', 5400)"
      - "HTTPConnectionPool(host='pay', port=80): Max retries exceeded with url: /a (Caused by NewConnectionError('refused'))"
    counterexamples: ["HTTPConnectionPool(host='pay', port=80): Read timed out."]

  - id: failed-answer
    role: remote-failure
    pattern: '\b5\d\d Server Error: |Server error ''5\d\d |HTTP Error 5\d\d: |ClientResponseError: 5\d\d|\bRpcError\b|InactiveRpcError|\bRemoteDisconnected\b|ServerDisconnectedError|RemoteProtocolError'
    examples: ['requests.exceptions.HTTPError: 500 Server Error: Internal Server Error for url: http://pay/charge']
    counterexamples: ['requests.exceptions.HTTPError: 404 Client Error: Not Found for url: http://pay/charge']
  - id: body-is-no-json
    role: follow-up
    pattern: 'Unexpected token (?:''?<|''[A-Z]'', ")|is not valid JSON|JSON\.parse: unexpected (?:character|end of data) at line 1 column 1\b|JSON Parse error: Un|Unexpected end of JSON input'
    examples: ['[pageerror] Unexpected token ''<'', "<!doctype "... is not valid JSON', 'SyntaxError: JSON.parse: unexpected character at line 1 column 1 of the JSON data']
    counterexamples: ["SyntaxError: Unexpected token ')'"]
  - id: react-note
    role: error-above
    pattern: '^(?:Warning: )?(?:The above|An) error occurred in the <'
    examples: ['The above error occurred in the <Cart> component:']
    counterexamples: ['An error occurred in the payment']
  - id: vue-note
    role: error-below
    pattern: '^\[Vue warn\]: (?:Unhandled error during|Error in )'
    examples: ['[Vue warn]: Unhandled error during execution of render function']
    counterexamples: ['[Vue warn]: Missing required prop: "id"']
detections:
  # nginx
  - id: nginx-upstream-down
    kind: upstream_failure
    title: nginx could not reach the backend
    keywords: [connecting to upstream]
    levels: raised
    pattern: '^(?:.*\*\d+ )?(?P<key>connect\(\) (?:to \S+ )?failed \([^)]*\)) while connecting to upstream'
    examples: ['ERROR: connect() failed (111: Connection refused) while connecting to upstream, client: ::1']
    counterexamples: ['ERROR: connect() failed (111: Connection refused) while resolving']
  - id: nginx-upstream-failed
    kind: upstream_failure
    title: The backend gave nginx no proper answer
    keywords: [upstream]
    levels: raised
    error_pattern: '^(?:.*\*\d+ )?(?:upstream (?:prematurely closed|sent )|\w+\(\) failed \(.*\) while (?:reading|sending|SSL handshaking) [\w ]*upstream)'
    examples: ['ERROR: upstream prematurely closed connection while reading response header from upstream', 'ERROR: recv() failed (104: Connection reset by peer) while reading response header from upstream']
    counterexamples: ['WARNING: an upstream response is buffered to a temporary file']
  - id: nginx-upstream-disabled
    kind: upstream_failure
    title: nginx stopped using a backend
    keywords: [no live upstreams, temporarily disabled]
    levels: raised
    pattern: '^(?:.*\*\d+ )?(?P<key>no live upstreams|upstream server temporarily disabled) while '
    follows: '^.* while [\w ]*upstream, '
    examples: ['ERROR: no live upstreams while connecting to upstream, client: ::1']
    counterexamples: ['WARNING: sign-up is temporarily disabled while we migrate']
  - id: gave-up-binding
    kind: startup_failure
    title: The server could not start
    keywords: [could not bind, 'Can''t connect to (', Failed listening on port, could not create listen socket, could not create any]
    levels: raised
    pattern: '^(?:still could not bind\(\)|Can''t connect to \(''|Failed listening on port \d|could not create (?:listen socket for|any TCP/IP sockets))'
    follows: '^.*(?:already in use|Connection in use|still could not bind|could not (?:bind|create (?:server TCP )?listen))'
    examples: ['CRITICAL: still could not bind()', 'Failed listening on port 6379 (tcp), aborting.']
    counterexamples: ['could not bind IPv6 address "::1": Cannot assign requested address']

  # PostgreSQL
  - id: postgres-helper-stopped
    kind: orderly_shutdown
    title: PostgreSQL ended a helper process
    effect: warning
    harmless_because: These helpers exit with code 1 whenever they are asked to stop, as at every shutdown. A fault in one is logged as an error.
    keywords: [background worker]
    pattern: '^.*background worker "(?:logical replication launcher|parallel worker)" \(PID \d+\) exited with exit code 1\b'
    overrides: [abnormal-exit]
    background: true
    examples: ['background worker "logical replication launcher" (PID 8) exited with exit code 1']
    counterexamples: ['background worker "logical replication launcher" (PID 8) was terminated by signal 9: Killed']
  - id: postgres-recovery
    kind: database_failure
    title: PostgreSQL restarted after a crash
    keywords: [server process, in recovery mode, startup process failure]
    pattern: '^(?:terminating any other active server processes|terminating connection because of crash of another server process|all server processes terminated; reinitializing|the database system is in recovery mode|aborting startup due to startup process failure)'
    follows: '^.*(?:\(PID \d+\) (?:was terminated by|exited with exit code)|server process|the database system is in recovery mode)'
    examples: ['terminating any other active server processes', 'FATAL:  the database system is in recovery mode']
    counterexamples: ['database system is ready to accept connections']
  - id: postgres-trouble
    kind: database_failure
    title: The database failed
    keywords: [could not fork, could not write, could not fsync, could not extend, connection slots, too many connections, no changes were applied, was not reloaded]
    pattern: '^(?:could not fork [\w ]+: |could not (?:write to|write|fsync|extend) (?:log |temporary statistics )?file "|remaining connection slots are reserved|too many connections for (?:role|database) "|configuration file ".*" contains errors; no changes were applied|\S*pg_(?:hba|ident)\.conf was not reloaded)'
    examples: ['INFO: could not fork new process for connection: Cannot allocate memory', 'FATAL:  remaining connection slots are reserved for roles with the SUPERUSER attribute']
    counterexamples: ['INFO: could not receive data from client: Connection reset by peer']

  # Redis and Valkey, which log every fault as a warning
  - id: redis-advice
    kind: library_notice
    title: Redis gave advice on its settings
    effect: warning
    harmless_because: Redis prints this at every start on a machine that is not tuned for it, and then works.
    keywords: [overcommit, Transparent Huge, TCP backlog, maximum open files, supervis]
    formats: [redis]
    levels: raised
    pattern: '^(?:WARNING:? (?:Memory overcommit|overcommit_memory|[Yy]ou have Transparent Huge|The TCP backlog|supervised by)|Server can''t set maximum open files|Current maximum open files|systemd supervision (?:error|requested))'
    overrides: [redis-error]
    background: true
    examples: ['1:M 01 Mar 2026 10:00:00.123 # WARNING Memory overcommit must be enabled! Without it, a background save or replication may fail']
    counterexamples: ['1:M 01 Mar 2026 10:00:00.123 # Can''t save in background: fork: Cannot allocate memory']
  - id: redis-cannot-save
    kind: database_failure
    title: Redis cannot save its data
    keywords: [RDB file, 'for saving', in background, saving DB, temp DB file, AOF file, append-only file, MISCONF]
    levels: raised
    pattern: '^(?:Failed opening .* for saving|Can''t (?:save|rewrite append only file) in background|Write error (?:while )?saving DB|Error moving temp DB file|(?:Error writing|Short write while writing) to the AOF file|Can''t open the append-only file)|^.*\bMISCONF (?:Redis|Valkey|Errors writing)'
    overrides: [redis-error]
    examples: ['Failed opening the temp RDB file temp-7.rdb (in server root dir /data) for saving: Permission denied', 'Can''t save in background: fork: Cannot allocate memory']
    counterexamples: ['DB saved on disk']
  - id: redis-save-failed
    kind: database_failure
    title: Redis cannot save its data
    keywords: [Background saving, Background AOF, trying to save the DB, trying to shut down]
    levels: raised
    pattern: '^(?:Background (?:saving|AOF rewrite) (?:error|terminated (?:with error|by signal))|Error trying to save the DB|.*[Ee]rrors trying to shut down the server)'
    follows: '^(?:Failed opening .* for saving|Write error|Error (?:moving temp|trying to save)|Can''t .* in background|Background saving error)'
    overrides: [redis-error]
    examples: ['Background saving error', 'Error trying to save the DB, can''t exit.']
    counterexamples: ['Background saving terminated with success']
  - id: redis-out-of-memory
    kind: database_failure
    title: Redis is out of memory
    keywords: [Out Of Memory allocating, maxmemory]
    levels: raised
    pattern: '^Out Of Memory allocating \d|\bcommand not allowed when used memory > ''maxmemory'''
    examples: ['Out Of Memory allocating 4096 bytes!', 'ERROR: OOM command not allowed when used memory > ''maxmemory''.']
    counterexamples: ['maxmemory is 100mb']
  - id: redis-crash
    kind: process_crash
    title: Redis crashed
    keywords: [crashed by signal, Guru Meditation, ASSERTION FAILED, '==> ']
    levels: raised
    pattern: '^(?:(?:Redis|Valkey) \S+ crashed by signal|Guru Meditation: |=== ASSERTION FAILED|==> \S+:\d+ ''.*'' is not true)'
    follows: '^(?:Out Of Memory allocating|=== ASSERTION FAILED)'
    overrides: [redis-error]
    examples: ['Redis 7.2.4 crashed by signal: 11, si_code: 1', '=== ASSERTION FAILED ===']
    counterexamples: ['Redis is now ready to exit, bye bye...']
  - id: redis-bad-configuration
    kind: startup_failure
    title: The server could not start
    keywords: [FATAL CONFIG FILE]
    levels: raised
    pattern: '^\*\*\* FATAL CONFIG FILE ERROR'
    examples: ['*** FATAL CONFIG FILE ERROR (Redis 7.2.4) ***']
    counterexamples: ['Configuration loaded']
  - id: redis-error
    kind: database_failure
    title: Redis reported a fault
    keywords: [error, fail, fatal, 'can''t', cannot, could not, unable, aborting, corrupt, wrong, bad file, short read, overcoming, security attack, timeout]
    formats: [redis]
    levels: raised
    pattern: '(?i)^.*\b(?:errors?|failed|fatal|can''t|cannot|could not|unable to|aborting|corrupt\w*|wrong (?:signature|RDB)|bad file format|short read|overcoming of output buffer|security attack|timeout)\b'
    # Redis goes on without IPv6. The other messages are named by `port-taken` and `gave-up-binding`.
    unless: '^.*listening socket \S*::\S*: .*(?:not supported|Cannot assign|not available|errno: 9[79])|^.*already in use|^Failed listening on port'
    follows: '^(?:Short read|Wrong (?:signature|RDB)|Can''t handle RDB|Internal error in RDB)'
    examples: ['1:M 01 Mar 2026 10:00:00.123 # Fatal error loading the DB: Invalid argument. Exiting.', '1:S 01 Mar 2026 10:00:00.123 # Error condition on socket for SYNC: Connection refused']
    counterexamples: ['1:M 01 Mar 2026 10:00:00.123 # Server initialized', 'WARNING: the cache cannot be used']

  # systemd
  - id: unit-out-of-memory
    kind: process_crash
    title: A service ran out of memory
    keywords: [OOM killer, systemd-oomd killed]
    pattern: '^\S+: (?:A process of this unit has been killed by the OOM killer|systemd-oomd killed )'
    follows: '^.*[Oo]ut of memory: Killed process'
    leads_to: 'Main process exited, code=killed, status=9/'
    examples: ['shop.service: A process of this unit has been killed by the OOM killer.']
    counterexamples: ['Started Userspace Out-Of-Memory (OOM) Killer.']
  - id: unit-stuck
    kind: service_failure
    title: systemd could not start, reach or stop a service
    keywords: [timed out., Watchdog timeout, Failed at step, Failed to locate executable, Failed to load environment files]
    pattern: '^\S+\.service: (?:[\w-]+ operation timed out\.|State ''[\w-]+'' timed out\.|Watchdog timeout|Failed at step \w+ |Failed to (?:locate executable|load environment files))'
    follows: '^\S+\.service: Failed to locate executable'
    leads_to: '^\S+\.service: (?:(?:Main|Control) process exited|Killing process)'
    overrides: [timeout]
    examples: ['shop.service: start operation timed out. Terminating.', 'shop.service: Failed at step EXEC spawning /srv/run: No such file or directory']
    counterexamples: ['shop.service: Deactivated successfully.']
  - id: unit-failed
    kind: service_failure
    title: A service failed
    keywords: [Failed with result, repeated too quickly, failed state, Failed to start, Dependency failed, Control process exited]
    pattern: '^(?P<key>\S+\.(?:service|socket|scope|mount|timer)): (?:Failed with result ''|Start request repeated too quickly|Unit entered failed state|Control process exited, code=exited,? status=[1-9])|^Unit (?P<key_2>\S+) entered failed state|^(?:Failed to start|Dependency failed for) (?:(?P<key_3>\S+\.service)\b|[A-Z][^:\n]*\.$)'
    follows: '^(?:Unit |Failed to start )?(?P<key>\S+\.(?:service|socket|scope|mount|timer))\b'
    leads_to: '^Failed to start '
    examples: ['shop.service: Failed with result ''exit-code''.', 'shop.service: Start request repeated too quickly.', 'Failed to start Shop API.']
    counterexamples: ['shop.service: Scheduled restart job, restart counter is at 1.']

  # gunicorn, granian and uWSGI
  - id: worker-boot
    kind: startup_failure
    title: A worker could not start
    keywords: [Exception in worker process, Failed to find attribute, as an attribute name]
    levels: raised
    pattern: '^(?:Exception in worker process|Failed to find attribute ''.*'' in ''|Failed to parse ''.*'' as an attribute name)'
    examples: ['ERROR: Exception in worker process', 'Failed to find attribute ''app'' in ''shop''.']
    counterexamples: ['Booting worker with pid: 8']
  - id: server-gave-up
    kind: startup_failure
    title: The server gave up on its workers
    keywords: ['Shutting down: Master', failed to boot, App failed to load, crash loop]
    pattern: '^Reason: (?:Worker failed to boot|App failed to load)|\bHaltServer ''(?:Worker failed to boot|App failed to load)|^Worker crash loop detected'
    error_pattern: '^Shutting down: Master'
    follows: '^(?:Exception in worker process|Failed to (?:find attribute|parse) ''|Worker \(pid:\d+\) exited with code [34]\b|Shutting down: Master|Unexpected exit from worker)|\bHaltServer\b'
    examples: ['INFO: Reason: Worker failed to boot.', 'ERROR: Shutting down: Master', 'ERROR: Worker crash loop detected, exiting']
    counterexamples: ['INFO: Shutting down: Master']
  - id: worker-would-not-stop
    kind: process_crash
    title: A worker hung and was ended
    keywords: [refused to gracefully stop, NO MERCY]
    levels: raised
    pattern: '^Killing (?:old )?worker-\d+ after it refused|^.*worker \d+ \(pid: \d+\) is taking too much time to die'
    examples: ['WARNING: Killing worker-1 after it refused to gracefully stop', 'worker 1 (pid: 8) is taking too much time to die...NO MERCY !!!']
    counterexamples: ['Gracefully killing worker 1 (pid: 8)...']
  - id: uwsgi-crash
    kind: process_crash
    title: A process crashed
    keywords: ['!!! uWSGI process']
    levels: raised
    pattern: '^.*!!! uWSGI process \d+ got '
    leads_to: '^.*DAMN ! worker \d+ \(pid: \d+\) died'
    examples: ['!!! uWSGI process 8 got Segmentation Fault !!!']
    counterexamples: ['spawned uWSGI master process (pid: 7)']
  - id: uwsgi-load
    kind: startup_failure
    title: uWSGI could not load the application
    keywords: [unable to load app]
    levels: raised
    pattern: '^unable to load app \d'
    ends_process: true
    examples: ['unable to load app 0 (mountpoint='''') (callable not found or import error)']
    counterexamples: ['WSGI app 0 (mountpoint='''') ready in 0 seconds']
  - id: uwsgi-no-app
    kind: startup_failure
    title: uWSGI has no application
    keywords: [no app loaded, no python application]
    levels: raised
    pattern: '^(?:\*\*\* no app loaded|--- no python application found)'
    follows: '^(?:unable to load app \d|\*\*\* no app loaded|--- no python application found)'
    leads_to: '^\[pid: \d+\|app: -1\|.*\(HTTP/[\d.]+ 500\)'
    background: true
    examples: ['*** no app loaded. going in full dynamic mode ***', '--- no python application found, check your startup logs for errors ---']
    counterexamples: ['*** uWSGI is running in multiple interpreter mode ***']
  - id: uwsgi-overloaded
    kind: service_failure
    title: uWSGI is turning connections away
    keywords: [listen queue of]
    levels: raised
    pattern: '^.*\*\*\* uWSGI listen queue of socket .* full !!!'
    examples: ['*** uWSGI listen queue of socket "127.0.0.1:3031" (fd: 3) full !!! (101/100) ***']
    counterexamples: ['your server socket listen backlog is limited to 100 connections']

  # Celery and RQ
  - id: unregistered-task
    kind: job_failure
    title: The worker does not know a task
    keywords: [unregistered task, unknown message]
    levels: raised
    pattern: '^Received (?:unregistered task of type|and deleted unknown message)'
    examples: ['ERROR: Received unregistered task of type ''shop.mail''.']
    counterexamples: ['Task shop.mail[1] received']
  - id: job-time-limit
    kind: job_failure
    title: A job ran past its time limit
    keywords: [Soft time limit, TimeLimitExceeded, JobTimeoutException]
    levels: raised
    pattern: '^Soft time limit \([\d.]+s\) exceeded|\b(?:(?:Soft)?TimeLimitExceeded|JobTimeoutException)[:(]'
    follows: '^Soft time limit \('
    examples: ['WARNING: Soft time limit (30s) exceeded for shop.mail[1]', 'rq.timeouts.JobTimeoutException: Task exceeded maximum timeout value (180 seconds)']
    counterexamples: ['Soft time limit is 30s']
  - id: job-killed-at-limit
    kind: job_failure
    title: A job ran past its time limit
    keywords: [Hard time limit]
    levels: raised
    pattern: '^Hard time limit \([\d.]+s\) exceeded'
    follows: '^Soft time limit \(|\bTimeLimitExceeded[:(]'
    leads_to: '^Process ''[\w-]+'' pid:\d+ exited with ''signal 9 '
    examples: ['ERROR: Hard time limit (60s) exceeded for shop.mail[1]']
    counterexamples: ['Hard time limit is 60s']
  - id: broker-lost
    kind: broker_unreachable
    title: The worker lost its broker
    keywords: [Connection to broker lost, Redis connection timeout]
    levels: raised
    pattern: '^(?:consumer: )?Connection to broker lost|^(?:Worker \S+: )?Redis connection timeout, quitting'
    examples: ['WARNING: consumer: Connection to broker lost. Trying to re-establish the connection...']
    counterexamples: ['Connected to redis://localhost:6379/0']
  - id: broker-unreachable
    kind: broker_unreachable
    title: The worker could not reach its broker
    keywords: [Cannot connect to, 'beat: Connection error', Connection to Redis lost, connect to Redis instance]
    levels: raised
    pattern: '^(?:consumer: )?(?P<key>Cannot connect) to (?:redis|amqp|pyamqp|sqs|sentinel)[\w+]*://|^(?:Worker \S+: )?(?P<key_2>beat: Connection error|Connection to Redis lost|[Cc]ould not connect to Redis instance)\b'
    follows: '^(?:consumer: )?Connection to broker lost'
    recovered_by: '^Connected to \w+://|^.*: Job OK \(|^\*\*\* Listening on '
    retries: true
    overrides: [retry]
    examples: ['ERROR: consumer: Cannot connect to redis://localhost:6379/0: Error 111 connecting to localhost:6379.', 'Worker a1: could not connect to Redis instance: Connection refused. retrying in 2 seconds...']
    counterexamples: ['Connected to redis://localhost:6379/0']
  - id: work-horse-killed
    kind: job_failure
    title: The process that ran a job was killed
    keywords: [Work horse killed]
    levels: raised
    pattern: '^Work horse killed for job '
    follows: '^.*(?i:work-horse (?:process was )?terminated unexpectedly)'
    examples: ['Work horse killed for job 1: retpid=8, ret_val=9']
    counterexamples: ['Worker a1: warm shut down requested']
  - id: job-given-up
    kind: job_failure
    title: A job was given up
    keywords: [maximum retry attempts, AbandonedJobError]
    levels: raised
    pattern: '^.*\b[Jj]ob \S+ has exceeded maximum retry attempts|^.*due to AbandonedJobError'
    examples: ['Worker a1: job 1 has exceeded maximum retry attempts (3)']
    counterexamples: ['Worker a1: job 1 scheduled for retry']
