create or replace function kernel.sum_calls(grouping_by text, contexts bigint[], since timestamptz)
returns setof kernel.spent
language plpgsql stable set plan_cache_mode = force_custom_plan set jit = off
as $$
declare
  is_by_turn constant boolean := grouping_by in ('character', 'requester');
begin
  -- The calls are summed before anything is joined to them, and names are looked up last.
  return query
  with called as (
    select case when is_by_turn then m.turn_id when grouping_by not in ('day', 'total') then m.conversation_id end as id,
      case when grouping_by = 'day' then m.started_at::date end as day,
      count(*) as calls, sum(m.input_tokens) as input, sum(m.cache_write_tokens) as cache_write,
      sum(m.cache_read_tokens) as cache_read, sum(m.output_tokens) as output, sum(m.cost) as cost,
      count(*) - count(m.cost) as unpriced
    from kernel.model_call m
    where m.state <> 'running' and (since is null or m.started_at >= since)
      and (contexts is null or m.turn_id = any (array(select t.id from kernel.turn t where t.context_id = any (contexts))))
    group by 1, 2
  ), grouped as (
    select case when grouping_by in ('context', 'subtree') then v.context_id end as context_id,
      case grouping_by when 'character' then t.performer_id when 'requester' then t.requester_id end as character_id,
      case when grouping_by = 'model' then v.backend_id end as backend_id,
      case when grouping_by = 'model' then v.model end as model, c.day,
      sum(c.calls) as calls, sum(c.input) as input, sum(c.cache_write) as cache_write, sum(c.cache_read) as cache_read,
      sum(c.output) as output, sum(c.cost) as cost, sum(c.unpriced) as unpriced
    from called c
    left join kernel.turn t on is_by_turn and t.id = c.id
    left join kernel.conversation v on grouping_by in ('context', 'subtree', 'model') and v.id = c.id
    group by 1, 2, 3, 4, 5
  )
  select g.context_id, case
      when is_by_turn then kernel.name_of(g.character_id)
      when grouping_by = 'model' then kernel.model_name(g.backend_id, g.model)
      else g.day::text
    end collate "default",
    g.calls::bigint, coalesce(g.input, 0)::bigint, coalesce(g.cache_write, 0)::bigint, coalesce(g.cache_read, 0)::bigint,
    coalesce(g.output, 0)::bigint, coalesce(g.cost, 0), g.unpriced::bigint
  from grouped g;
end $$;

comment on function kernel.sum_calls is
  'The ended calls of some contexts, or of all, summed by context or under a name. A subtree gets only its root''s own.';
