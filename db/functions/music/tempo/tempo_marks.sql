create or replace view kj.tempo_marks as
select t.name as track, m.beat, m.bpm
from kernel.tempo m
join kernel.track t on t.id = m.track_id
where t.state <> 'deleted';

comment on view kj.tempo_marks is 'Each track''s tempo as a score would write it, without its pauses.';
