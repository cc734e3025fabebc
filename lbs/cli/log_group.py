"""`lbs log`: its commands, gathered."""

from lbs.cli import capture, log, log_live, log_tools
from lbs.cli.common import group

app = group("Read logs.")
app.add_typer(log.app)
app.command(context_settings={"allow_interspersed_args": False})(capture.run)
app.add_typer(log_live.app)
app.add_typer(log_tools.app)
