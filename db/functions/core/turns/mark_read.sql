create or replace function kj.mark_read(turn bigint)
returns void
language sql security definer set search_path = ''
as $$
  insert into kernel.reading as r
  select t.context_id, kernel.caller(), t.id from kernel.turn t where t.id = $1 and t.ended_at is not null
  on conflict (context_id, character_id) do update set turn_id = greatest(r.turn_id, excluded.turn_id)
$$;

comment on function kj.mark_read is 'Record that the caller has seen how a turn ended.';
