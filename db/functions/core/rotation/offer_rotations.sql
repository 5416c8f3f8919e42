create or replace function kj_worker.offer_rotations()
returns void
language plpgsql security definer set search_path = ''
as $$
declare
  moment timestamptz := kernel.now();
  cooling record;
begin
  perform kernel.require_service();
  -- Below 20,000 tokens a cold start costs too little to mention.
  for cooling in
    select c.id, t.id as turn_id, kernel.tokens(m) as tokens
    from kernel.context c join kernel.head h on h.context_id = c.id,
      lateral (select * from kernel.turn t where t.context_id = c.id order by t.id desc limit 1) t
      join kernel.model_call m on m.id = t.model_call_id
    where c.janitor and c.state = 'open' and t.state = 'completed' and t.hint is null and kernel.tokens(m) >= 20000
      and moment - m.started_at between kernel.cache_life() - interval '2 minutes' and kernel.cache_life()
    for no key update of h skip locked
  loop
    update kernel.turn
    set hint = format(
      'its cache of %s tokens goes cold within two minutes; `kj context rotate` is cheap until then', cooling.tokens
    )
    where id = cooling.turn_id and hint is null;
    if found then
      delete from kernel.reading where context_id = cooling.id;
      perform kernel.note_change(cooling.id, 'cooling', jsonb_build_object('tokens', cooling.tokens));
    end if;
  end loop;
end $$;

comment on function kj_worker.offer_rotations is
  'The janitor: offer a rotation, once, on the feed and in kj.ps. It never rotates by itself.';
