create or replace function kj.measurings_after(ask uuid)
returns table (run bigint, command text, cwd text)
language sql stable security definer set search_path = ''
as $$
  select later.call_block_id, later.source, later.cwd
  from kernel.ask a
  join kernel.turn t on t.id = a.turn_id
  join kernel.turn u on u.context_id = t.context_id
  join kernel.ask later on later.turn_id = u.id and later.call_block_id > a.call_block_id
  where a.id = ask and exists (select from kernel.metric m where m.block_id = later.call_block_id)
  order by later.call_block_id
$$;

comment on function kj.measurings_after is 'The commands that printed metrics after a call, in the same context.';
