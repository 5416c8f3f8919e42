create or replace function kernel.is_routine(judged jsonb)
returns boolean
language sql immutable
as $$
  select not exists (
    select from jsonb_array_elements(judged -> 'statements') s
    where s ->> 'rule' not in ('built in: reads in the workspace', 'built in: teamwork')
  )
$$;

comment on function kernel.is_routine is 'Whether a judged call does nothing but read the workspace and work with a team.';
