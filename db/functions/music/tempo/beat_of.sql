create or replace function kernel.beat_of(track bigint, moment timestamptz)
returns double precision
language plpgsql stable
as $$
begin
  return coalesce((
    -- Times are whole microseconds, so without the cap a beat could pass the next segment's by a hair.
    select least(
      s.beat + extract(epoch from moment - s.at)::double precision * s.bpm / 60,
      (select n.beat from kernel.segment n where n.track_id = track and n.at > moment order by n.at limit 1)
    )
    from kernel.segment s where s.track_id = track and s.at <= moment order by s.at desc limit 1
  ), 0);
end $$;

comment on function kernel.beat_of is 'Where a track''s playhead is at a time.';
