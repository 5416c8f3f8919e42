create or replace function kernel.spending(grouping_by text, contexts bigint[], since timestamptz)
returns setof kj.spending
language plpgsql stable set plan_cache_mode = force_custom_plan
as $$
begin
  return query
  with used as (
    select t.context_id, case grouping_by
        when 'character' then kernel.name_of(t.performer_id)
        when 'requester' then kernel.name_of(t.requester_id)
        when 'model' then (
          select kernel.model_name(v.backend_id, v.model) from kernel.conversation v where v.id = m.conversation_id
        )
        when 'day' then m.started_at::date::text
      end as name,
      count(*) as calls, sum(m.input_tokens) as input, sum(m.cache_write_tokens) as cache_write,
      sum(m.cache_read_tokens) as cache_read, sum(m.output_tokens) as output, sum(m.cost) as cost,
      count(*) filter (where m.cost is null) as unpriced
    from kernel.turn t join kernel.model_call m on m.turn_id = t.id
    where m.state <> 'running' and (contexts is null or t.context_id = any (contexts))
      and (since is null or m.started_at >= since)
    group by 1, 2
  ), summed as (
    select coalesce(c.label, u.name) as name, c.uid, sum(calls) as calls, coalesce(sum(input), 0) as input,
      coalesce(sum(cache_write), 0) as cache_write, coalesce(sum(cache_read), 0) as cache_read,
      coalesce(sum(output), 0) as output, coalesce(sum(cost), 0) as cost, sum(unpriced) as unpriced
    from used u
    left join lateral (
      select u.context_id where grouping_by = 'context'
      union all select * from kernel.ancestry(u.context_id) where grouping_by = 'subtree'
    ) owner (id) on true
    left join kernel.context c on c.id = owner.id
    where contexts is null or c.id is null or c.id in (select unnest(contexts))
    group by 1, 2
  )
  select name collate "default", uid, calls::bigint, input::bigint, cache_write::bigint, cache_read::bigint,
    output::bigint, (input + cache_write + cache_read + output)::bigint,
    round(cache_read / nullif(input + cache_write + cache_read, 0), 3), case when unpriced = 0 then cost end, cost,
    unpriced::bigint
  from summed
  order by case when grouping_by = 'day' then name end, cost desc, 8 desc, 1;
end $$;

comment on function kernel.spending is 'The ended calls of some contexts, or of all, summed in one of kj.usage''s ways.';
