create or replace function kernel.beyond_rule(scope text, prefix text[], statement jsonb, approved jsonb)
returns text
language sql immutable
as $$
  select o.what
  from jsonb_to_recordset(statement -> 'outside') o (kind text, what text, place integer)
  where scope <> 'always' and not kernel.opens_repository(prefix, statement) and not case
    -- The reviewer read the words of the rule itself, so a path that they spell out was meant.
    when o.kind = 'named' then prefix is null or coalesce(o.place < cardinality(prefix), false)
    when prefix is not null then false
    -- An exact command is not covered once a link in it leads somewhere new.
    when o.kind = 'linked' then approved @> jsonb_build_array(
      jsonb_build_object('outside', jsonb_build_array(jsonb_build_object('what', o.what)))
    )
    else statement ->> 'effect' not in ('write', 'destroy')
  end
  limit 1
$$;

comment on function kernel.beyond_rule is
  'The first thing outside the folder that a statement reaches and a rule does not cover, or null if there is none. '
  'An exact rule has no `prefix`, and `approved` is the statements of the ask that it was learned from.';
