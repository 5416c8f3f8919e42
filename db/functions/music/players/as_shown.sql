create or replace function kernel.as_shown(t kernel.track, bars integer, key text, abc text, notes jsonb, is_drums boolean)
returns text
language plpgsql immutable
as $$
declare
  line text := regexp_replace(abc, '%.*', '', 'gn');
begin
  if is_drums and notes <> '[]' then
    return e'\n' || kernel.drum_rows(notes, bars, t);
  end if;
  -- A field on a line of its own, such as V:, would swallow the music that is joined to it.
  line := regexp_replace(line, '^([A-Za-z]:[^]|]*?)\s*$', '[\1]', 'gn');
  line := btrim(regexp_replace(line, '\s+', ' ', 'g'));
  if length(line) > 2000 then
    line := coalesce(substring(left(line, 2000) from '^.*\|'), 'z') || ' % and so on';
  end if;
  return ' ' || case when key <> t.key and not is_drums then format('[K:%s] ', key) else '' end || line;
end $$;

comment on function kernel.as_shown is
  'A phrase as it follows its label in a prompt: one line of ABC, or under the label a row for each drum.';
