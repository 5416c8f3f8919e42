create or replace function kj.request_phrase(context text, prompt text)
returns bigint
language plpgsql security definer set search_path = ''
as $$
declare
  target bigint := kernel.lock_context(context);
  booked record;
  turn bigint;
begin
  select b.*, t as track, c.name as player, c.program, c.channel = 9 as is_drums into booked
  from kernel.chair c join kernel.booking b on b.chair_id = c.id join kernel.track t on t.id = c.track_id
  where c.context_id = target and c.detached_at is null and b.answered_at is null and b.turn_id is null;
  if not found then
    raise 'this context has no phrase booked and not yet asked for'
      using errcode = 'KJM16', hint = 'select kj.request_phrase(''.'', PROMPT) from kj.book_phrase(''.'')';
  end if;
  update kernel.context c set is_hurried = true where c.id = target and not c.is_hurried;
  turn := kj.drive(context, prompt);
  update kernel.turn t set is_unattended = true where t.id = turn;
  update kernel.booking set turn_id = turn where chair_id = booked.chair_id and phrase = booked.phrase;
  -- A context's jobs run in order, so this one follows the turn however that ends.
  perform kernel.enqueue(target, 'phrase', argument => jsonb_build_object(
    'turn', turn, 'key', booked.key, 'meter', (booked.track).meter, 'bars', booked.bars,
    'first_bar', booked.first_bar + 1, 'player', booked.player, 'is_drums', booked.is_drums,
    'others', array(
      select c.name from kernel.chair c
      where c.track_id = (booked.track).id and c.detached_at is null and c.id <> booked.chair_id
    ),
    'compass', (
      select array[i.lowest, i.highest] from kernel.instrument i where i.program = booked.program and not booked.is_drums
    ),
    'previous', (
      select case when b.key <> booked.key then format('[K:%s] ', b.key) else '' end || b.abc from kernel.booking b
      where b.chair_id = booked.chair_id and b.outcome = 'accepted' order by b.phrase desc limit 1
    )
  ));
  return turn;
end $$;

comment on function kj.request_phrase is 'Prompt a player, and take the reply as its booked phrase. Returns the turn.';
