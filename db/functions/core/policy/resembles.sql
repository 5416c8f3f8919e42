create or replace function kernel.resembles(words jsonb, pattern text[])
returns boolean
language plpgsql immutable
as $$
declare
  word text;
  matched integer := 1;
begin
  if split_part(words ->> 0, '/', -1) is distinct from split_part(pattern[1], '/', -1) then
    return false;
  end if;
  for word in select jsonb_array_elements_text(words - 0) loop
    matched := matched + coalesce(word = pattern[matched + 1], false)::integer;
  end loop;
  return matched = cardinality(pattern);
end $$;

comment on function kernel.resembles is
  'Whether a statement runs a pattern''s program, from any folder, with its other words in order. Rules that hold '
  'something back match this loosely, so that `/usr/bin/git -C src push` is still `git push`.';
