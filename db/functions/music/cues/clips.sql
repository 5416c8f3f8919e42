create or replace view kj.clips as
select t.name as track, c.beat, c.content_hash, c.mime, (c.placed ->> 'offset')::double precision as "offset",
  (c.placed ->> 'length')::double precision as length, (c.placed ->> 'gain')::double precision as gain, c.block_id
from kernel.clip c
join kernel.track t on t.id = c.track_id
where t.state <> 'deleted';

comment on view kj.clips is 'The samples placed in each track''s score.';
