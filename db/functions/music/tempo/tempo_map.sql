create or replace view kj.tempo_map as
select t.name as track, s.at, s.beat, s.bpm
from kernel.segment s
join kernel.track t on t.id = s.track_id
where t.state <> 'deleted';

comment on view kj.tempo_map is 'From each time on, a track moves from a beat at a tempo. At a tempo of 0 it is held.';
