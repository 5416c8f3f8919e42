create or replace function kernel.wanted_phrase(t kernel.track, chair kernel.chair, reachable bigint)
returns bigint
language plpgsql stable
as $$
begin
  -- No further ahead, since a booking fixes the form up to its phrase.
  for ahead in 0 .. 1 loop
    exit when reachable + ahead >= t.song_end;
    if kernel.plays_in(chair, (kernel.phrase(t, reachable + ahead)).stretch)
      and not exists (select from kernel.takes_for(t, reachable + ahead) k where k.player = chair.name) then
      return reachable + ahead;
    end if;
  end loop;
  return null;
end $$;

comment on function kernel.wanted_phrase is
  'The phrase to ask a player for, given the first that it could write. Null while it sits out or its take is locked.';
