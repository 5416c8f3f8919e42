# Gives the model the project's own guide, and a list of the skills that it can read when it needs one.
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

skills=$(
  for skill in .{agents,claude}/skills/*/SKILL.md ~/.{agents,claude}/skills/*/SKILL.md; do
    [[ "$skill" == /* ]] || is_own "$skill" || continue
    # The description in the front matter, with the indented lines that continue it.
    about=$(awk '{ sub(/\r$/, "") } /^[^ ]/ { on = sub(/^description: *[>|]?-? */, "") } on { $1 = $1; printf "%s ", $0 } NR > 1 && /^---/ { exit }' "$skill")
    printf -- '- %s: %s\n' "$skill" "${about:0:400}"
  done
)
if [ -n "$skills" ]; then
  printf 'When one of these skills fits the job, read its file first.\n%s' "$skills" | kj block instruct . skills --content -
fi
