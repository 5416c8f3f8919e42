create or replace function kj.guest_call(id bigint)
returns kj.guest_call
language plpgsql stable security definer set search_path = ''
as $$
declare
  answer kj.guest_call;
begin
  select t.id, c.label, c.uid,
    case when t.ended_at is not null then 'done' when t.ask_id is not null then 'pending' else 'running' end,
    coalesce(t.ask_id, (select a.id from kernel.ask a where a.call_block_id = h.block_id)),
    case when t.ended_at is not null then concat_ws(e'\n', kernel.content(result.revision), t.error, t.hint) end,
    t.ended_at is not null and (t.state = 'failed' or (result.revision).status is distinct from 'done'),
    t.ended_at, h.delivered_at, false
  into answer
  from kernel.handed_call h
  join kernel.turn t on t.id = h.turn_id
  join kernel.context c on c.id = t.context_id
  left join lateral (
    select s.revision from kernel.since_call(t) s where s.in_round and (s.block).kind = 'tool_result' limit 1
  ) result on true
  where h.turn_id = guest_call.id;
  if not found then
    raise 'there is no guest''s call %', id using errcode = 'KJS04', hint = 'use the id that `kj guest call` gave';
  end if;
  return answer;
end $$;

comment on function kj.guest_call is 'How an outside agent''s call stands. Its id is that of its turn.';
