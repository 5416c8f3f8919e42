create or replace function kernel.exported_turns(root bigint, subtree boolean)
returns table (id bigint, upto bigint)
language sql stable
as $$
  with recursive reach as materialized (
    select * from kernel.exported_contexts(root, subtree)
  ), wanted (id, upto) as (
    select t.id, case when not r.is_whole then r.upto end
    from reach r join kernel.turn t on t.context_id = r.id where r.is_whole or t.start_version < r.upto
    union
    select j.turn_id, null from wanted w join kernel.assignment j on j.parent_turn_id = w.id
    join kernel.turn t on t.id = j.turn_id
    where j.shares_folder and j.version <= coalesce(w.upto, j.version) and t.context_id in (select id from reach)
  )
  select id, max(coalesce(upto, 9223372036854775807)) from wanted group by id
$$;

comment on function kernel.exported_turns is
  'The turns in a whole export, and the version of its context up to which each is told.';
