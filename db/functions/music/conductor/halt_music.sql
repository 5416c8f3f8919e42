create or replace function kernel.halt_music(cause text)
returns bigint
language plpgsql
as $$
declare
  stopped bigint;
begin
  perform kernel.drop_booking(c, cause) from kernel.chair c;
  -- Where it was last seen, and not where the time since then would have taken it.
  select count(kernel.hold_track(t, 'stopped')) into stopped from kernel.track t where t.state = 'playing';
  update kernel.track set conductor_id = null, conducted_until = null;
  update kernel.errand set taken_at = coalesce(taken_at, kernel.now()), finished_at = kernel.now(), error = cause
  where finished_at is null;
  update kernel.node set alive_until = least(alive_until, kernel.now()), session = gen_random_uuid();
  return stopped;
end $$;

comment on function kernel.halt_music is
  'After a restore, stop every player, track and audio node. Returns how many tracks were playing.';
