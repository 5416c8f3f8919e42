create or replace function kernel.choose_line(
  turn kernel.turn, lead kernel.casting, out casting kernel.casting, out key text, out news text
)
language plpgsql
as $$
declare
  last record;
  line record;
begin
  -- A check names its key, and most backends leave nothing to choose.
  key := turn.checked_key;
  if key is null then
    select (kernel.keys(b))[1] into key from kernel.backend b
    where b.id = lead.backend_id and cardinality(kernel.keys(b)) = 1 and b.fallback_model is null
      and not exists (select from kernel.cooldown c where c.backend_id = b.id and c.until > kernel.now());
  end if;
  if key is not null then
    casting := lead;
    return;
  end if;
  select m.key, m.is_fallback, m.turn_id, v.backend_id into last
  from kernel.turn t
  join kernel.model_call m on m.id = t.model_call_id
  join kernel.conversation v on v.id = m.conversation_id
  where t.context_id = turn.context_id order by t.id desc limit 1;

  -- Moving loses the prompt cache, so a key is kept until it cools, and a fallback until its turn ends.
  select l.*, (l.casting).source = 'fallback' as is_fallback, count(*) over () as choices,
    first_value(l.reason) over (order by l.free_at desc nulls last) as cause
  into line from kernel.lines(lead) l
  order by l.free_at nulls first,
    ((l.casting).source = 'fallback') <> coalesce(last.is_fallback and last.turn_id = turn.id, false),
    l.key is distinct from last.key, l.place
  limit 1;

  -- A longer wait is not sat out: the call is made, and the provider says whether it still holds.
  if line.free_at <= kernel.now() + interval '10 minutes' then
    perform kernel.retry_later(turn, line.free_at - kernel.now(), line.cause);
    return;
  elsif line.free_at is not null then
    delete from kernel.cooldown c
    where (c.backend_id, c.model, c.key) = ((line.casting).backend_id, (line.casting).model, line.key);
  end if;
  casting := line.casting;
  key := line.key;
  if line.choices > 1 and (
    case when last.backend_id = casting.backend_id or last.is_fallback
      then (line.key, line.is_fallback) <> (last.key, last.is_fallback) else line.place > 1 end
  ) then
    news := format('Switched to %s/%s', casting.backend, casting.model)
      || case when line.is_fallback then ', the fallback' else '' end
      || case when key <> '' then ', with the key in ' || key else '' end || coalesce(': ' || line.cause, '.');
  end if;
end $$;

comment on function kernel.choose_line is
  'The model and key for a turn''s next call, and what to tell people if that is a switch. With every one cooling '
  'down, it puts the turn back and gives nulls.';
