create or replace function kernel.lay_segments(track bigint, moment timestamptz, start double precision)
returns void
language sql
as $$
  delete from kernel.segment where track_id = track and at >= moment;
  with marks as (
    select greatest(m.beat, start) as beat, m.bpm from kernel.tempo m
    where m.track_id = track
      and m.beat >= (select max(k.beat) from kernel.tempo k where k.track_id = track and k.beat <= start)
  ), timed as (
    select *, (beat - lag(beat) over in_order) * 60 / lag(bpm) over in_order as since_last
    from marks window in_order as (order by beat)
  ), placed as (
    select moment + make_interval(secs => coalesce(sum(since_last) over (order by beat), 0)) as at, beat, bpm from timed
  )
  insert into kernel.segment select distinct on (at) track, at, beat, bpm from placed order by at, beat desc;
$$;

comment on function kernel.lay_segments is
  'Have a locked track pass a beat at a time still to come, and follow its written tempo from there.';
