create or replace function kernel.stays_inside(tool text, plan jsonb)
returns boolean
language sql immutable
as $$
  -- git, and the searches that obey its ignore files, also read the folders above and the user's settings.
  select tool in ('read', 'shell') and not exists (
    select from jsonb_array_elements(plan -> 'statements') s
    where s @> '{"outside": [{}]}'
      or (tool = 'shell' and coalesce(s #>> '{words,0}', '') <> all ('{cat, cd, grep, head, ls, nl, sed, tail, wc}'))
  )
$$;

comment on function kernel.stays_inside is
  'Whether a read that needs no approval is sure to see nothing of a file outside its context''s own folder.';
