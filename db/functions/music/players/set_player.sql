create or replace function kj.set_player(
  track text, player text, direction text default null, muted boolean default null, fallback text default null
)
returns kj.players
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
  chair kernel.chair := kernel.find_chair(t, player);
begin
  perform kernel.require_between('the length of a direction', coalesce(length(direction), 0), 0, 2000);
  if fallback not in ('repeat', 'silence') then
    raise '% is not a fallback', to_json(fallback) using errcode = 'KJM38', hint = 'use repeat or silence';
  end if;
  update kernel.chair c
  set direction = nullif(coalesce(set_player.direction, c.direction), ''), muted = coalesce(set_player.muted, c.muted),
    fallback = coalesce(set_player.fallback, c.fallback)
  where c.id = chair.id;
  if muted and not chair.muted then
    perform kernel.emit_cue(t, 'application/vnd.kaijutsu.stop+json', '{}', player => player);
  end if;
  return (select v from kj.players v where v.id = chair.id);
end $$;

comment on function kj.set_player is
  'Give a player a standing direction, or with an empty one none. A mute silences it at once and stops its prompts. '
  'When it has no reply for a phrase, its fallback is to `repeat` an earlier one, or `silence`.';
