"""`lbs log`: commands that read logs."""

from lbs.cli.common import group

app = group("Read logs.")
