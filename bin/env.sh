# Sourced by bin/lbs and bin/test, with $root set. Brings .venv up to date.
# A strict editable install is a tree of links, so it must follow the list of source files.
wanted=$(cd "$root" && {
    cat pyproject.toml .ci/versions.txt
    pwd -P
    for folder in core ingest normalize classify report rules history qa cli; do
        echo "$folder"/*.py "$folder"/*.yaml "$folder"/[a-z]*/*.*
    done
} | cksum)
[ "$wanted" = "$(cat "$root/.venv/installed" 2>/dev/null)" ] || python3 "$root/bin/install.py" "$wanted" >&2 </dev/null
