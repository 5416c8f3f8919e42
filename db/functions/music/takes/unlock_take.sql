create or replace function kj.unlock_take(track text, player text, section text default null)
returns setof kj.takes
language plpgsql security definer set search_path = ''
as $$
declare
  t kernel.track := kernel.lock_track(track);
begin
  delete from kernel.take k
  where (k.track_id, k.player) = (t.id, unlock_take.player)
    and (unlock_take.section is null or lower(k.section) = lower(unlock_take.section));
  if not found then
    raise '% has no such take locked', coalesce(to_json(player)::text, 'null')
      using errcode = 'KJM37', hint = '`kj track show` lists those that are';
  end if;
  return query select * from kj.takes v where (v.track, v.player) = (t.name, unlock_take.player) order by v.phrase;
end $$;

comment on function kj.unlock_take is
  'Let go of a player''s takes, or of those for one section. Returns those that it still has.';
