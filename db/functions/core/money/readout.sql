create or replace function kj.readout(context text)
returns kj.readout
language sql stable security definer set search_path = ''
as $$
  select m.source, m.alias, m.context_window, nullif(kernel.tokens(kernel.last_reply(c.id)), 0), coalesce(u.tokens, 0),
    u.cache_share, case when u.calls is null then 0 else u.cost end, coalesce(u.known_cost, 0),
    coalesce(u.unpriced_calls, 0)
  from kernel.find_context(readout.context) c (id)
  left join kernel.casting m on m.context_id = c.id
  left join kernel.spending('context', array[c.id], null) u on true
$$;

comment on function kj.readout is
  'Whether a context''s model comes from the context, its cast or the default; its window; and what it has used.';
