# Checks across records. An example is a small log that breaks the rule; a counterexample is one that keeps it.
format_version: 1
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
