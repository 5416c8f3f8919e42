create or replace function kernel.spending(grouping_by text, contexts bigint[], since timestamptz)
returns setof kj.spending
language plpgsql stable
as $$
declare
  sums kernel.spent[] := array(select s from kernel.sum_calls(grouping_by, contexts, since) s);
begin
  if grouping_by = 'subtree' then
    sums := array(select s from kernel.roll_up(sums, contexts) s);
  end if;
  return query
  select coalesce(c.label collate "default", s.name), c.uid, s.calls, s.input, s.cache_write, s.cache_read, s.output,
    s.input + s.cache_write + s.cache_read + s.output,
    round(s.cache_read::numeric / nullif(s.input + s.cache_write + s.cache_read, 0), 3),
    case when s.unpriced = 0 then s.cost end, s.cost, s.unpriced
  from unnest(sums) s
  left join lateral (select * from kernel.context c where c.id = s.context_id offset 0) c on true
  order by case when grouping_by = 'day' then s.name end, s.cost desc, 8 desc, 1;
end $$;

comment on function kernel.spending is 'The ended calls of some contexts, or of all, summed in one of kj.usage''s ways.';
