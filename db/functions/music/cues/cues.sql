create or replace view kj.cues as
select c.id, c.channel, nullif(c.channel, '-') as track, c.player, c.mime, c.payload, c.content_hash, c.beat, c.at,
  c.emitted_at
from kernel.cue c;

comment on view kj.cues is 'The cues of the last day. Followers use kj.read_cues.';
