create or replace function kernel.cool_down(turn kernel.turn, fault text, error text, retry_after interval)
returns interval
language plpgsql
as $$
declare
  lead kernel.casting := (select m from kernel.casting m where m.context_id = turn.context_id);
  call kernel.model_call := (select m from kernel.model_call m where m.id = turn.model_call_id);
  sent kernel.conversation := (select v from kernel.conversation v where v.id = call.conversation_id);
  keys text[];
  rest interval;
begin
  if fault = 'limited' then
    keys := array[call.key];
    rest := coalesce(
      retry_after,
      (select interval '30 seconds' from kernel.lines(lead) where free_at is null offset 1 limit 1),
      kernel.retry_delay(fault, least(turn.failures + 1, 9))
    );
  -- One overload is no reason to change models. A third is, and then no other key will do better.
  elsif fault <> 'permanent' and turn.failures >= 2 and not call.is_fallback
    and (kernel.understudy(lead)).model is not null then
    keys := (select kernel.keys(b) from kernel.backend b where b.id = sent.backend_id);
    rest := greatest(retry_after, interval '1 minute');
  else
    return null;
  end if;

  insert into kernel.cooldown as old
  select sent.backend_id, sent.model, key, kernel.now() + rest, error from unnest(keys) key group by key order by key
  on conflict on constraint a_key_cools_once do update set until = excluded.until, reason = excluded.reason;
  return (select greatest(min(coalesce(free_at - kernel.now(), '0')), '0') from kernel.lines(lead));
end $$;

comment on function kernel.cool_down is
  'Rest whatever just failed a turn, for every worker. Returns how long until some way is free; null if none rests.';
