create or replace function kernel.exported_contexts(root bigint, subtree boolean)
returns table (id bigint, upto bigint, is_whole boolean)
language sql stable
as $$
  with recursive team (id) as (
    select d.id from kernel.descendants(root) d where subtree or d.id = root
    union
    select t.context_id from team join kernel.assignment j on j.context_id = team.id join kernel.turn t on t.id = j.turn_id
  ), chosen (id) as (
    select id from team union select unnest(kernel.with_helpers(array(select id from team)))
  ), needed (id, upto) as (
    -- What is left of a deleted context's text is there for its forks alone.
    select c.id, case when c.deleted_at is null then h.version else 0 end
    from chosen join kernel.context c using (id) join kernel.head h on h.context_id = c.id
    union
    select more.* from needed, lateral (
      select c.base_id, least(needed.upto, c.base_version) from kernel.context c
      where c.id = needed.id and c.base_id is not null
      union all
      -- What a child did in its parent's folder is part of the history that the parent's forks inherit.
      select t.context_id, 0 from kernel.assignment j join kernel.turn t on t.id = j.turn_id
      where j.context_id = needed.id and j.shares_folder and (j.version <= needed.upto or needed.upto = 0)
    ) more
  )
  select id, max(upto), id in (select id from chosen) from needed group by id
$$;

comment on function kernel.exported_contexts is
  'The contexts that a whole export draws on, and the last version whose text it holds. One that is not whole is there '
  'only for what another inherited from it.';
