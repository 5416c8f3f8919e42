create or replace function kernel.begins_with(words jsonb, prefix text[])
returns boolean
language sql immutable
as $$
  select coalesce(bool_and(coalesce(words ->> (n - 1)::integer = word, false)), false)
  from unnest(prefix) with ordinality p (word, n)
$$;

comment on function kernel.begins_with is
  'Whether a statement''s first words are exactly these. A word known only at run time is null and never matches.';
