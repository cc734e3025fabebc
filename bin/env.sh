# Sourced by bin/lbs and bin/test, with $root set. Brings .venv up to date.
wanted=$(cd "$root" && { cat pyproject.toml .ci/versions.txt; pwd -P; } | cksum)
[ "$wanted" = "$(cat "$root/.venv/installed" 2>/dev/null)" ] || python3 "$root/bin/install.py" "$wanted" >&2 </dev/null
