"""The spellings of each level."""

from typing import Final, Literal

# The signs . - * and # are the levels of Redis.
_SPELLINGS = {
    "debug": "debug dbug dbg trace trc trce verbose vrb fine finer finest d t v 10 7 . -",
    "info": "info inf information informational notice success log i n 20 5 6 *",
    "warning": "warning warn wrn w ⚠ 30 4 #",
    "error": "error erro err eror exception severe assert e ⨯ 40 3",
    "critical": "critical crit crt fatal fata ftl panic alert emerg emergency c f 50 60 0 1 2",
}
LEVEL_OF = {spelling: level for level, spellings in _SPELLINGS.items() for spelling in spellings.split()}
LETTERS = "".join(each.upper() for each in LEVEL_OF if len(each) == 1 and each.isalpha())
# A syslog priority is eight times the facility, plus the level.
LEVEL_OF |= {f"<{priority}>": LEVEL_OF[str(priority % 8)] for priority in range(192)}
# Where pino's numbers differ from Python's.
PINO_LEVELS: Final[dict[str, Literal["debug", "info", "warning", "error"]]] = {
    "20": "debug",
    "30": "info",
    "40": "warning",
    "50": "error",
}
