create or replace function kernel.time_of(track bigint, wanted double precision)
returns timestamptz
language plpgsql stable
as $$
declare
  moving kernel.segment := (
    select s from kernel.segment s where s.track_id = track and s.bpm > 0 and s.beat <= wanted
    order by s.beat desc, s.at desc limit 1
  );
  following kernel.segment := (
    select s from kernel.segment s where s.track_id = track and s.at > moving.at order by s.at limit 1
  );
  moment timestamptz := moving.at + make_interval(secs => (wanted - moving.beat) * 60 / moving.bpm);
begin
  return case when following.bpm = 0 and moment >= following.at then null else moment end;
end $$;

comment on function kernel.time_of is 'When a beat sounds. Null if a stop skipped it, or the track is held before it.';
