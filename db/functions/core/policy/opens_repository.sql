create or replace function kernel.opens_repository(prefix text[], statement jsonb default null)
returns boolean
language sql immutable
as $$
  select coalesce(
    cardinality(prefix) = 2 and prefix[1] = 'read' and prefix[2] like '/%/'
      and (statement is null or (statement -> 'family' = to_jsonb(prefix) and statement ->> 'effect' = 'read')),
    false
  )
$$;

comment on function kernel.opens_repository is
  'Whether a rule''s prefix is `read ROOT/`, and covers the statement if one is given. That is the family of whatever '
  'only reads in the repository around a context''s folder, by any tool.';
