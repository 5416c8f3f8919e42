# Gives the model the project's own guide, its agents, and a list of the skills that it can read when it needs one.
set -eo pipefail
shopt -s nullglob
# kj's own folder, then the system's. The rest of PATH may lead into the project, where a model can write.
PATH=${PATH%%:*}:/usr/bin:/bin:/run/current-system/sw/bin

# A link in a cloned project could lead to any of the user's files.
is_own() { [ -f "$1" ] && [[ "$(realpath "$1")" == "$(pwd -P)"/* ]]; }

for guide in AGENTS.md CLAUDE.md; do
  if is_own "$guide"; then
    kj block instruct . guide --content "The project's $guide says:"
    # Nothing may come before the file's own bytes, since kj tells their encoding from how they start.
    head -c 65536 "$guide" | kj block instruct . guide-text --content -
    break
  fi
done

# A field of a file's front matter, with the indented lines that continue it.
field() {
  awk -v key="^$1: *[>|]?-? *" '{ sub(/\r$/, "") } /^[^ ]/ { on = sub(key, "") } on { $1 = $1; printf "%s ", $0 } NR > 1 && /^---/ { exit }' "$2"
}

agents=$(
  for agent in .claude/agents/*.md; do
    is_own "$agent" || continue
    about=$(field description "$agent")
    printf -- '- %s: %s\n' "$(basename "$agent" .md)" "${about:0:200}"
  done
)
if [ -n "$agents" ]; then
  printf "The project's agents, for the type of delegate:\n%s" "$agents" | kj block instruct . agents --content -
fi

skills=$(
  for skill in .{agents,claude}/skills/*/SKILL.md ~/.{agents,claude}/skills/*/SKILL.md; do
    [[ "$skill" == /* ]] || is_own "$skill" || continue
    about=$(field description "$skill")
    printf -- '- %s: %s\n' "$skill" "${about:0:400}"
  done
)
if [ -n "$skills" ]; then
  printf 'When one of these skills fits the job, read its file first.\n%s' "$skills" | kj block instruct . skills --content -
fi
